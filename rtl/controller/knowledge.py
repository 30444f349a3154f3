"""The knowledge base: its three RAMs, writing an outcome into them, and erasing them."""

from amaranth import Cat, Module, Mux, Signal, Value

from neurochip.rtl.controller.sizes import Sizes
from neurochip.rtl.core import Core


class Knowledge:
    """`tries` has a row for each (image, action) pair, and `outcomes` a ring of `memory` rows.

    The low bits of `tries` point at the next row of the ring; the top bit says that it is full.
    """

    def __init__(self, core: Core, sizes: Sizes) -> None:
        self.sizes = sizes
        blank = [self._hope] * sizes.ended + [0]
        rows = sizes.pairs << sizes.memory_bits
        self.tries = core.ram("tries", sizes.memory_bits + 1, sizes.pairs, learned=True)
        self.outcomes = core.ram("outcomes", sizes.outcome.size, rows, learned=True)
        self.weights = core.ram("weights", sizes.weight.width, len(blank), init=blank, learned=True)

    @property
    def _hope(self) -> int:
        return self.sizes.controller.hope_weight % (1 << self.sizes.weight.width)

    def row(self, pair: Value, place: Value) -> Value:
        """Where an outcome lies."""
        return Cat(place[: self.sizes.memory_bits], pair)

    def remember(self, m: Module, pair: Value, outcome: Value, enable: Value) -> None:
        """Add an outcome to `pair`, whose `tries` must have been read in the clock before."""
        tries, full = self.tries.read.data, self.sizes.controller.memory
        m.d.comb += [
            self.outcomes.write.addr.eq(self.row(pair, tries)),
            self.outcomes.write.data.eq(outcome),
            self.outcomes.write.en.eq(enable),
            self.tries.write.addr.eq(pair),
            self.tries.write.data.eq((tries + 1) | (tries & full)),
            self.tries.write.en.eq(enable),
        ]

    def erase(self, m: Module, forget: Value) -> Value:
        """Sweep all three RAMs after `forget`, overriding other writes. Return whether busy."""
        erasing = Signal(reset_less=True)
        row = Signal(range(self.outcomes.depth), name="erased_row", reset_less=True)
        with m.If(erasing):
            for ram in self.tries, self.outcomes, self.weights:
                m.d.comb += [
                    ram.write.addr.eq(row),
                    ram.write.data.eq(0),
                    ram.write.en.eq(row < ram.depth),
                ]
            m.d.comb += self.weights.write.data.eq(Mux(row == self.sizes.ended, 0, self._hope))
            m.d.sync += [row.eq(row + 1), erasing.eq(row != self.outcomes.depth - 1)]
        with m.If(forget):
            m.d.sync += [row.eq(0), erasing.eq(1)]
        return erasing
