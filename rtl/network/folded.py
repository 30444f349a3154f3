"""The folded network: one neuron's logic, and everything else in block RAM."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from neurochip.chip_spec.network.folded import READ, WRITE, FoldedPlan
from neurochip.rtl.core import Core
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.storage import Ram
from neurochip.rtl.network.folded_neuron import Turn, take_turn
from neurochip.rtl.network.leak import leak_timer
from neurochip.rtl.network.stages import Staged
from neurochip.rtl.network.sweep import Sweep


class FoldedCore(Core[FoldedPlan]):
    """A neuron a clock. The result of a tick is a packet of the outputs that spiked.

    A slot is named at stage 0, its wiring is known at 2, where its sources and its own state are
    read, those are known at 4, and its new state is written at 8. Each RAM's output goes straight
    into a register, since the RAM's own delay takes most of a clock.

    There is one history per source, updated in place. So a neuron finds the sources well before
    it already moved on by a tick, which its `lag` allows for. The source that is being written
    in the very clock of the read comes from the write register instead of the RAM.

    Reset and `forget` each take a sweep. Without a state port, `config_word` loads new tables.
    """

    def __init__(self, plan: FoldedPlan) -> None:
        super().__init__(plan)
        self.shape = plan.sizes
        self.wiring, self.history, self.counts, self.recovering, self.profiles = (
            self.add_ram(plan.ram(name))
            for name in ("wiring", "history", "counts", "recovering", "profiles")
        )
        self.settings = self.add_registers(plan.registers("settings"))
        self.leak_phase = self.add_registers(plan.registers("leak_phase"))

    def build(self, m: Module) -> None:
        shape = self.shape
        m.submodules.sweep = sweep = self.sweep = Sweep(shape)
        m.d.comb += [sweep.start.eq(self.i.valid), sweep.forget.eq(self.forget)]
        m.d.comb += [self.i.ready.eq(sweep.ready), self.idle.eq(sweep.ready)]
        visiting = Staged(m, "visiting", sweep.visiting, 0, reset=True)
        at_last = Staged(m, "at_last", sweep.at_last, 0, reset=True)
        at_input = Staged(m, "at_input", sweep.at_input, 0)
        slot = Staged(m, "slot", sweep.slot, 0)
        m.d.comb += sweep.finished.eq(at_last[WRITE])
        ticking = ~sweep.wiping & ~sweep.forgetting

        pulses, learning, leaking = self._take_tick(m, visiting[WRITE - 1] & at_input[WRITE - 1])
        m.d.comb += self.wiring.read.addr.eq(slot[0])
        wiring = Staged(m, "wiring", struct(shape.wiring)(self.wiring.read.data), 1)

        def read(ram: Ram, address: Value, layout: Any = Value.cast) -> Staged:
            m.d.comb += ram.read.addr.eq(address)
            return Staged(m, ram.plan.name, layout(ram.read.data), READ + 1)

        history, count, recovering = (
            read(ram, slot[READ]) for ram in (self.history, self.counts, self.recovering)
        )
        profile = read(self.profiles, wiring[READ].profile, struct(shape.profile))
        sources = self._read_sources(m, wiring)
        turn = Turn(wiring, profile, count, recovering, sources, learning, leaking)
        outcome = take_turn(m, shape, turn)

        last = WRITE - 1
        newest = Mux(at_input[last], pulses[0], outcome.output)
        for ram, value, erasing in (
            (self.history, Cat(newest, history[last]), sweep.wiping),
            (self.recovering, outcome.recovering, sweep.wiping),
            (self.counts, outcome.count, sweep.forgetting),
        ):
            written = Signal(ram.plan.width, name=f"{ram.plan.name}_next", reset_less=True)
            m.d.sync += written.eq(Mux(erasing, 0, value))
            m.d.sync += ram.write.en.eq(visiting[last] & (ticking | erasing))
            m.d.comb += [ram.write.addr.eq(slot[WRITE]), ram.write.data.eq(written)]

        spiked = visiting[last] & wiring[last].is_output & outcome.output
        m.d.sync += [
            self.o.valid.eq((spiked | at_last[WRITE]) & ticking),
            self.o.payload.address.eq(Mux(at_last[WRITE], 0, slot[last] - shape.inputs)),
            self.o.payload.last.eq(at_last[WRITE]),
        ]
        if self.plan.config:
            self._configure(m)

    def _take_tick(self, m: Module, shifting: Value) -> tuple[Value, Value, Value]:
        """The pulses, which shift past bit 0 an input at a time, and the tick's two flags."""
        pulses = Signal(self.shape.inputs, reset_less=True)
        learning = Signal(reset_less=True)
        with m.If(self.i.ready):
            m.d.sync += [pulses.eq(self.i.payload.pulses), learning.eq(self.i.payload.learn)]
        with m.Elif(shifting):
            m.d.sync += pulses.eq(pulses >> 1)
        if not self.shape.leak_bits:
            return pulses, learning, Const(0)

        period, leaking = self.settings[0], Signal(name="leaking")
        started = Staged(m, "started", self.i.ready & self.i.valid, 0, reset=True)[1]
        last_phase = Staged(m, "last_phase", (period - 1)[: len(period)], 0)[1]
        due = leak_timer(m, self.leak_phase[0], last_phase, started & learning & period.any())
        with m.If(started):
            m.d.sync += leaking.eq(due)
        return pulses, learning, leaking

    def _read_sources(self, m: Module, wiring: Staged) -> list[Value]:
        """The history behind each synapse, and last the gate's, two stages after the read."""
        ram, known = self.history, READ + 2
        written = Staged(m, "written", ram.write.data, READ)
        lanes = [*wiring[READ].synapses, *wiring[READ].gates]
        sources = []
        for index, (lane, port) in enumerate(zip(lanes, ram.reads[1:], strict=True)):
            m.d.comb += port.addr.eq(lane.source)
            collided = Staged(
                m, f"collided_{index}", ram.write.en & (ram.write.addr == lane.source), READ
            )
            stored = Staged(m, f"source_{index}", port.data, READ + 1)
            sources.append(Mux(collided[known], written[known], stored[known]))
        return sources

    def _configure(self, m: Module) -> None:
        word = self.config_word
        for table, ram in enumerate((self.wiring, self.profiles)):
            m.d.comb += [ram.write.addr.eq(word.row), ram.write.data.eq(word.data)]
            m.d.comb += ram.write.en.eq(self.config_write & (word.table == table))
        if self.shape.leak_bits:
            with m.If(self.config_write & (word.table == 2)):
                m.d.sync += self.settings[0].eq(word.data)
