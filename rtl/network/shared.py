"""What the parallel and the folded network have in common."""

from collections.abc import Sequence

import numpy as np
from amaranth import Module, Signal, Value
from amaranth.lib import data
from numpy.typing import NDArray

from neurochip.chip_spec.network.spec import NetworkSpec

NOTES = {
    "pulses": "The inputs at this tick, a bit each",
    "learn": "1 lets counts change at this tick",
}


def tick_layout(network: NetworkSpec) -> data.StructLayout:
    return data.StructLayout({"pulses": data.ArrayLayout(1, len(network.inputs)), "learn": 1})


def leak_timer(m: Module, phase: Signal, last_phase: Value | int, learning: Value) -> Value:
    """Count learning ticks in `phase`; the result is high at the tick that ends a period."""
    with m.If(learning):
        m.d.sync += phase.eq(phase + 1)
        with m.If(phase == last_phase):
            m.d.sync += phase.eq(0)
    return learning & (phase == last_phase)


def pack_history(network: NetworkSpec, history: NDArray[np.uint8]) -> list[int]:
    """The model's `history` as an integer for each source, its newest value in bit 0."""
    digits = (history.astype(np.uint8) + ord("0")).tobytes()
    ends = np.cumsum(network.history_depths).tolist()
    return [
        int(digits[end - depth : end][::-1] or b"0", 2)
        for end, depth in zip(ends, network.history_depths, strict=True)
    ]


def unpack_history(network: NetworkSpec, rows: Sequence[int]) -> NDArray[np.uint8]:
    """The inverse of `pack_history`. Bits and rows that nothing reads are left out."""
    digits = "".join(
        f"{row:0{depth}b}"[::-1][:depth]
        for row, depth in zip(rows, network.history_depths, strict=False)
    )
    return np.frombuffer(digits.encode(), np.uint8) - np.uint8(ord("0"))
