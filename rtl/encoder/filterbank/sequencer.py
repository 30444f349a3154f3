"""The filter bank's sequencer: it visits every row once for a sample, a pause or a reset."""

from amaranth import Cat, Module, Mux, ResetSignal, Signal
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.filterbank.plan import WRITE, FilterbankPlan
from neurochip.rtl.lib.block import Block


class Sequencer(Block):
    """Names every row of the bands' RAM in turn, and counts the samples of a frame.

    `start`, while `ready`, begins a pass. From the next clock, `row` holds whenever `visiting` is
    high. Throughout the pass, `closing` says that it ends a frame, and `clearing` that it is for a
    `pause`. `done` is high as `ready` returns. Reset starts a clearing pass, which is never `done`.
    """

    start: Signal
    pause: Signal
    ready: Signal
    row: Signal
    visiting: Signal
    closing: Signal
    clearing: Signal
    done: Signal

    def __init__(self, plan: FilterbankPlan) -> None:
        self.plan = plan
        flags = dict.fromkeys(("ready", "visiting", "closing", "clearing", "done"), Out(1))
        super().__init__({"start": In(1), "pause": In(1), "row": Out(range(plan.rows))} | flags)
        self.phase = self.add_registers(plan.registers("phase"))[0]
        self.busy = Signal()
        self.answering = Signal()
        self.leaving = Signal(WRITE)
        """The last row, on its way to being written."""
        self.wipe_due = Signal(reset_less=True)

    def build(self, m: Module) -> None:
        busy, leaving, wipe_due, phase = self.busy, self.leaving, self.wipe_due, self.phase
        m.d.comb += self.ready.eq(~busy & ~wipe_due)

        clears = wipe_due | self.pause
        closes = phase == self.plan.encoder.frame - 1
        with m.If(~busy & (self.start | wipe_due)):
            m.d.sync += [busy.eq(1), self.visiting.eq(1), self.answering.eq(~wipe_due)]
            m.d.sync += [self.clearing.eq(clears), self.closing.eq(closes & ~clears)]
            m.d.sync += [phase.eq(Mux(clears | closes, 0, phase + 1)), wipe_due.eq(0)]
        with m.If(ResetSignal()):
            m.d.sync += wipe_due.eq(1)

        at_last = self.visiting & (self.row == self.plan.rows - 1)
        m.d.sync += self.row.eq(Mux(self.visiting & ~at_last, self.row + 1, 0))
        m.d.sync += [leaving.eq(Cat(at_last, leaving)), self.done.eq(leaving[-1] & self.answering)]
        with m.If(at_last):
            m.d.sync += self.visiting.eq(0)
        with m.If(leaving[-1]):
            m.d.sync += busy.eq(0)
