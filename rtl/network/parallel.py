"""The parallel network: logic for every neuron, and a tick every clock."""

from amaranth import Module
from amaranth.lib import wiring

from neurochip.chip_spec.network.parallel import ParallelPlan
from neurochip.rtl.core import Core
from neurochip.rtl.network.control import Control
from neurochip.rtl.network.histories import Histories
from neurochip.rtl.network.neurons import Neurons


class ParallelCore(Core[ParallelPlan]):
    """A network that takes a tick a clock, except during `forget`, and gives every output's O[t+1].

    The stages are *take* (register the word), *shift* (the inputs enter their histories), *sum*
    and *fire* (hits, counts and spikes; these enter the neurons' histories). A neuron that reads
    only inputs, and has a count or a recovery to update, has its windows made at *shift* and added
    at *sum*; if it is `leading`, its hit is found there too. Any other does it all at *fire*, where
    a loop closes, so that every wiring works at a tick a clock.
    """

    def __init__(self, plan: ParallelPlan) -> None:
        super().__init__(plan)
        self.control = self.add("control", Control(plan))
        self.histories = self.add("histories", Histories(plan))
        self.neurons = self.add("neurons", Neurons(plan))

    def build(self, m: Module) -> None:
        control, histories, neurons = self.control, self.histories, self.neurons
        wiring.connect(m, histories.read, neurons.read)
        m.d.comb += [
            control.valid.eq(self.i.valid),
            control.learn.eq(self.i.payload.learn),
            control.forget.eq(self.forget),
            histories.pulses.eq(self.i.payload.pulses),
            histories.entering.eq(control.entering),
            histories.firing.eq(control.firing),
            histories.outputs.eq(neurons.outputs),
            neurons.summing.eq(control.summing),
            neurons.firing.eq(control.firing),
            self.i.ready.eq(control.ready),
            self.idle.eq(control.idle),
            self.o.valid.eq(control.done),
            self.o.payload.eq(histories.spikes),
        ]
