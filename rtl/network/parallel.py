"""The parallel network: logic for every neuron, and a tick every clock."""

from typing import Any

import numpy as np
from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import data

from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.core import Core
from neurochip.rtl.lib.fanout import delayed_copy
from neurochip.rtl.lib.storage import Rows, identifier
from neurochip.rtl.network import shared
from neurochip.rtl.network.counter import counter_of
from neurochip.rtl.network.sums import sums_at_fire
from neurochip.rtl.network.taps import Taps

MAX_NEURONS = 16_384
MAX_TAPS = 1_000_000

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


class ParallelCore(Core):
    """A tick a clock, except during `forget`. The result is O[t+1] of every output.

    The stages are *take* (register the word), *shift* (the inputs enter their histories), *sum*
    and *fire* (hits, counts and spikes; these enter the neurons' histories). A neuron that reads
    only inputs has its windows made at *shift* and added at *sum*. Any other does it all
    at *fire*, where its loop closes, so that every wiring works at a tick a clock.
    """

    latency_cycles = 4

    def __init__(self, spec: Spec, *, state: State | None = None, access: bool = False) -> None:
        assert spec.network is not None
        self.network = network = spec.network
        neurons = network.neurons
        taps = sum(synapse.stretch for neuron in neurons for synapse in neuron.synapses)
        if len(neurons) > MAX_NEURONS or taps > MAX_TAPS:
            raise InputError(
                f"the parallel architecture takes up to {MAX_NEURONS:,} neurons and a total "
                f"stretch of {MAX_TAPS:,}, not {len(neurons):,} and {taps:,}; "
                'set architecture = "folded"'
            )
        spikes = data.ArrayLayout(1, len(network.output_names))
        layouts = shared.tick_layout(network), data.StructLayout({"spikes": spikes})
        super().__init__(spec, *layouts, state=state, access=access)
        self.summary = f"parallel network of {len(neurons)} neurons on {len(network.inputs)} inputs"
        self.notes = shared.NOTES | {"spikes": "The outputs after this tick, a bit each"}
        self.columns = {"pulses": network.inputs, "spikes": network.output_names}

        self.counters = [counter_of(neuron, network) for neuron in neurons]
        self.sweep_cycles = max(1, *(counter.forget_cycles for counter in self.counters))
        depths = list(network.history_depths)
        for name in network.output_names:  # An output is the first bit of its history.
            depths[network.source_index[name]] = max(depths[network.source_index[name]], 1)
        names = [neuron.name for neuron in neurons]
        self.history = self.registers("history", depths, labels=network.sources, reset_less=True)
        self.counts = self.registers(
            "counts", [counter.width for counter in self.counters], labels=names, learned=True
        )
        # Bit k: the neuron fired (mask) or was hit (clear) k ticks ago.
        self.recovering = self.registers(
            "recovering", [n.recovery for n in neurons], labels=names, reset_less=True
        )
        phase_bits = max(network.leak_period - 1, 0).bit_length()
        self.leak_phase = self.registers("leak_phase", [phase_bits])

    def build(self, m: Module) -> None:
        network, inputs = self.network, len(self.network.inputs)
        forgetting = self._forget(m)
        taken: Any = Signal(self.i_layout, reset_less=True)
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
            leaking = shared.leak_timer(m, self.leak_phase[0], network.leak_period - 1, learning)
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
        for registers in self.history, self.counts, self.recovering, self.leak_phase:
            registers.serve(m)

    def _forget(self, m: Module) -> Value:
        """High, and the core not ready, for as long as the counters take to empty."""
        left = Signal(self.sweep_cycles, name="forgetting", reset_less=True)
        m.d.sync += left.eq(Mux(self.forget, -1, left >> 1))
        m.d.comb += self.i.ready.eq(~left[0])
        return left[0]

    def _neuron(self, m: Module, index: int, taps: Taps, tick: data.View) -> None:
        """A neuron at *fire*: b, N, l, c and O."""
        neuron, counter = self.network.neurons[index], self.counters[index]
        count, recovering = self.counts[index], self.recovering[index]

        # The table never rises, so each of its values suffices from its first entry on.
        unmasked = ~recovering if neuron.on_fire == "mask" else Const(1)
        sums = sums_at_fire(m, neuron, taps, recovering, _label("sums", index, neuron))
        ways = {
            neuron.need.index(need): reached & counter.at_least(count, neuron.need.index(need))
            for need, reached in sums.items()
        }
        hit = Signal(name=_label("hit", index, neuron))
        m.d.comb += hit.eq(Cat(ways.values()).any() & unmasked)

        # A way that opens only at saturation cannot change the count, and would slow its enable.
        rising = Cat(way for first, way in ways.items() if first < neuron.count_max).any()
        trained = counter.at_least(count, neuron.train_at)
        nearly = counter.at_least(count, neuron.train_at - 1) & tick.learning
        if counter.width:
            up, down = Signal(name=_label("up", index, neuron)), tick.leaking & ~trained
            m.d.comb += up.eq(rising & unmasked & tick.learning)
            m.d.sync += count.eq(counter.after(count, up, down, tick.forgetting))

        fires = hit & (trained | nearly)
        _shift(m, recovering, fires if neuron.on_fire == "mask" else hit, tick)
        gate = taps.at_fire(neuron.gate, 0, 1) if neuron.gate else Const(1)
        output = trained | fires if neuron.output == "formed" else fires
        _shift(m, self.history[len(self.network.inputs) + index], output & gate, tick)

    def pack(self, state: State) -> Rows:
        neurons = zip(self.network.neurons, state["recovering"].tolist(), strict=True)
        counts = zip(self.counters, state["counts"].tolist(), strict=True)
        return {
            "history": shared.pack_history(self.network, state["history"]),
            "counts": [counter.pack(count) for counter, count in counts],
            "recovering": [1 << (n.recovery - left) if left else 0 for n, left in neurons],
            "leak_phase": state["leak_phase"].tolist(),
        }

    def unpack(self, rows: Rows) -> State:
        neurons = zip(self.network.neurons, rows["recovering"], strict=True)
        left = [n.recovery + 1 - (bits & -bits).bit_length() if bits else 0 for n, bits in neurons]
        counts = zip(self.counters, rows["counts"], strict=True)
        return {
            "history": shared.unpack_history(self.network, rows["history"]),
            "counts": np.array([counter.unpack(code) for counter, code in counts], np.int32),
            "recovering": np.array(left, np.int32),
            "leak_phase": np.array(rows["leak_phase"], np.int32),
        }


def _shift(m: Module, register: Signal, bit: Value, tick: data.View, flush: bool = True) -> None:
    """A short register at *fire* is reset by shifting zeros in; see `Thermometer` for why."""
    if flush and 0 < len(register) <= _FLUSH_CYCLES:
        shifted = Cat(bit & ~tick.resetting, register[:-1])
        m.d.sync += register.eq(Mux(tick.shifting, shifted, register))
    elif len(register):
        shifted = Mux(tick.shifting, Cat(bit, register[:-1]), register)
        m.d.sync += register.eq(Mux(tick.resetting, 0, shifted))


def _label(role: str, index: int, neuron: Neuron) -> str:
    return f"{role}_{index}_{identifier(neuron.name)}".rstrip("_")
