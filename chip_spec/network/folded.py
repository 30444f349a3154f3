"""The plan of a folded network."""

from typing import Any

import numpy as np

from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.network.plan import NetworkPlan
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.network.tables import WRITE_BEHIND, FoldedSizes, config_words, tables_of
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows, Store
from neurochip.chip_spec.words import Field, Layout, Payloads, levels

READ = 2
"""The step of the pipeline at which a slot's wiring is known, and its sources are read."""
WRITE = READ + WRITE_BEHIND
PAUSE = WRITE_BEHIND - 1
"""Idle clocks after the last input, so that the first neuron finds every input in place."""


class SweptPlan(NetworkPlan):
    """A neuron a clock. The result of a tick is a packet of the outputs that spiked."""

    def __init__(self, stage: Stage[NetworkSpec], neurons: int, *stores: Store) -> None:
        super().__init__(stage, *stores)
        self.inputs = len(stage.table.inputs)
        self.slots = self.inputs + neurons
        self.result = Layout(
            address=Field(
                max(1, levels(neurons)),
                "A neuron among the outputs that spiked, counted from 0; they come in rising order",
            ),
            last=Field(1, "Ends the packet of a tick; this word holds no address"),
        )
        self.latency_cycles = self.slots + PAUSE + WRITE + 1
        self.clocks_per_tick = self.spacing_cycles = self.latency_cycles
        self.sweep_cycles = self.latency_cycles + 1
        self.packet_words = neurons + 1

    def decode(self, payloads: Payloads) -> Words:
        words = super().decode(payloads)
        last = words["last"].astype(bool)
        raster = np.zeros((np.count_nonzero(last), 1 << self.result["address"].bits), np.uint8)
        raster[np.cumsum(last)[~last], words["address"][~last]] = 1
        return {"spikes": raster[:, self.network.output_neurons]}

    def encode_results(self, results: Words) -> Payloads:
        addresses = np.array(self.network.output_neurons)
        order = np.argsort(addresses)
        spikes = np.asarray(results["spikes"])[:, order]
        _, columns = np.nonzero(np.pad(spikes, ((0, 0), (0, 1)), constant_values=1))
        words = {"address": np.append(addresses[order], 0)[columns], "last": columns == len(order)}
        return super().encode_results(words)


class FoldedPlan(SweptPlan):
    """Any network: every source has a row in each table."""

    def __init__(self, stage: Stage[NetworkSpec]) -> None:
        self.sizes = sizes = FoldedSizes.of(stage.table)
        self.tables = tables = tables_of(stage.table, sizes)
        profiles = tables["profiles"]
        read_ports = 1 + sizes.synapses + sizes.gates
        # Left to choose, Yosys forgets the multiplexers that flip-flops need for so many readers.
        style = "block" if sizes.slots > 16 else "auto"
        super().__init__(
            stage,
            sizes.neurons,
            self._table("wiring", sizes.wiring.size, init=tables["wiring"], rom=stage.feeds),
            self._table("history", sizes.history_bits, read_ports=read_ports, style=style),
            self._table("counts", sizes.count_bits, learned=True),
            self._table("recovering", sizes.recovery.bit_length()),
            RamStore("profiles", sizes.profile.size, len(profiles), profiles, rom=stage.feeds),
            RegisterStore("settings", [sizes.leak_bits], init=tables["settings"], reset_less=True),
            RegisterStore("leak_phase", [sizes.leak_bits]),
        )
        self.summary = f"folded network of up to {sizes.neurons} neurons on {sizes.inputs} inputs"
        self.config = None if stage.feeds else sizes.config

    def _table(self, name: str, width: int, **options: Any) -> RamStore:
        """A row for each slot. Sliced so that a block holds every row and needs no multiplexer.

        Past 8,192 slots a slice would be one bit, and the Verilog a line for every bit.
        """
        slots = self.sizes.slots
        slice_width = max(1, 16384 >> levels(slots)) if 2048 < slots <= 8192 else width
        return RamStore(name, width, slots, slice_width=slice_width, **options)

    def circuit_key(self) -> str:
        return repr(self.sizes)

    def configuration(self) -> list[int]:
        return config_words(self.tables, self.sizes)

    def pack(self, state: StageState) -> Rows:
        sizes, neurons = self.sizes, self.network.neurons
        spare = [0] * (sizes.neurons - len(neurons))
        left = zip(neurons, state["recovering"].tolist(), strict=True)
        recovering = [sizes.recovery - n.recovery + ticks if ticks else 0 for n, ticks in left]
        return self.tables | {
            "history": self.pack_history(state["history"]) + spare,
            "counts": [0] * sizes.inputs + state["counts"].tolist() + spare,
            "recovering": [0] * sizes.inputs + recovering + spare,
            "leak_phase": state["leak_phase"].tolist(),
        }

    def unpack(self, rows: Rows) -> StageState:
        own = slice(self.sizes.inputs, len(self.network.sources))
        unused = self.sizes.recovery - np.array([n.recovery for n in self.network.neurons])
        return {
            "history": self.unpack_history(rows["history"]),
            "counts": np.array(rows["counts"][own], np.int32),
            "recovering": np.maximum(rows["recovering"][own] - unused, 0).astype(np.int32),
            "leak_phase": np.array(rows["leak_phase"], np.int32),
        }
