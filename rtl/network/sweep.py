"""The folded core's sequencer: it visits every slot once for a tick, a reset or a `forget`."""

from amaranth import Cat, Module, Mux, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.folded import SweptPlan
from neurochip.chip_spec.words import levels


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

    def __init__(self, plan: SweptPlan) -> None:
        self.plan = plan
        self.busy = Signal()
        self.pausing = Signal(plan.pause)
        self.at_last_input = Signal()
        flags = "ready", "visiting", "at_input", "at_last", "wiping", "forgetting"
        members = {"start": In(1), "forget": In(1), "finished": In(1)}
        super().__init__(members | {"slot": Out(range(plan.slots))} | dict.fromkeys(flags, Out(1)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, busy, visiting, pausing = self.plan, self.busy, self.visiting, self.pausing
        at_last_input = self.at_last_input
        # These outlast a reset: one is set by it, and the other must not be cut short.
        wipe_due = Signal(reset_less=True)
        forget_due = Signal(reset_less=True)
        due = wipe_due | forget_due
        m.d.comb += self.ready.eq(~busy & ~due)

        # As plain gates: a flip-flop's enable is slow, and `start` comes from far.
        starting = ~busy & (self.start | due)
        m.d.sync += [
            busy.eq(starting | busy & ~self.finished),
            self.at_input.eq(starting | self.at_input & ~at_last_input),
            visiting.eq(starting | pausing[-1] | visiting & ~at_last_input & ~self.at_last),
        ]
        with m.If(~busy):
            m.d.sync += [self.wiping.eq(wipe_due), self.forgetting.eq(forget_due), wipe_due.eq(0)]
        with m.If(self.finished & self.forgetting):
            m.d.sync += forget_due.eq(0)
        with m.If(ResetSignal()):
            m.d.sync += wipe_due.eq(1)
        with m.If(self.forget):
            m.d.sync += forget_due.eq(1)

        # Each end is found a slot ahead, so that no comparison stands before the count's enable.
        slot = Signal.like(self.slot, name="position", reset_less=True)
        inputs_end = self.at_input & (slot[: levels(plan.inputs)] == plan.inputs - 2)
        neurons_end = visiting & (slot == plan.slots - 2)
        m.d.sync += [
            at_last_input.eq(inputs_end if plan.inputs > 1 else starting),
            self.at_last.eq(neurons_end if plan.neuron_slots > 1 else pausing[-1]),
            pausing.eq(Cat(at_last_input, pausing)),
            slot.eq(Mux(busy, slot + (visiting & ~self.at_last), 0)),
        ]
        m.d.comb += self.slot.eq(slot)
        return m
