"""The folded network: one neuron's logic, and everything else in block RAM."""

from amaranth import Cat, Module, Mux
from amaranth.lib.wiring import connect

from neurochip.chip_spec.network.folded import READ, WRITE, FoldedPlan
from neurochip.chip_spec.network.tables import TABLES
from neurochip.rtl.core import Core
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered
from neurochip.rtl.network.folded_neuron import FoldedNeuron
from neurochip.rtl.network.intake import Intake
from neurochip.rtl.network.sources import SourceReader
from neurochip.rtl.network.sweep import Sweep


class FoldedCore(Core[FoldedPlan]):
    """A network that takes a neuron a clock, and gives a packet of the outputs that spiked.

    A slot is named at stage 0, its wiring is known at 2, where its sources and its own state are
    read, those are known at 4, and its new state is written at 8. Each RAM's output goes straight
    into a register, since the RAM's own delay takes most of a clock.

    There is one history per source, updated in place. So a neuron finds the sources well before
    it already moved on by a tick, which its `lag` allows for.

    Reset and `forget` each take a sweep. Without a state port, `config_word` loads new tables.
    """

    def __init__(self, plan: FoldedPlan) -> None:
        super().__init__(plan)
        self.wiring, self.history, self.counts, self.recovering, self.profiles = (
            self.add_ram(plan.ram(name))
            for name in ("wiring", "history", "counts", "recovering", "profiles")
        )
        self.leak_period = self.add_registers(plan.registers("settings"))[0]
        self.sweep = self.add("sweep", Sweep(plan.sizes))
        self.intake = self.add("intake", Intake(plan))
        self.reader = self.add("reader", SourceReader(plan))
        self.neuron = self.add("neuron", FoldedNeuron(plan))

    def build(self, m: Module) -> None:
        sweep, intake, reader, neuron = self.sweep, self.intake, self.reader, self.neuron

        # Stage 0: a word starts a sweep, which names the slots.
        m.d.comb += [sweep.start.eq(self.i.valid), sweep.forget.eq(self.forget)]
        m.d.comb += [self.i.ready.eq(sweep.ready), self.idle.eq(sweep.ready)]
        m.d.comb += [intake.valid.eq(self.i.valid), intake.ready.eq(sweep.ready)]
        m.d.comb += [intake.word.eq(self.i.payload), intake.leak_period.eq(self.leak_period)]
        m.d.comb += self.wiring.read.addr.eq(sweep.slot)

        # Stage 2: read the slot's own state, its profile and its sources.
        slot = delayed(m, sweep.slot, READ, "slot_to_read")
        wired = registered(m, struct(self.plan.sizes.wiring)(self.wiring.read.data), "wired")
        m.d.comb += [ram.read.addr.eq(slot) for ram in (self.history, self.counts, self.recovering)]
        m.d.comb += [self.profiles.read.addr.eq(wired.profile), reader.wiring.eq(wired)]
        for asking, port in zip(reader.reads, self.history.reads[1:], strict=True):
            connect(m, asking, port)
        for name in reader.write.signature.members:
            m.d.comb += getattr(reader.write, name).eq(getattr(self.history.write, name))

        # Stage 4: the neuron takes its turn.
        m.d.comb += [
            neuron.wiring.eq(delayed(m, wired, 2, "wired")),
            neuron.profile.eq(registered(m, self.profiles.read.data, "profile")),
            neuron.count.eq(registered(m, self.counts.read.data, "count")),
            neuron.recovering.eq(registered(m, self.recovering.read.data, "recovering")),
            neuron.sources.eq(reader.sources),
            neuron.learning.eq(intake.learning),
            neuron.leaking.eq(intake.leaking),
        ]

        # Stage 7: the slot's new state. An input's slot takes its pulse in place of an output.
        slot = delayed(m, slot, WRITE - 1 - READ, "slot_in_turn")
        visiting = delayed(m, sweep.visiting, WRITE - 1, "visiting", reset=True)
        at_input = delayed(m, sweep.at_input, WRITE - 1, "at_input")
        history = delayed(m, self.history.read.data, WRITE - 2 - READ, "history")
        history = Cat(Mux(at_input, intake.pulse, neuron.output), history[:-1])
        m.d.comb += intake.advance.eq(visiting & at_input)

        # Stage 8: write it back. A sweep that is no tick writes zeros, and only to what it erases.
        ticking = ~sweep.wiping & ~sweep.forgetting
        address = registered(m, slot, "slot_to_write")
        for ram, value, erasing in (
            (self.history, history, sweep.wiping),
            (self.recovering, neuron.next_recovering, sweep.wiping),
            (self.counts, neuron.next_count, sweep.forgetting),
        ):
            row = registered(m, Mux(erasing, 0, value), f"{ram.plan.name}_next")
            m.d.sync += ram.write.en.eq(visiting & (ticking | erasing))
            m.d.comb += [ram.write.addr.eq(address), ram.write.data.eq(row)]

        # The packet: a word for each spike, and one more a clock behind the last slot.
        at_last = delayed(m, sweep.at_last, WRITE, "at_last", reset=True)
        m.d.comb += sweep.finished.eq(at_last)
        m.d.sync += [
            self.o.valid.eq((visiting & neuron.is_output & neuron.output | at_last) & ticking),
            self.o.payload.address.eq(Mux(at_last, 0, slot - self.plan.sizes.inputs)),
            self.o.payload.last.eq(at_last),
        ]

        if self.plan.config:
            word = self.config_word
            loads = {name: self.config_write & (word.table == n) for n, name in enumerate(TABLES)}
            for ram in self.wiring, self.profiles:
                m.d.comb += [ram.write.addr.eq(word.row), ram.write.data.eq(word.data)]
                m.d.comb += ram.write.en.eq(loads[ram.plan.name])
            with m.If(loads["settings"]):
                m.d.sync += self.leak_period.eq(word.data)
