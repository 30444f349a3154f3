"""The history of symbols, and the row that each tap picks from it."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton import ports
from neurochip.rtl.lib.block import Block


class DelayLine(Block):
    """Shifts the history with each word, and picks each tap's row from the symbols before it.

    `rows` changes a clock after `shift.take` or `shift.age`, and stands until the next. A replaying
    word enters before its symbol is known. With `shift.replayed`, `predicted` stands in for the
    newest entry at once, so that the next word need not wait a clock. Reset blanks the history.
    `coming` follows the history at once.
    """

    shift: Any
    predicted: Signal
    rows: Any
    coming: Any

    def __init__(self, plan: AutomatonPlan) -> None:
        inputs = {"shift": In(ports.shift(plan)), "predicted": In(plan.automaton.symbol_bits)}
        super().__init__(
            inputs | {"rows": Out(ports.rows(plan)), "coming": Out(ports.coming(plan))}
        )
        self.plan, self.history = plan, self.add_registers(plan.registers("history"))

    def build(self, m: Module) -> None:
        automaton, shift, history = self.plan.automaton, self.shift, self.history
        blank = Const(self.plan.blank_entry, automaton.symbol_bits + 1)
        newest = Signal.like(blank)
        m.d.comb += newest.eq(Mux(shift.replayed, Cat(self.predicted, 1), history[0]))
        past = [newest, *history.rows[1:]]

        m.d.sync += history[0].eq(newest)
        with m.If(shift.take):
            known = shift.symbol < automaton.columns
            m.d.sync += history[0].eq(Mux(known, Cat(shift.symbol, 1), blank))
            for entry, newer in zip(history.rows[1:], past, strict=False):
                m.d.sync += entry.eq(Mux(shift.start, blank, newer))

        for k, (tap, count) in enumerate(zip(automaton.all_taps, automaton.tap_rows, strict=True)):
            row = Signal(self.plan.row_bits[k], name=f"tap{k}_row", reset_less=True)
            active = Signal(name=f"tap{k}_active", reset_less=True)
            m.d.comb += [self.rows.row[k].eq(row), self.rows.active[k].eq(active)]
            picked, filled = self._row(m, k, past), past[tap.delay - 1][-1] & ~shift.start
            m.d.comb += self.coming.row[k].eq(picked)
            if automaton.boundaries:  # A new sequence sees start marks, not an empty history.
                opening = self._row(m, k, [blank] * len(past))
                m.d.comb += self.coming.opening[k].eq(opening)
                picked, filled = Mux(shift.start, opening, picked), Const(1)
            with m.If(shift.take):
                m.d.sync += [row.eq(picked), active.eq(filled)]
            if automaton.age_every:
                inside = shift.ageing_row < count
                with m.If(shift.age):
                    m.d.sync += [row.eq(Mux(inside, shift.ageing_row, 0)), active.eq(inside)]

    def _row(self, m: Module, k: int, past: Sequence[Value]) -> Value:
        """Tap k's symbol, or the xor of the keys of its symbols' set bits, folded into its rows."""
        tap, keys = self.plan.automaton.all_taps[k], self.plan.automaton.hash_keys[k]
        bits = Cat(entry[:-1] for entry in past[tap.delay - 1 : tap.reach])
        if tap.rows is None:
            return bits
        hashed = Signal(self.plan.row_bits[k], name=f"tap{k}_hash")
        masks = [
            sum((key >> b & 1) << at for at, key in enumerate(keys)) for b in range(len(hashed))
        ]
        m.d.comb += hashed.eq(Cat((bits & mask).xor() for mask in masks))
        if tap.rows.bit_count() == 1:
            return hashed
        return Mux(hashed >= tap.rows, hashed - tap.rows, hashed)
