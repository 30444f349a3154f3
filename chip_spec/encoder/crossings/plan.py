"""The plan of the zero-crossing encoder."""

from neurochip.chip_spec.encoder import pcm
from neurochip.chip_spec.encoder.crossings.spec import CrossingsSpec
from neurochip.chip_spec.engine import TICK, StageState
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RegisterStore, Rows
from neurochip.chip_spec.words import Field, Layout, levels

STEPS = 6
"""The clocks of arithmetic that a sample takes."""


class CrossingsPlan(StagePlan):
    """One sample at a time."""

    blocks = "Band-pass", "Comparator", "Ticks"
    latency_cycles = clocks_per_tick = spacing_cycles = STEPS + 1

    def __init__(self, stage: Stage[CrossingsSpec], fed: Layout) -> None:
        self.encoder = encoder = stage.table
        names, sections = encoder.gives().names, len(encoder.corners)
        gathers = encoder.tick_samples > 1
        super().__init__(
            stage,
            RegisterStore(
                "filters", [encoder.filter_bits] * 2 * sections, ["low", "band"] * sections
            ),
            RegisterStore("envelope", [encoder.envelope_bits]),
            RegisterStore("armed", [1, 1], ["rising", "falling"]),
            RegisterStore("gathered", [int(gathers)] * len(names), names),
            RegisterStore("phase", [levels(encoder.tick_samples)]),
        )
        self.summary = f"zero-crossing encoder of {encoder.rate:,} samples a second"
        self.word, self.columns = pcm.WORD, {"pulses": names}
        fields = {"pulses": Field(1, "The crossings in this tick, a bit each", count=len(names))}
        if gathers:
            fields[TICK] = Field(1, f"Ends a tick of {encoder.tick_samples:,} samples")
        self.result = Layout(**fields)

    def pack(self, state: StageState) -> Rows:
        rows, bits = super().pack(state), self.encoder.filter_bits
        return rows | {"filters": [pcm.unsigned(value, bits) for value in rows["filters"]]}

    def unpack(self, rows: Rows) -> StageState:
        filters = [pcm.signed(row, self.encoder.filter_bits) for row in rows["filters"]]
        return super().unpack(rows | {"filters": filters})
