"""Takes words, and says which slice the RAMs read in each clock, and what for."""

from amaranth import Const, Elaboratable, Module, Mux, Signal, Value
from amaranth.lib import stream

from neurochip.chip_spec.automaton.schedule import Schedule
from neurochip.rtl.lib.storage import Registers


class Sequencer(Elaboratable):
    """Runs passes over the slices of a row, one pass at a time.

    A word starts a scoring pass. Under the error rule, one that learns has a correcting pass too,
    timed to reach the write stage together with its result. The next word waits for that, so an
    update is never late. A step of the ageing sweep is a pass of its own between two words.

    `take` and `start_ageing` come a clock before clock 0, and `last_wait` a clock before a word
    that has waited can be taken. The other outputs belong to clock 0.
    """

    def __init__(
        self, schedule: Schedule, i: stream.Interface, forget: Signal, sweep: Registers | None
    ) -> None:
        self.schedule, self.i, self.forget, self.sweep = schedule, i, forget, sweep
        automaton = schedule.automaton
        self.take = Signal()
        self.start_ageing = Signal()
        self.busy = Signal()
        self.last_wait = Signal()
        self.scoring = Signal()
        self.correcting = Signal()
        self.ageing = Signal()
        self.slice = Signal(range(max(schedule.slices, 2)))
        self.last_slice = Signal()
        self.symbol = Signal(automaton.symbol_bits, reset_less=True)
        self.replay = Signal(reset_less=True)
        self.learn = Signal(reset_less=True)
        # Without a reset, so that a reset cannot leave the weights half erased.
        self.erasing = Signal(reset_less=True)
        self.erase_address = Signal(range(max(schedule.erasing_clocks, 2)), reset_less=True)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word = self.i.payload
        free = Signal(init=1)
        due = Signal() if self.sweep else Const(0)
        learns = word.learn & ~word.replay
        m.d.comb += [
            self.take.eq(self.i.valid & self.i.ready),
            self.start_ageing.eq(free & due),
            self.busy.eq(~free | due | self.erasing | self.scoring | self.ageing),
        ]
        with m.If(self.take):
            m.d.sync += [self.symbol.eq(word.symbol), self.replay.eq(word.replay)]
            m.d.sync += self.learn.eq(learns)

        wait, will_be_free = self._wait(m, free, due)
        will_be_due = due & ~free | self._count_to_ageing(m, self.take & learns)
        will_erase = self._erase(m)
        self._passes(m, wait, free)
        m.d.sync += [free.eq(will_be_free), self.erasing.eq(will_erase)]
        if self.sweep:
            m.d.sync += due.eq(will_be_due)
        # A register, because `take` enables much of the core. So it is low for a clock after reset.
        m.d.sync += self.i.ready.eq(will_be_free & ~will_be_due & ~will_erase)
        if self.sweep:
            self.sweep.serve(m)
        return m

    def _wait(self, m: Module, free: Signal, due: Value) -> tuple[Signal, Value]:
        """Count down the clocks for which a word, or an ageing step, keeps the next one out."""
        schedule, word = self.schedule, self.i.payload
        wait = Signal(range(max(schedule.latency, schedule.learning_clocks)), reset_less=True)
        hearing = Mux(word.learn, schedule.learning_clocks - 1, schedule.slices - 1)
        more = Mux(due, schedule.ageing_clocks - 1, Mux(word.replay, schedule.latency - 1, hearing))
        m.d.sync += wait.eq(Mux(free, more, wait - 1))
        m.d.comb += self.last_wait.eq(~free & (wait == 1))
        return wait, self.last_wait | free & ~((self.take | due) & more.any())

    def _passes(self, m: Module, wait: Signal, free: Signal) -> None:
        slices = self.schedule.slices
        m.d.comb += self.last_slice.eq(self.slice == slices - 1)
        if slices > 1:
            with m.If(self.scoring | self.correcting | self.ageing):
                m.d.sync += self.slice.eq(Mux(self.last_slice, 0, self.slice + 1))
        m.d.sync += self.scoring.eq(self.take | self.scoring & ~self.last_slice)
        m.d.sync += self.ageing.eq(self.start_ageing | self.ageing & ~self.last_slice)
        if self.schedule.error_driven:
            # The pass, and two clocks for its last slice to reach the write stage, end the wait.
            begin = self.learn & ~free & (wait == slices + 2)
            m.d.sync += self.correcting.eq(begin | self.correcting & ~self.last_slice)

    def _erase(self, m: Module) -> Value:
        """Count through the RAMs after `forget`. Returns whether the next clock erases."""
        m.d.sync += self.erase_address.eq(Mux(self.erasing, self.erase_address + 1, 0))
        return Mux(
            self.erasing, self.erase_address != self.schedule.erasing_clocks - 1, self.forget
        )

    def _count_to_ageing(self, m: Module, learned: Value) -> Value:
        """Move the sweep on. Returns whether this clock's word calls for a step of it."""
        if not self.sweep:
            return Const(0)
        automaton = self.schedule.automaton
        phase, row = self.sweep.rows
        full = phase == automaton.age_every - 1
        with m.If(learned):
            m.d.sync += phase.eq(Mux(full, 0, phase + 1))
        with m.If(self.start_ageing):
            m.d.sync += row.eq(Mux(row == max(automaton.tap_rows) - 1, 0, row + 1))
        with m.If(self.erasing):
            m.d.sync += [phase.eq(0), row.eq(0)]
        return learned & full
