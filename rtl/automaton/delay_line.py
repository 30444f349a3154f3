"""The history of symbols, and the row that each tap picks from it."""

from collections.abc import Sequence

from amaranth import Cat, Const, Elaboratable, Module, Mux, Signal, Value

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton.sequencer import Sequencer
from neurochip.rtl.lib.storage import Registers


class DelayLine(Elaboratable):
    """Shifts with each word. From clock 0, `rows` and `active` hold what each tap found.

    A replaying word enters before its symbol is known. `replayed` delivers that with the result,
    and it stands in for the newest entry at once, so that the next word need not wait a clock.
    """

    def __init__(self, plan: AutomatonPlan, history: Registers, sequencer: Sequencer) -> None:
        self.plan, automaton = plan, plan.automaton
        self.automaton, self.history, self.sequencer = automaton, history, sequencer
        self.replayed = Signal()
        self.replayed_symbol = Signal(automaton.symbol_bits)
        self.rows = [
            Signal(range(max(rows, 2)), name=f"tap{k}_row", reset_less=True)
            for k, rows in enumerate(automaton.tap_rows)
        ]
        self.active = [
            Signal(name=f"tap{k}_active", reset_less=True) for k in range(len(self.rows))
        ]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        automaton, sequencer, history = self.automaton, self.sequencer, self.history
        word = sequencer.i.payload
        blank = Const(self.plan.blank_entry, automaton.symbol_bits + 1)
        newest = Signal.like(blank)
        m.d.comb += newest.eq(Mux(self.replayed, Cat(self.replayed_symbol, 1), history[0]))
        past = [newest, *history.rows[1:]]

        m.d.sync += history[0].eq(newest)
        with m.If(sequencer.take):
            known = word.symbol < automaton.columns
            m.d.sync += history[0].eq(Mux(known, Cat(word.symbol, 1), blank))
            for entry, newer in zip(history.rows[1:], past, strict=False):
                m.d.sync += entry.eq(Mux(word.start, blank, newer))
            for k, tap in enumerate(automaton.all_taps):
                row = self._row(m, k, past)
                if automaton.boundaries:
                    row = Mux(word.start, self._row(m, k, [blank] * len(past)), row)
                filled = 1 if automaton.boundaries else past[tap.delay - 1][-1] & ~word.start
                m.d.sync += [self.rows[k].eq(row), self.active[k].eq(filled)]

        if sequencer.sweep:
            with m.If(sequencer.start_ageing):
                for k, rows in enumerate(automaton.tap_rows):
                    inside = sequencer.sweep[1] < rows
                    m.d.sync += self.rows[k].eq(Mux(inside, sequencer.sweep[1], 0))
                    m.d.sync += self.active[k].eq(inside)
        history.serve(m)
        return m

    def _row(self, m: Module, k: int, past: Sequence[Value]) -> Value:
        """Tap k's symbol, or the xor of the keys of its symbols' set bits, folded into its rows."""
        tap = self.automaton.all_taps[k]
        bits = Cat(entry[:-1] for entry in past[tap.delay - 1 : tap.reach])
        if tap.rows is None:
            return bits
        keys = self.automaton.hash_keys[k]
        hashed = Signal.like(self.rows[k], name=f"tap{k}_hash")
        masks = [
            sum((key >> b & 1) << at for at, key in enumerate(keys)) for b in range(len(hashed))
        ]
        m.d.comb += hashed.eq(Cat((bits & mask).xor() for mask in masks))
        if tap.rows.bit_count() == 1:
            return hashed
        return Mux(hashed >= tap.rows, hashed - tap.rows, hashed)
