"""What the plans of the parallel and the folded network have in common."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import Store
from neurochip.chip_spec.words import Field, Layout


class NetworkPlan(StagePlan):
    blocks = "Histories", "Windows", "Sums", "Counts"

    def __init__(self, stage: Stage[NetworkSpec], *stores: Store) -> None:
        super().__init__(stage, *stores)
        self.network = network = stage.table
        self.word = Layout(
            pulses=Field(1, "The inputs at this tick, a bit each", count=len(network.inputs)),
            learn=Field(1, "1 lets counts change at this tick"),
        )
        self.columns = {"pulses": network.inputs, "spikes": network.output_names}

    def pack_history(self, history: NDArray[np.uint8]) -> list[int]:
        """The model's `history` as an integer for each source, its newest value in bit 0."""
        digits, depths = (
            (history.astype(np.uint8) + ord("0")).tobytes(),
            self.network.history_depths,
        )
        return [
            int(digits[end - depth : end][::-1] or b"0", 2)
            for end, depth in zip(np.cumsum(depths).tolist(), depths, strict=True)
        ]

    def unpack_history(self, rows: Sequence[int]) -> NDArray[np.uint8]:
        """The inverse of `pack_history`. Bits and rows that nothing reads are left out."""
        digits = "".join(
            f"{row:0{depth}b}"[::-1][:depth]
            for row, depth in zip(rows, self.network.history_depths, strict=False)
        )
        return np.frombuffer(digits.encode(), np.uint8) - np.uint8(ord("0"))
