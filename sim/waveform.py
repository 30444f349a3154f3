"""A VCD file of the ports around a mismatch, with the model's results beside the hardware's."""

import io
from pathlib import Path

import numpy as np
from vcd import VCDWriter

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.files import write_text
from neurochip.sim.device import Traffic

_TICKS_BEFORE, _TICKS_AFTER = 256, 16
_PERIOD_NS = 10


def write_waveform(
    path: Path, plan: ChipPlan, words: Words, expected: Words, trace: Traffic, tick: int, start: int
) -> None:
    """Draw the ticks around `tick` of a batch whose first word was tick `start` of the run."""
    shown = range(max(tick - _TICKS_BEFORE, 0), tick + _TICKS_AFTER)
    ends = plan.result_ends(trace.payloads)
    results = plan.decode(trace.payloads[: ends[-1] + 1]) if len(ends) else {}
    ticks = {"tick": start + np.arange(len(trace.taken_at))}
    groups = [
        ("input", trace.taken_at, ticks | words),
        ("hardware", trace.given_at[ends], results),
        ("model", trace.taken_at + plan.latency_cycles, ticks | expected),
    ]
    if not plan.fixed_latency:
        groups[2] = "model", trace.given_at[ends][: len(trace.taken_at)], ticks | expected

    text = io.StringIO()
    with VCDWriter(text, timescale="1 ns", date="") as vcd:
        clk = vcd.register_var(plan.spec.name, "clk", "wire", 1, init=0)
        changes = {}
        for scope, clocks, fields in groups:
            path_in_vcd = (plan.spec.name, scope)
            valid = vcd.register_var(path_in_vcd, "valid", "wire", 1, init=0)
            for clock in clocks[shown.start : shown.stop].tolist():
                changes[clock, valid], changes[clock + 1, valid] = 1, 0
            for name, column in fields.items():
                values = np.asarray(column)[shown.start : shown.stop]
                for label, size, series in _variables(name, values):
                    variable = vcd.register_var(path_in_vcd, label, "wire", size)
                    for clock, value in zip(clocks[shown.start :].tolist(), series, strict=False):
                        changes[clock, variable] = value
        timed = [(clock * _PERIOD_NS, var, value) for (clock, var), value in changes.items()]
        for edge in {time for time, _, _ in timed}:  # Clocks in which nothing moves are left out.
            timed += [(edge, clk, 1), (edge + _PERIOD_NS // 2, clk, 0)]
        for time, variable, value in sorted(timed, key=lambda change: change[0]):
            vcd.change(variable, time, value)
    write_text(path, text.getvalue())


def _variables(name: str, values: np.ndarray) -> list[tuple[str, int, list[int]]]:
    """A field as waveform variables: name, width and values."""
    if values.ndim == 1:
        return [(name, 64, values.astype(np.int64).tolist())]
    if values.max(initial=0) <= 1 and values.min(initial=0) >= 0:
        octets = np.packbits(values.astype(np.uint8), axis=1, bitorder="little")
        return [(name, values.shape[1], [int.from_bytes(r.tobytes(), "little") for r in octets])]
    return [(f"{name}_{i}", 64, column.tolist()) for i, column in enumerate(values.T)]
