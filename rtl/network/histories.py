"""The shift registers of the parallel network, which all the synapses on a source share."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.parallel import (
    FLUSH_CYCLES,
    INPUTS_A_REGION,
    NEURONS_A_REGION,
    ParallelPlan,
)
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.network.control import at_fire, at_shift, is_flushed, shifted


def windows_port(plan: ParallelPlan, source: str, stretch: int) -> str:
    """An input's windows of one stretch at *sum*: a bit for each delay in `plan.windows`."""
    return f"windows_{plan.network.source_index[source]}_stretch_{stretch}"


def coming_port(plan: ParallelPlan, source: str) -> str:
    """An input's history as the tick at *shift* will leave it, newest first."""
    return f"coming_{plan.network.source_index[source]}"


def taps_port(plan: ParallelPlan, source: str) -> str:
    """A source's history as the tick at *fire* sees it, newest first."""
    return f"taps_{plan.network.source_index[source]}"


def readings(plan: ParallelPlan) -> wiring.Signature:
    """All that the neurons read of the histories."""
    depths = dict(zip(plan.network.sources, plan.registers("history").widths, strict=True))
    return wiring.Signature(
        {windows_port(plan, *key): Out(len(delays)) for key, delays in plan.windows.items()}
        | {coming_port(plan, source): Out(depths[source]) for source in plan.led_by}
        | {taps_port(plan, source): Out(depths[source]) for source in plan.tapped}
    )


class Histories(Block):
    """A shift register for every input and neuron, and the windows on the inputs.

    `pulses` are those of the word being taken, and `outputs` the neurons' O[t+1] at *fire*.
    `read` has the coming histories a clock after the word, the windows after two, and the taps
    after three. `spikes` shows the network's outputs after four. The histories are reset through
    `entering` and `firing`.
    """

    pulses: Signal
    outputs: Signal
    entering: Any
    firing: Any
    read: Any
    spikes: Signal

    def __init__(self, plan: ParallelPlan) -> None:
        super().__init__(
            {
                "pulses": In(len(plan.network.inputs)),
                "outputs": In(len(plan.network.neurons)),
                "entering": In(at_shift(plan)),
                "firing": In(at_fire(plan)),
                "read": Out(readings(plan)),
                "spikes": Out(len(plan.network.output_names)),
            }
        )
        self.plan, self.history = plan, self.add_registers(plan.registers("history"))

    def build(self, m: Module) -> None:
        plan, network, rows = self.plan, self.plan.network, self.history.rows
        inputs, place = len(network.inputs), network.source_index

        # *Shift*: the pulses enter, and each window is made from what its history will then hold.
        taken, entering = registered(m, self.pulses, "taken_pulses"), list(self.entering)
        for index in range(inputs):
            self._shift(m, index, taken[index], entering[index // INPUTS_A_REGION], flush=False)
        coming = {name: Cat(taken[index], rows[index]) for index, name in enumerate(network.inputs)}
        m.d.comb += [getattr(self.read, coming_port(plan, s)).eq(coming[s]) for s in plan.led_by]
        for (source, stretch), delays in plan.windows.items():
            name = windows_port(plan, source, stretch)
            windows = Cat(coming[source][delay : delay + stretch].any() for delay in delays)
            m.d.comb += getattr(self.read, name).eq(registered(m, windows, f"{name}_at_sum"))

        # *Sum*: an input is copied for *fire*, by when the next tick may have been shifted in.
        # Synthesis keeps only the bits that are read.
        for source in plan.tapped:
            name, row = taps_port(plan, source), rows[place[source]]
            taps = registered(m, row, f"{name}_at_fire") if place[source] < inputs else row
            m.d.comb += getattr(self.read, name).eq(taps)

        # *Fire*: the neurons' outputs enter. To flush one that is a single LUT would double it.
        # A leading neuron's hits are reset a stage ahead, so it brings zeros of its own.
        firing = list(self.firing)
        for index, neuron in enumerate(network.neurons):
            own, bit, tick = inputs + index, self.outputs[index], firing[index // NEURONS_A_REGION]
            silenced = neuron.name in plan.leading and neuron.output == "spike"
            if silenced and len(rows[own]) < FLUSH_CYCLES:
                self.history.drive(m, own, shifted(rows[own], bit, tick, flush=False))
            else:
                self._shift(m, own, bit, tick, flush=neuron.name not in plan.stateless)
        m.d.comb += self.spikes.eq(Cat(rows[place[name]][0] for name in network.output_names))

    def _shift(self, m: Module, row: int, bit: Value, tick: data.View, *, flush: bool) -> None:
        register = self.history[row]
        clear = None if flush and is_flushed(register) else tick.resetting
        self.history.drive(m, row, shifted(register, bit, tick, flush=flush), clear=clear)
