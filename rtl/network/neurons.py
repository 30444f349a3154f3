"""The neurons of the parallel network."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.neuron import Neuron, Synapse
from neurochip.chip_spec.network.parallel import NEURONS_A_REGION, ParallelPlan
from neurochip.chip_spec.stores import identifier
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.copies import Copy
from neurochip.rtl.network.control import at_fire, at_sum, is_flushed
from neurochip.rtl.network.histories import coming_port, readings, taps_port, windows_port
from neurochip.rtl.network.parallel_neuron import LeadingNeuron, PlainNeuron, Rule
from neurochip.rtl.network.threshold import window


class Neurons(Block):
    """Every neuron's logic, wired to what it reads, with its count and its recovery.

    `read` gives the coming histories of a tick, its windows in the next clock, which `summing`
    marks, and its taps in the third, which `firing` marks. `outputs` is then O[t+1] of every
    neuron, with no register between. Those two also reset the recoveries and forget the counts.
    """

    read: Any
    summing: Any
    firing: Any
    outputs: Signal

    def __init__(self, plan: ParallelPlan) -> None:
        super().__init__(
            {"read": In(readings(plan)), "summing": In(at_sum(plan)), "firing": In(at_fire(plan))}
            | {"outputs": Out(len(plan.network.neurons))}
        )
        self.plan = plan
        self.counts = self.add_registers(plan.registers("counts"))
        self.recovering = self.add_registers(plan.registers("recovering"))

    def build(self, m: Module) -> None:
        regions = list(zip(self.summing, self.firing, strict=True))
        outputs = [
            self._neuron(m, index, *regions[index // NEURONS_A_REGION])
            for index in range(len(self.outputs))
        ]
        m.d.comb += self.outputs.eq(Cat(outputs))

    def _neuron(self, m: Module, index: int, summing: data.View, firing: data.View) -> Value:
        neuron, code = self.plan.network.neurons[index], self.plan.codes[index]
        count, recovering = self.counts[index], self.recovering[index]
        label, rule = f"{index}_{identifier(neuron.name)}".rstrip("_"), Rule.of(neuron, code)
        given = {
            name: Signal(width, name=f"{name}_{label}")
            for name, width in (
                ("next_count", len(count)),
                ("next_recovering", len(recovering)),
                ("spike", 1),
            )
        }
        ports = {"count": count, "recovering": recovering, "firing": firing, **given}

        # A ring takes the input of the last LUT that a flush would.
        flush = is_flushed(recovering) and not self.recovering.turns
        if neuron.name in self.plan.leading:
            # In this order there are few modules, and Yosys finds their three levels.
            synapses = sorted(neuron.synapses, key=lambda s: (-s.stretch, s.invert))
            taps = Cat(self._taps(coming_port, synapse) for synapse in synapses)
            shape = tuple((synapse.stretch, synapse.invert) for synapse in synapses)
            logic = Copy(LeadingNeuron, rule, shape, flush, taps=taps, summing=summing, **ports)
            resetting = summing.resetting
        else:
            size, (ages, windows) = len(neuron.synapses), self._windows(neuron, recovering)
            logic = Copy(PlainNeuron, rule, size, ages, flush, windows=windows, **ports)
            resetting = firing.resetting
        m.submodules[f"neuron_{label}"] = logic

        forgetting = firing.forgetting if code.binary else None
        self.counts.drive(m, index, given["next_count"], clear=forgetting)
        self.recovering.drive(
            m, index, given["next_recovering"], clear=None if flush else resetting
        )
        if neuron.gate:
            return given["spike"] & getattr(self.read, taps_port(self.plan, neuron.gate))[0]
        return given["spike"]

    def _windows(self, neuron: Neuron, recovering: Value) -> tuple[int, Value]:
        """For how many ages they come at *sum*, and the windows."""
        if ages := self.plan.early.get(neuron.name):
            seen = [(self._shared(synapse), synapse) for age in ages for synapse in age]
        elif neuron.on_fire == "clear":
            seen = [(window(self._taps(taps_port, s), recovering), s) for s in neuron.synapses]
        else:
            seen = [(self._taps(taps_port, s).any(), s) for s in neuron.synapses]
        return len(ages or ()), Cat(~each if synapse.invert else each for each, synapse in seen)

    def _shared(self, synapse: Synapse) -> Value:
        key = synapse.source, synapse.stretch
        windows: Value = getattr(self.read, windows_port(self.plan, *key))
        return windows[self.plan.windows[key].index(synapse.delay)]

    def _taps(self, port: Callable[[ParallelPlan, str], str], synapse: Synapse) -> Value:
        history: Value = getattr(self.read, port(self.plan, synapse.source))
        return history[synapse.delay : synapse.delay + synapse.stretch]
