"""The folded core's sequencer: it visits every slot once for a tick, a reset or a `forget`."""

from amaranth import Cat, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.folded import PAUSE, SweptPlan
from neurochip.chip_spec.network.tables import FoldedSizes


class Sweep(wiring.Component):
    """The sequencer: names every slot in turn, the inputs and then, after a pause, the neurons.

    `start`, while `ready`, begins a tick. From the next clock, `slot` holds whenever `visiting`
    is high. It is `ready` again once told that the last slot has `finished` the pipeline.

    Reset asks for a sweep that is `wiping` histories, and `forget` for one that is `forgetting`
    counts. These start by themselves and are no tick.
    """

    start: Signal
    forget: Signal
    finished: Signal
    ready: Signal
    slot: Signal
    visiting: Signal
    at_input: Signal
    at_last: Signal
    wiping: Signal
    forgetting: Signal

    def __init__(self, sizes: FoldedSizes | SweptPlan) -> None:
        self._sizes = sizes
        self.busy = Signal()
        self.pausing = Signal(PAUSE)
        flags = "ready", "visiting", "at_input", "at_last", "wiping", "forgetting"
        members = {"start": In(1), "forget": In(1), "finished": In(1)}
        super().__init__(members | {"slot": Out(range(sizes.slots))} | dict.fromkeys(flags, Out(1)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        busy, pausing = self.busy, self.pausing
        # These outlast a reset: one is set by it, and the other must not be cut short.
        wipe_due = Signal(reset_less=True)
        forget_due = Signal(reset_less=True)
        due = wipe_due | forget_due
        m.d.comb += self.ready.eq(~busy & ~due)

        with m.If(~busy & (self.start | due)):
            m.d.sync += [busy.eq(1), self.visiting.eq(1), self.at_input.eq(1), self.slot.eq(0)]
            m.d.sync += [self.wiping.eq(wipe_due), self.forgetting.eq(forget_due), wipe_due.eq(0)]
        with m.If(self.finished):
            m.d.sync += [busy.eq(0), forget_due.eq(forget_due & ~self.forgetting)]
        with m.If(ResetSignal()):
            m.d.sync += wipe_due.eq(1)
        with m.If(self.forget):
            m.d.sync += forget_due.eq(1)

        last_input = self.visiting & (self.slot == self._sizes.inputs - 1)
        m.d.sync += pausing.eq(Cat(last_input, pausing))
        m.d.comb += self.at_last.eq(self.visiting & (self.slot == self._sizes.slots - 1))
        with m.If(self.visiting & ~self.at_last):
            m.d.sync += self.slot.eq(self.slot + 1)
        with m.If(last_input | self.at_last):
            m.d.sync += [self.visiting.eq(0), self.at_input.eq(0)]
        with m.If(pausing[-1]):
            m.d.sync += self.visiting.eq(1)
        return m
