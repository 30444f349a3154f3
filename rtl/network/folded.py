"""The folded network: one neuron's logic, and everything else in block RAM."""

from typing import Any

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In
from amaranth.utils import ceil_log2

from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.network.tables import WRITE_BEHIND, Shape, config_words, tables_of
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import Payloads, from_payloads, to_payloads
from neurochip.rtl.core import Core
from neurochip.rtl.lib.storage import Ram, Rows
from neurochip.rtl.network import shared
from neurochip.rtl.network.folded_neuron import Turn, take_turn
from neurochip.rtl.network.stages import Staged
from neurochip.rtl.network.sweep import PAUSE, Sweep

_READ = 2
_WRITE = _READ + WRITE_BEHIND
_NOTES = {
    "address": "A neuron among the outputs that spiked, counted from 0; they come in rising order",
    "last": "Ends the packet of a tick; this word holds no address",
    "config_word": "One row of the wiring, the profiles or the settings",
    "config_write": "Store config_word; only while idle",
}


class FoldedCore(Core):
    """A neuron a clock. The result of a tick is a packet of the outputs that spiked.

    A slot is named at stage 0, its wiring is known at 2, where its sources and its own state are
    read, those are known at 4, and its new state is written at 8. Each RAM's output goes straight
    into a register, since the RAM's own delay takes most of a clock.

    There is one history per source, updated in place. So a neuron finds the sources well before
    it already moved on by a tick, which its `lag` allows for. The source that is being written
    in the very clock of the read comes from the write register instead of the RAM.

    Reset and `forget` each take a sweep. Without a state port, `config_word` loads new tables.
    """

    config_write: Signal

    def __init__(self, spec: Spec, *, state: State | None = None, access: bool = False) -> None:
        assert spec.network is not None
        self.network = network = spec.network
        self.shape = shape = Shape.of(network)
        self.tables = tables_of(network, shape)
        spike = data.StructLayout({"address": max(1, ceil_log2(shape.neurons)), "last": 1})
        ports = None if access else {"config_word": In(shape.config), "config_write": In(1)}
        layouts = shared.tick_layout(network), spike
        super().__init__(spec, *layouts, state=state, access=access, ports=ports)
        self.summary = f"folded network of up to {shape.neurons} neurons on {shape.inputs} inputs"
        self.notes = shared.NOTES | _NOTES
        self.columns = {"pulses": network.inputs, "spikes": network.output_names}
        self.latency_cycles = self.clocks_per_tick = shape.slots + PAUSE + _WRITE + 1
        self.sweep_cycles = self.latency_cycles + 1
        self.packet_words = shape.neurons + 1

        lanes = shape.synapses + shape.gates
        rom = spec.controller is not None  # A controller never rewires it.
        self.wiring = self._table("wiring", shape.wiring.size, init=self.tables["wiring"], rom=rom)
        # Left to choose, Yosys forgets the multiplexers that flip-flops need for so many readers.
        style = "block" if shape.slots > 16 else "auto"
        self.history = self._table("history", shape.history_bits, read_ports=1 + lanes, style=style)
        self.counts = self._table("counts", shape.count_bits, learned=True)
        self.recovering = self._table("recovering", shape.recovery.bit_length())
        profiles = self.tables["profiles"]
        self.profiles = self.ram(
            "profiles", shape.profile.size, len(profiles), init=profiles, rom=rom
        )
        period = self.tables["settings"]
        self.settings = self.registers("settings", [shape.leak_bits], init=period, reset_less=True)
        self.leak_phase = self.registers("leak_phase", [shape.leak_bits])

    def _table(self, name: str, width: int, **options: Any) -> Ram:
        """A row for each slot. Sliced so that a block holds every row and needs no multiplexer.

        Past 8,192 slots a slice would be one bit, and the Verilog a line for every bit.
        """
        slots = self.shape.slots
        slice_width = max(1, 16384 >> ceil_log2(slots)) if 2048 < slots <= 8192 else width
        return self.ram(name, width, slots, slice_width=slice_width, **options)

    def build(self, m: Module) -> None:
        shape = self.shape
        m.submodules.sweep = sweep = self.sweep = Sweep(shape)
        m.d.comb += [sweep.start.eq(self.i.valid), sweep.forget.eq(self.forget)]
        m.d.comb += [self.i.ready.eq(sweep.ready), self.idle.eq(sweep.ready)]
        visiting = Staged(m, "visiting", sweep.visiting, 0, reset=True)
        at_last = Staged(m, "at_last", sweep.at_last, 0, reset=True)
        at_input = Staged(m, "at_input", sweep.at_input, 0)
        slot = Staged(m, "slot", sweep.slot, 0)
        m.d.comb += sweep.finished.eq(at_last[_WRITE])
        ticking = ~sweep.wiping & ~sweep.forgetting

        pulses, learning, leaking = self._take_tick(m, visiting[_WRITE - 1] & at_input[_WRITE - 1])
        m.d.comb += self.wiring.r_addr.eq(slot[0])
        wiring = Staged(m, "wiring", shape.wiring(self.wiring.r_data), 1)

        def read(ram: Ram, address: Value, layout: Any = Value.cast) -> Staged:
            m.d.comb += ram.r_addr.eq(address)
            return Staged(m, ram.name, layout(ram.r_data), _READ + 1)

        history, count, recovering = (
            read(ram, slot[_READ]) for ram in (self.history, self.counts, self.recovering)
        )
        profile = read(self.profiles, wiring[_READ].profile, shape.profile)
        sources = self._read_sources(m, wiring)
        turn = Turn(wiring, profile, count, recovering, sources, learning, leaking)
        outcome = take_turn(m, shape, turn)

        last = _WRITE - 1
        newest = Mux(at_input[last], pulses[0], outcome.output)
        for ram, value, erasing in (
            (self.history, Cat(newest, history[last]), sweep.wiping),
            (self.recovering, outcome.recovering, sweep.wiping),
            (self.counts, outcome.count, sweep.forgetting),
        ):
            written = Signal(ram.width, name=f"{ram.name}_next", reset_less=True)
            m.d.sync += written.eq(Mux(erasing, 0, value))
            m.d.sync += ram.w_en.eq(visiting[last] & (ticking | erasing))
            m.d.comb += [ram.w_addr.eq(slot[_WRITE]), ram.w_data.eq(written)]

        spiked = visiting[last] & wiring[last].is_output & outcome.output
        m.d.sync += [
            self.o.valid.eq((spiked | at_last[_WRITE]) & ticking),
            self.o.payload.address.eq(Mux(at_last[_WRITE], 0, slot[last] - shape.inputs)),
            self.o.payload.last.eq(at_last[_WRITE]),
        ]
        if not self.access:
            self._configure(m)
        for registers in self.settings, self.leak_phase:
            registers.serve(m)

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
        due = shared.leak_timer(
            m, self.leak_phase[0], last_phase, started & learning & period.any()
        )
        with m.If(started):
            m.d.sync += leaking.eq(due)
        return pulses, learning, leaking

    def _read_sources(self, m: Module, wiring: Staged) -> list[Value]:
        """The history behind each synapse, and last the gate's, two stages after the read."""
        ram, known = self.history, _READ + 2
        written = Staged(m, "written", ram.w_data, _READ)
        lanes = [*wiring[_READ].synapses, *wiring[_READ].gates]
        sources = []
        for index, (lane, port) in enumerate(zip(lanes, ram.reads[1:], strict=True)):
            m.d.comb += port.addr.eq(lane.source)
            collided = Staged(m, f"collided_{index}", ram.w_en & (ram.w_addr == lane.source), _READ)
            stored = Staged(m, f"source_{index}", port.data, _READ + 1)
            sources.append(Mux(collided[known], written[known], stored[known]))
        return sources

    def _configure(self, m: Module) -> None:
        word = self.config_word
        for table, ram in enumerate((self.wiring, self.profiles)):
            m.d.comb += [ram.w_addr.eq(word.row), ram.w_data.eq(word.data)]
            m.d.comb += ram.w_en.eq(self.config_write & (word.table == table))
        if self.shape.leak_bits:
            with m.If(self.config_write & (word.table == 2)):
                m.d.sync += self.settings[0].eq(word.data)

    def configuration(self) -> list[int]:
        return [] if self.access else config_words(self.tables, self.shape)

    def pack(self, state: State) -> Rows:
        shape, neurons = self.shape, self.network.neurons
        spare = [0] * (shape.neurons - len(neurons))
        left = zip(neurons, state["recovering"].tolist(), strict=True)
        recovering = [shape.recovery - n.recovery + ticks if ticks else 0 for n, ticks in left]
        return self.tables | {
            "history": shared.pack_history(self.network, state["history"]) + spare,
            "counts": [0] * shape.inputs + state["counts"].tolist() + spare,
            "recovering": [0] * shape.inputs + recovering + spare,
            "leak_phase": state["leak_phase"].tolist(),
        }

    def unpack(self, rows: Rows) -> State:
        own = slice(self.shape.inputs, len(self.network.sources))
        unused = self.shape.recovery - np.array([n.recovery for n in self.network.neurons])
        return {
            "history": shared.unpack_history(self.network, rows["history"]),
            "counts": np.array(rows["counts"][own], np.int32),
            "recovering": np.maximum(rows["recovering"][own] - unused, 0).astype(np.int32),
            "leak_phase": np.array(rows["leak_phase"], np.int32),
        }

    def decode(self, payloads: Payloads) -> Words:
        words = from_payloads(self.o_layout, payloads)
        last = words["last"].astype(bool)
        raster = np.zeros((np.count_nonzero(last), 1 << self.o_layout["address"].width), np.uint8)
        raster[np.cumsum(last)[~last], words["address"][~last]] = 1
        return {"spikes": raster[:, self.network.output_neurons]}

    def encode_results(self, results: Words) -> Payloads:
        addresses = np.array(self.network.output_neurons)
        order = np.argsort(addresses)
        spikes = np.asarray(results["spikes"])[:, order]
        _, columns = np.nonzero(np.pad(spikes, ((0, 0), (0, 1)), constant_values=1))
        words = {"address": np.append(addresses[order], 0)[columns], "last": columns == len(order)}
        return to_payloads(self.o_layout, words)
