"""The neurons of the parallel network."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.neuron import Neuron, Synapse
from neurochip.chip_spec.network.parallel import NEURONS_A_REGION, ParallelPlan
from neurochip.chip_spec.stores import identifier
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.network.control import at_fire, shifted
from neurochip.rtl.network.counter import at_least, counted
from neurochip.rtl.network.histories import readings, taps_port, windows_port
from neurochip.rtl.network.threshold import thresholds, window


class Neurons(Block):
    """The logic of every neuron: its sums, its hit, its count and its recovery.

    `read` gives the windows of a tick one clock, and its taps the next. In that second clock,
    which `firing` marks, `outputs` is O[t+1] of every neuron, with no register between.
    `firing` also resets the recoveries and forgets the counts.
    """

    read: Any
    firing: Any
    outputs: Signal

    def __init__(self, plan: ParallelPlan) -> None:
        outputs = Out(len(plan.network.neurons))
        super().__init__(
            {"read": In(readings(plan)), "firing": In(at_fire(plan)), "outputs": outputs}
        )
        self.plan = plan
        self.counts = self.add_registers(plan.registers("counts"))
        self.recovering = self.add_registers(plan.registers("recovering"))

    def build(self, m: Module) -> None:
        firing = list(self.firing)
        outputs = [
            self._neuron(m, index, firing[index // NEURONS_A_REGION])
            for index in range(len(self.outputs))
        ]
        m.d.comb += self.outputs.eq(Cat(outputs))

    def _neuron(self, m: Module, index: int, tick: data.View) -> Signal:
        neuron, code = self.plan.network.neurons[index], self.plan.codes[index]
        count, recovering = self.counts[index], self.recovering[index]
        label = f"{index}_{identifier(neuron.name)}".rstrip("_")

        # b. The table never rises, so each of its values suffices from its first entry on.
        unmasked = ~recovering if neuron.on_fire == "mask" else Const(1)
        ways = {
            neuron.need.index(need): reached & at_least(code, count, neuron.need.index(need))
            for need, reached in self._sums(m, neuron, recovering, label).items()
        }
        hit = Signal(name=f"hit_{label}")
        m.d.comb += hit.eq(Cat(ways.values()).any() & unmasked)

        # N. A way that opens only at saturation cannot change it, and would slow its enable.
        rising = Cat(way for first, way in ways.items() if first < neuron.count_max).any()
        trained = at_least(code, count, neuron.train_at)
        if code.width:
            up, down = Signal(name=f"up_{label}"), tick.leaking & ~trained
            m.d.comb += up.eq(rising & unmasked & tick.learning)
            m.d.sync += count.eq(counted(code, count, up, down, tick.forgetting))

        # c and O. The hit that trains a neuron also fires it.
        fires = hit & (trained | at_least(code, count, neuron.train_at - 1) & tick.learning)
        if len(recovering):
            cause = fires if neuron.on_fire == "mask" else hit
            m.d.sync += recovering.eq(shifted(recovering, cause, tick))
        shown = trained | fires if neuron.output == "formed" else fires
        output = Signal(name=f"output_{label}")
        m.d.comb += output.eq(shown & self._taps(neuron.gate)[0] if neuron.gate else shown)
        return output

    def _sums(self, m: Module, neuron: Neuron, recovering: Value, label: str) -> dict[int, Value]:
        """For each value in the `need` table, whether at least that many windows are active."""
        needs = list(dict.fromkeys(neuron.need))

        # At *sum*, for every age of the latest hit. The age picks among them at *fire*: a sum
        # can only grow with the age, which makes that choice one more window.
        if ages := self.plan.early.get(neuron.name):
            by_age = [thresholds([self._early(s) for s in synapses], needs) for synapses in ages]
            reached = {need: Cat(sums[need] for sums in by_age) for need in needs}
            return {
                need: window(registered(m, sums, f"sums_{label}_at_least_{need}"), recovering)
                for need, sums in reached.items()
            }

        # Or all at *fire*, at a lower clock. Amaranth copies an expression for each use, so what
        # is used often gets a signal.
        clearings = recovering if neuron.on_fire == "clear" else None
        windows = Signal(len(neuron.synapses), name=f"windows_of_{label}")
        sums = Signal(len(needs), name=f"sums_{label}")
        m.d.comb += windows.eq(Cat(self._late(s, clearings) for s in neuron.synapses))
        bits = [windows[index] for index in range(len(windows))]
        m.d.comb += sums.eq(Cat(thresholds(bits, needs).values()))
        return {need: sums[index] for index, need in enumerate(needs)}

    def _early(self, synapse: Synapse) -> Value:
        key = synapse.source, synapse.stretch
        windows: Value = getattr(self.read, windows_port(self.plan, *key))
        seen = windows[self.plan.windows[key].index(synapse.delay)]
        return ~seen if synapse.invert else seen

    def _late(self, synapse: Synapse, clearings: Value | None) -> Value:
        taps = self._taps(synapse.source)[synapse.delay : synapse.delay + synapse.stretch]
        seen = taps.any() if clearings is None else window(taps, clearings)
        return ~seen if synapse.invert else seen

    def _taps(self, source: str) -> Value:
        return Value.cast(getattr(self.read, taps_port(self.plan, source)))
