"""A folded network that is one innate layer: a neuron a clock, and no state but the inputs'."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.folded import READ, WRITE
from neurochip.chip_spec.network.layer import LayerPlan
from neurochip.chip_spec.words import levels
from neurochip.rtl.core import Core
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered, select
from neurochip.rtl.lib.table import looked_up
from neurochip.rtl.network.sweep import Sweep

FIRE = READ + 3
"""The stage at which a neuron's windows are known."""


class LayerWiring(Block):
    """Gives each neuron's synapses in turn, from tables that repeat.

    While `stepping` it moves on by a neuron every clock, and otherwise returns to the first.
    `synapses` follows two clocks later.
    """

    stepping: Signal
    synapses: Any

    def __init__(self, plan: LayerPlan) -> None:
        super().__init__(
            {"stepping": In(1), "synapses": Out(struct(plan.synapse)).array(plan.synapses)}
        )
        self.tables = plan.tables
        self.rams = {name: self.add_ram(plan.ram(name)) for name in plan.stored}

    def build(self, m: Module) -> None:
        for (name, rows), synapse in zip(self.tables.items(), self.synapses, strict=True):
            row = Signal(max(1, levels(len(rows))), name=f"{name}_row", reset_less=True)
            m.d.sync += row.eq(Mux(self.stepping & (row != len(rows) - 1), row + 1, 0))
            if ram := self.rams.get(name):
                m.d.comb += [ram.read.addr.eq(row), synapse.eq(registered(m, ram.read.data, name))]
            else:
                m.d.comb += synapse.eq(delayed(m, looked_up(rows, row), 2, name))


class LayerCore(Core[LayerPlan]):
    """A layer of innate neurons that takes one a clock, and gives a packet of those that spiked.

    A sweep first shifts each input's pulse into its history. Then each neuron reads a history for
    every synapse, at stage 2, and fires if all of them are as it wants at their delays. The ports
    and their timing are those of any folded network. Reset and `forget` each take a sweep.
    """

    def __init__(self, plan: LayerPlan) -> None:
        super().__init__(plan)
        self.history = self.add_ram(plan.ram("history"))
        self.sweep = self.add("sweep", Sweep(plan))
        self.wiring = self.add("wiring", LayerWiring(plan))

    def build(self, m: Module) -> None:
        sweep, history = self.sweep, self.history
        m.d.comb += [sweep.start.eq(self.i.valid), sweep.forget.eq(self.forget)]
        m.d.comb += [self.i.ready.eq(sweep.ready), self.idle.eq(sweep.ready)]
        ticking = ~sweep.wiping & ~sweep.forgetting
        at_neuron = sweep.visiting & ~sweep.at_input

        # An input's row is read through the first place's port at stage 0, and written at stage 2.
        pulses = Signal(self.plan.inputs, reset_less=True)
        shifting = delayed(m, sweep.at_input, READ, "shifting", reset=True)
        with m.If(sweep.ready):
            m.d.sync += pulses.eq(self.i.payload.pulses)
        with m.Elif(shifting):
            m.d.sync += pulses.eq(pulses >> 1)
        found = [registered(m, port.data, f"found_{k}") for k, port in enumerate(history.reads)]
        m.d.comb += [
            history.write.addr.eq(delayed(m, sweep.slot, READ, "input")),
            history.write.data.eq(Mux(sweep.wiping, 0, Cat(pulses[0], found[0]))),
            history.write.en.eq(shifting & (ticking | sweep.wiping)),
        ]

        m.d.comb += self.wiring.stepping.eq(at_neuron)
        windows = []
        for place, (synapse, port) in enumerate(
            zip(self.wiring.synapses, history.reads, strict=True)
        ):
            m.d.comb += port.addr.eq(synapse.source)
            synapse = delayed(m, synapse, 2, f"synapse_{place}")
            window = select(found[place], synapse.delay) ^ synapse.invert
            windows.append(registered(m, window, f"window_{place}"))
        with m.If(sweep.at_input):
            m.d.comb += history.read.addr.eq(sweep.slot)

        # The packet: a word for each spike, and one more behind the last neuron.
        deciding = delayed(m, at_neuron, FIRE, "deciding", reset=True)
        at_last = delayed(m, sweep.at_last, WRITE, "at_last", reset=True)
        address, answer = self.o.payload.address, self.o.payload
        following = registered(m, deciding, "following", reset=True)
        m.d.comb += sweep.finished.eq(at_last)
        m.d.sync += [
            self.o.valid.eq((deciding & Cat(windows).all() | at_last) & ticking),
            address.eq(Mux(deciding & following, address + 1, 0)),
            answer.last.eq(at_last),
        ]
