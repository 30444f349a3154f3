"""A binary search of the bins' edges, a step a clock."""

from amaranth import Cat, Const, Module, Signal, Value

from neurochip.chip_spec.encoder.quantiser.plan import QuantiserPlan
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import registered, select


class QuantiserCore(Core[QuantiserPlan]):
    """Finds the bin of each sample.

    It takes a word every clock. Like a converter by successive approximation, each stage of its
    pipeline sets the sample against the edge that halves the bins still in question, and so finds
    a bit of the symbol. The edges are constants in the logic.
    """

    def build(self, m: Module) -> None:
        quantiser, bits = self.plan.quantiser, self.plan.symbol_bits
        least, most = quantiser.sample_range
        # Counted from the least sample, all is unsigned. No sample reaches an edge of the padding.
        edges = [edge - least for edge in (least, *quantiser.edges)]
        edges += [most - least + 1] * ((1 << bits) - len(edges))
        signed = self.i.payload.sample
        sample: Value = Cat(signed[:-1], ~signed[-1])

        found: Value = Cat()
        for bit in reversed(range(bits)):
            middles = [Const(edge, len(sample) + 1) for edge in edges[1 << bit :: 2 << bit]]
            found = registered(m, Cat(sample >= select(middles, found), found), f"found_{bit}")
            if bit:
                sample = registered(m, sample, f"sample_{bit}")

        flying = Signal(bits)
        m.d.sync += flying.eq(Cat(self.i.valid, flying))
        m.d.comb += [
            self.i.ready.eq(1),
            self.o.payload.symbol.eq(found),
            self.o.valid.eq(flying[-1]),
            self.idle.eq(~flying.any()),
        ]
