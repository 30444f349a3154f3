"""The folded network: the logic of one neuron or a few, and everything else in RAM."""

from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data
from amaranth.lib.wiring import connect, flipped

from neurochip.chip_spec.network.folded import READ, WRITE, FoldedPlan
from neurochip.chip_spec.network.tables import TABLES
from neurochip.rtl.core import Core
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered
from neurochip.rtl.network.folded_neuron import FoldedNeuron
from neurochip.rtl.network.intake import Intake
from neurochip.rtl.network.packer import Packer
from neurochip.rtl.network.sources import SourceReader, history_row
from neurochip.rtl.network.sweep import Sweep


class FoldedCore(Core[FoldedPlan]):
    """A network that takes a neuron a clock in each lane, and gives a packet of those that spiked.

    A slot is named at stage 0, its wiring is known at 2, where its sources and its own state are
    read, those are known at 4, and its new state is written at 8. Each RAM's output goes straight
    into a register, since the RAM's own delay takes most of a clock.

    There is one history per source, updated in place, and each lane reads its own copy of them. So
    a neuron finds the sources well before it already moved on by a tick, which its `lag` allows
    for. Without feedback only the inputs have histories.

    Reset and `forget` each take a sweep. Without a state port, `config_word` loads new tables.
    """

    def __init__(self, plan: FoldedPlan) -> None:
        super().__init__(plan)
        self.wiring, self.counts, self.recovering, self.profiles, *self.histories = (
            self.add_ram(plan.ram(name))
            for name in ("wiring", "counts", "recovering", "profiles", *plan.histories)
        )
        self.leak_period = self.add_registers(plan.registers("settings"))[0]
        self.sweep = self.add("sweep", Sweep(plan))
        self.intake = self.add("intake", Intake(plan))
        suffixes = [name.removeprefix("history") for name in plan.histories]
        self.readers = [self.add(f"reader{lane}", SourceReader(plan)) for lane in suffixes]
        self.neurons = [self.add(f"neuron{lane}", FoldedNeuron(plan)) for lane in suffixes]
        self.packer = self.add("packer", Packer(plan)) if plan.spikes else None

    def build(self, m: Module) -> None:
        sizes, sweep, intake, neurons = self.plan.sizes, self.sweep, self.intake, self.neurons

        def by_lane(row: Value, shape: Any, name: str) -> Any:
            return registered(m, data.ArrayLayout(shape, sizes.lanes)(row), name)

        # Stage 0: a word starts a sweep, which names the slots.
        m.d.comb += [sweep.start.eq(self.i.valid), sweep.forget.eq(self.forget)]
        m.d.comb += [self.i.ready.eq(sweep.ready), self.idle.eq(sweep.ready)]
        m.d.comb += [intake.valid.eq(self.i.valid), intake.ready.eq(sweep.ready)]
        m.d.comb += [intake.word.eq(self.i.payload), intake.leak_period.eq(self.leak_period)]
        m.d.comb += self.wiring.read.addr.eq(sweep.slot)

        # Stages 2 to 4: read the slot's own state, and each neuron's profile and sources.
        slot = delayed(m, sweep.slot, READ, "slot_to_read")
        at_input = delayed(m, sweep.at_input, READ, "reading_input")
        m.d.comb += [ram.read.addr.eq(slot) for ram in (self.counts, self.recovering)]
        wired = by_lane(self.wiring.read.data, struct(sizes.wiring), "wired")
        counts = by_lane(self.counts.read.data, sizes.count_bits, "counts")
        recovering = by_lane(self.recovering.read.data, sizes.recovery_bits, "recovering")
        for lane, neuron in enumerate(neurons):
            self._feed(m, lane, wired[lane])
            m.d.comb += [neuron.count.eq(counts[lane]), neuron.recovering.eq(recovering[lane])]
        own = self.histories[0].read
        if sizes.feedback:
            m.d.comb += own.addr.eq(slot)
        else:
            with m.If(at_input):
                m.d.comb += own.addr.eq(slot)

        # Stage 7: the slot's new state. An input's slot takes its pulse in place of an output.
        slot = delayed(m, slot, WRITE - 1 - READ, "slot_in_turn")
        at_input = delayed(m, at_input, WRITE - 1 - READ, "at_input")
        visiting = delayed(m, sweep.visiting, WRITE - 1, "visiting", reset=True)
        first, *others = [neuron.output for neuron in neurons] if sizes.feedback else [intake.pulse]
        newest = [Mux(at_input, intake.pulse, first), *others]
        older = delayed(m, history_row(sizes)(own.data), WRITE - 2 - READ, "history")
        history = Cat(Cat(bit, older[lane][:-1]) for lane, bit in enumerate(newest))
        m.d.comb += intake.advance.eq(visiting & at_input)

        # Stage 8: write it back. A sweep that is no tick writes zeros, and only to what it erases.
        ticking = ~sweep.wiping & ~sweep.forgetting
        address = registered(m, slot, "slot_to_write")
        for rams, value, erasing, has_row in (
            (self.histories, history, sweep.wiping, at_input | sizes.feedback),
            ([self.recovering], Cat(n.next_recovering for n in neurons), sweep.wiping, 1),
            ([self.counts], Cat(n.next_count for n in neurons), sweep.forgetting, 1),
        ):
            name = rams[0].plan.name
            row = registered(m, Mux(erasing, 0, value), f"{name}_next")
            due = registered(m, visiting & has_row & (ticking | erasing), f"{name}_due", reset=True)
            for port in (ram.write for ram in rams):
                m.d.comb += [port.addr.eq(address), port.data.eq(row), port.en.eq(due)]

        # The packet: a word for each spike, and one more a clock behind the last slot.
        spikes = Cat(neuron.is_output & neuron.output & ticking for neuron in neurons)
        if packer := self.packer:
            m.d.comb += [
                packer.valid.eq(registered(m, visiting & ~at_input, "at_neurons", reset=True)),
                packer.spikes.eq(registered(m, spikes, "spikes")),
                packer.ticking.eq(ticking),
                sweep.finished.eq(packer.finished),
            ]
            connect(m, packer.o, flipped(self.o))
        else:
            at_last = delayed(m, sweep.at_last, WRITE, "at_last", reset=True)
            m.d.comb += sweep.finished.eq(at_last)
            m.d.sync += [
                self.o.valid.eq(visiting & spikes | at_last & ticking),
                self.o.payload.address.eq(Mux(at_last, 0, slot - sizes.inputs)),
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

    def _feed(self, m: Module, lane: int, wired: Any) -> None:
        """From a lane's wiring at stage 2 to what its neuron takes at 4, but for its own state."""
        history, reader, neuron = self.histories[lane], self.readers[lane], self.neurons[lane]
        profiles = self.profiles.reads[lane]
        for asking, port in zip(reader.reads, history.reads[-len(reader.reads) :], strict=True):
            connect(m, asking, port)
        for name in reader.write.signature.members:
            m.d.comb += getattr(reader.write, name).eq(getattr(history.write, name))
        m.d.comb += [
            profiles.addr.eq(wired.profile),
            reader.wiring.eq(wired),
            neuron.wiring.eq(delayed(m, wired, 2, f"wired_{lane}")),
            neuron.profile.eq(registered(m, profiles.data, f"profile_{lane}")),
            neuron.sources.eq(reader.sources),
            neuron.learning.eq(self.intake.learning),
            neuron.leaking.eq(self.intake.leaking),
        ]
