"""The plan of the levels encoder."""

from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.engine import TICK
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RegisterStore
from neurochip.chip_spec.words import Field, Layout, levels

PLACE = "started", "phase", "age", "part"
"""Where the encoder stands in an example: whether it has had a sample, the samples since the last
tick, the ticks in this part, and the part."""


class LevelsPlan(StagePlan):
    """A word a clock, through the steps *smooth*, *subtract* and *compare*."""

    latency_cycles = 3
    stalls_on = ()
    blocks = "Smoothing", "Slopes", "Thresholds"

    def __init__(self, stage: Stage[LevelsSpec], fed: Layout) -> None:
        self.table = table = stage.table
        names, pulses = [channel.column for channel in table.channels], table.gives().names
        age_bits = levels(table.span or 1) if table.parts > 1 else 0
        past = [
            f"{name}_{age + 1}"
            for name, depth in zip(names, table.depths, strict=True)
            for age in range(depth)
        ]
        super().__init__(
            stage,
            RegisterStore("place", [1, levels(table.every), age_bits, levels(table.parts)], PLACE),
            RegisterStore("smooth", [table.bits + table.smoothing] * len(names), names),
            RegisterStore("past", [table.bits] * len(past), past),
        )
        self.summary = f"{len(pulses)} levels and slopes of {len(names)} measurements"
        self.word = Layout(
            samples=Field(table.bits, "A measurement for each channel", count=len(names)),
            quiet=Field(1, "A tick with no pulses; the samples are ignored"),
            end=Field(1, "The last word of an example"),
            learn=Field(1, "Let this word teach"),
        )
        result = {"pulses": Field(1, "The thresholds that are met", count=len(pulses))}
        if table.parts > 1:
            result["part"] = Field(table.parts.bit_length(), "The span of time in the example")
        if table.every > 1:
            result[TICK] = Field(1, "This word is a tick; if not, the result is all zeros")
        self.result = Layout(**result)
        self.columns = {"samples": names, "pulses": pulses}
