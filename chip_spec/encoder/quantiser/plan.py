"""The quantiser's widths. It has no state, and finds a bit of the symbol in each clock."""

from neurochip.chip_spec.encoder.quantiser.spec import COUNTS_A_BIN, QuantiserSpec
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.words import Field, Layout, levels


class QuantiserPlan(StagePlan):
    stalls_on = ()
    blocks = ("Quantiser",)

    def __init__(self, stage: Stage[QuantiserSpec], fed: Layout) -> None:
        super().__init__(stage)
        self.quantiser = quantiser = stage.table
        self.symbol_bits = self.latency_cycles = levels(quantiser.symbols)
        top = quantiser.bins * COUNTS_A_BIN
        meaning = f"{quantiser.low:g} is 0, and {quantiser.high:g} is {top}"
        if quantiser.scale:
            meaning = f"times {quantiser.scale:g}"
        self.word = Layout(
            sample=Field(quantiser.sample_bits, f"the reading: {meaning}", signed=True),
            learn=Field(1, "learn the reading"),
        )
        note = f"the sample's bin, from 0 to {quantiser.symbols - 1}"
        self.result = Layout(symbol=Field(self.symbol_bits, note))
        self.summary = f"a quantiser of {quantiser.symbols} bins"
