"""The parallel network: logic for every neuron, and a tick every clock."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import data

from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.parallel import ParallelPlan
from neurochip.chip_spec.stores import identifier
from neurochip.rtl.core import Core
from neurochip.rtl.lib.fanout import delayed_copy
from neurochip.rtl.network.counter import at_least, counted
from neurochip.rtl.network.leak import leak_timer
from neurochip.rtl.network.sums import sums_at_fire
from neurochip.rtl.network.taps import Taps

# How many share one copy of the control signals.
_NEURONS_A_REGION = 16
_INPUTS_A_REGION = 4

# Control signals at *shift* and at *fire*. Reset and `forget` travel with them, a clock late.
# `learning` and `leaking` are high only for a tick, `shifting` also while resetting.
_SHIFT = data.StructLayout({"shifting": 1, "resetting": 1})
_FIRE = data.StructLayout(
    dict.fromkeys(["shifting", "resetting", "learning", "leaking", "forgetting"], 1)
)

# After a reset, no tick reaches *fire* for this many clocks.
_FLUSH_CYCLES = 3


class ParallelCore(Core[ParallelPlan]):
    """A tick a clock, except during `forget`. The result is O[t+1] of every output.

    The stages are *take* (register the word), *shift* (the inputs enter their histories), *sum*
    and *fire* (hits, counts and spikes; these enter the neurons' histories). A neuron that reads
    only inputs has its windows made at *shift* and added at *sum*. Any other does it all
    at *fire*, where its loop closes, so that every wiring works at a tick a clock.
    """

    def __init__(self, plan: ParallelPlan) -> None:
        super().__init__(plan)
        self.network = plan.network
        self.history, self.counts, self.recovering, self.leak_phase = (
            self.add_registers(plan.registers(name)) for name in plan.stores
        )

    def build(self, m: Module) -> None:
        network, inputs = self.network, len(self.network.inputs)
        forgetting = self._forget(m)
        taken: Any = Signal.like(self.i.payload, reset_less=True)
        m.d.sync += taken.eq(self.i.payload)
        offer = Cat(self.i.valid & self.i.ready, ResetSignal())
        pulses = [taken.pulses[index] for index in range(inputs)]
        for index, pulse in enumerate(pulses):
            if index % _INPUTS_A_REGION == 0:
                entering = _SHIFT(delayed_copy(m, offer, f"shift_{index}"))
            _shift(m, self.history[index], pulse, entering, flush=False)

        ticks = Signal(3)  # At *sum*, at *fire*, and at the output.
        shifted = entering.shifting & ~entering.resetting
        resets = Signal(_FLUSH_CYCLES - 1, reset_less=True)
        m.d.sync += [ticks.eq(Cat(shifted, ticks)), resets.eq(Cat(ResetSignal(), resets))]

        summing: Any = Signal(_FIRE)
        learning = shifted & taken.learn
        m.d.comb += summing.resetting.eq(ResetSignal() | resets.any())
        m.d.comb += [
            summing.shifting.eq(ticks[0] | summing.resetting),
            summing.forgetting.eq(forgetting),
        ]
        m.d.sync += summing.learning.eq(learning)
        if network.leak_period:
            leaking = leak_timer(m, self.leak_phase[0], network.leak_period - 1, learning)
            m.d.sync += summing.leaking.eq(leaking)

        taps = Taps(m, network, self.history.rows, pulses)
        for index in range(len(network.neurons)):
            if index % _NEURONS_A_REGION == 0:
                firing = _FIRE(delayed_copy(m, summing.as_value(), f"fire_{index}"))
            self._neuron(m, index, taps, firing)

        spikes = (self.history[network.source_index[name]][0] for name in network.output_names)
        m.d.comb += [self.o.payload.eq(Cat(spikes)), self.o.valid.eq(ticks[-1])]
        busy = entering.shifting | ticks[0] | firing.shifting | firing.forgetting
        m.d.comb += self.idle.eq(self.i.ready & ~busy)

    def _forget(self, m: Module) -> Value:
        """High, and the core not ready, for as long as the counters take to empty."""
        left = Signal(self.plan.sweep_cycles, name="forgetting", reset_less=True)
        m.d.sync += left.eq(Mux(self.forget, -1, left >> 1))
        m.d.comb += self.i.ready.eq(~left[0])
        return left[0]

    def _neuron(self, m: Module, index: int, taps: Taps, tick: data.View) -> None:
        """A neuron at *fire*: b, N, l, c and O."""
        neuron, code = self.network.neurons[index], self.plan.codes[index]
        count, recovering = self.counts[index], self.recovering[index]

        # The table never rises, so each of its values suffices from its first entry on.
        unmasked = ~recovering if neuron.on_fire == "mask" else Const(1)
        sums = sums_at_fire(m, neuron, taps, recovering, _label("sums", index, neuron))
        ways = {
            neuron.need.index(need): reached & at_least(code, count, neuron.need.index(need))
            for need, reached in sums.items()
        }
        hit = Signal(name=_label("hit", index, neuron))
        m.d.comb += hit.eq(Cat(ways.values()).any() & unmasked)

        # A way that opens only at saturation cannot change the count, and would slow its enable.
        rising = Cat(way for first, way in ways.items() if first < neuron.count_max).any()
        trained = at_least(code, count, neuron.train_at)
        nearly = at_least(code, count, neuron.train_at - 1) & tick.learning
        if code.width:
            up, down = Signal(name=_label("up", index, neuron)), tick.leaking & ~trained
            m.d.comb += up.eq(rising & unmasked & tick.learning)
            m.d.sync += count.eq(counted(code, count, up, down, tick.forgetting))

        fires = hit & (trained | nearly)
        _shift(m, recovering, fires if neuron.on_fire == "mask" else hit, tick)
        gate = taps.at_fire(neuron.gate, 0, 1) if neuron.gate else Const(1)
        output = trained | fires if neuron.output == "formed" else fires
        _shift(m, self.history[len(self.network.inputs) + index], output & gate, tick)


def _shift(m: Module, register: Signal, bit: Value, tick: data.View, flush: bool = True) -> None:
    """A short register at *fire* is reset by shifting zeros in; see `counted` for why."""
    if flush and 0 < len(register) <= _FLUSH_CYCLES:
        shifted = Cat(bit & ~tick.resetting, register[:-1])
        m.d.sync += register.eq(Mux(tick.shifting, shifted, register))
    elif len(register):
        shifted = Mux(tick.shifting, Cat(bit, register[:-1]), register)
        m.d.sync += register.eq(Mux(tick.resetting, 0, shifted))


def _label(role: str, index: int, neuron: Neuron) -> str:
    return f"{role}_{index}_{identifier(neuron.name)}".rstrip("_")
