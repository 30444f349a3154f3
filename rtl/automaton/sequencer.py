"""Which slice the RAMs read in each clock, and what for."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton import ports
from neurochip.rtl.core import words
from neurochip.rtl.lib.block import Block


class Sequencer(Block):
    """Takes words, and runs passes over the slices of a row, one pass at a time.

    A word on `i` starts a scoring pass on `step` in the next clock. Under the error rule, one that
    learns has a correcting pass too, timed to reach the write stage together with its result. The
    next word waits for that, so an update is never late. Where words overlap, that pass is left to
    the `backlog`, and the next word waits only while that reports a clash. A step of the ageing
    sweep is a pass of its own between two words, after all corrections. `busy` is high while a
    pass of its own or an erasure is on or due.

    Reset ends a pass and holds `i.ready` low for a clock. It leaves the sweep and an erasure alone.
    """

    i: Any
    forget: Signal
    backlog: Any
    shift: Any
    step: Any
    busy: Signal

    def __init__(self, plan: AutomatonPlan) -> None:
        outputs = {"shift": Out(ports.shift(plan)), "step": Out(ports.step(plan)), "busy": Out(1)}
        inputs = {"i": In(words(plan)), "forget": In(1), "backlog": In(ports.backlog())}
        super().__init__(inputs | outputs)
        self.plan, ages = plan, plan.automaton.age_every
        self.sweep = self.add_registers(plan.registers("sweep")) if ages else None

    def build(self, m: Module) -> None:
        plan, word, shift, step = self.plan, self.i.payload, self.shift, self.step
        overlapped = plan.overlapped_cycles
        free = Signal(init=1)
        due = Signal(name="due") if self.sweep else Const(0)
        learns = word.learn & ~word.replay
        m.d.comb += [shift.take.eq(self.i.valid & self.i.ready), shift.age.eq(free & due)]
        m.d.comb += [shift.symbol.eq(word.symbol), shift.start.eq(word.start)]
        for name, value in ("symbol", word.symbol), ("replay", word.replay), ("learn", learns):
            held = Signal(len(value), name=name, reset_less=True)
            m.d.comb += getattr(step, name).eq(held)
            with m.If(shift.take):
                m.d.sync += held.eq(value)

        # Count down the clocks for which a word, or an ageing step, keeps the next one out.
        wait = Signal(range(max(plan.latency_cycles, plan.clocks_per_tick)), reset_less=True)
        paced = word.learn | self.backlog.pending if overlapped else word.learn
        hearing = Mux(paced, (overlapped or plan.clocks_per_tick) - 1, plan.slices - 1)
        more = Mux(due, plan.ageing_cycles - 1, Mux(word.replay, plan.latency_cycles - 1, hearing))
        last_wait, shorter = ~free & (wait == 1), wait - 1
        m.d.sync += shift.replayed.eq(last_wait & step.replay)  # It has outlasted any backlog.
        if overlapped:
            last_wait &= ~(self.backlog.clash | due & self.backlog.pending)
            shorter = Mux(wait == 1, 1, shorter)
        will_be_free = last_wait | free & ~((shift.take | due) & more.any())
        m.d.sync += [wait.eq(Mux(free, more, shorter)), free.eq(will_be_free)]

        m.d.comb += step.last_slice.eq(step.slice == plan.slices - 1)
        if plan.slices > 1:
            with m.If(step.scoring | step.correcting | step.ageing):
                m.d.sync += step.slice.eq(Mux(step.last_slice, 0, step.slice + 1))
        m.d.sync += step.scoring.eq(shift.take | step.scoring & ~step.last_slice)
        m.d.sync += step.ageing.eq(shift.age | step.ageing & ~step.last_slice)
        if plan.error_driven and not overlapped:
            # The pass, and two clocks for its last slice to reach the write stage, end the wait.
            begin = step.learn & ~free & (wait == plan.slices + 2)
            m.d.sync += step.correcting.eq(begin | step.correcting & ~step.last_slice)

        # These have no reset, so that a reset cannot leave the weights half erased.
        erasing = Signal(reset_less=True)
        erase_address = Signal(len(step.erase_address), reset_less=True)
        will_erase = Mux(erasing, erase_address != plan.erasing_cycles - 1, self.forget)
        m.d.sync += [erasing.eq(will_erase), erase_address.eq(Mux(erasing, erase_address + 1, 0))]
        m.d.comb += [step.erasing.eq(erasing), step.erase_address.eq(erase_address)]

        will_be_due: Value = Const(0)
        if self.sweep:
            phase, row = self.sweep.rows
            full = phase == plan.automaton.age_every - 1
            will_be_due = due & ~free | shift.take & learns & full
            m.d.comb += shift.ageing_row.eq(row)
            m.d.sync += due.eq(will_be_due)
            with m.If(shift.take & learns):
                m.d.sync += phase.eq(Mux(full, 0, phase + 1))
            with m.If(shift.age):
                m.d.sync += row.eq(Mux(row == max(plan.automaton.tap_rows) - 1, 0, row + 1))
            with m.If(erasing):
                m.d.sync += [phase.eq(0), row.eq(0)]

        # A register, because `take` enables much of the core.
        m.d.sync += self.i.ready.eq(will_be_free & ~will_be_due & ~will_erase)
        m.d.comb += self.busy.eq(~free | due | erasing | step.scoring | step.ageing)
