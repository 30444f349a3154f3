"""The plan of a folded network."""

from dataclasses import replace

import numpy as np

from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.network.lanes import sizes_of
from neurochip.chip_spec.network.plan import NetworkPlan
from neurochip.chip_spec.network.rams import rams_of
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.network.tables import WRITE_BEHIND, config_words, tables_of
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RegisterStore, Rows, Store
from neurochip.chip_spec.words import Field, Layout, Payloads, levels

READ = 2
"""The step of the pipeline at which a slot's wiring is known, and its sources are read."""
WRITE = READ + WRITE_BEHIND
PAUSE = WRITE_BEHIND - 1
"""Idle clocks after the last input, so that the first neuron finds every input in place."""
PACKING = 5
"""The clocks that a packet is later by where the spikes of several lanes must take turns."""


class SweptPlan(NetworkPlan):
    """A slot a clock. The result of a tick is a packet of the outputs that spiked.

    A slot is an input, or as many neurons as there are `lanes`. A packet has one word a clock, so
    each spike of a slot after its first takes one more clock.
    """

    def __init__(
        self,
        stage: Stage[NetworkSpec],
        neurons: int,
        *stores: Store,
        lanes: int = 1,
        pause: int = PAUSE,
    ) -> None:
        super().__init__(stage, *stores)
        self.inputs, self.pause = len(stage.table.inputs), pause
        self.neuron_slots = -(-neurons // lanes)
        self.slots = self.inputs + self.neuron_slots
        self.result = Layout(
            address=Field(
                max(1, levels(neurons)),
                "A neuron among the outputs that spiked, counted from 0; they come in rising order",
            ),
            last=Field(1, "Ends the packet of a tick; this word holds no address"),
        )
        self.latency_cycles = self.slots + pause + WRITE + 1
        if lanes > 1:
            self.fixed_latency, self.fewest_clocks_per_tick = False, self.latency_cycles + PACKING
            self.latency_cycles += PACKING + self.neuron_slots * (lanes - 1)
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
    """Any network: every source has its place in a row of each table."""

    def __init__(self, stage: Stage[NetworkSpec]) -> None:
        self.sizes = sizes = sizes_of(stage)
        self.tables = tables = tables_of(stage.table, sizes)
        rams = rams_of(sizes)
        self.histories = [name for name in rams if name.startswith("history")]
        """Each lane has a copy."""
        self.spikes = rams.pop("spikes", None)
        """Where the spikes of several lanes wait. It holds nothing between ticks."""
        for name in "wiring", "profiles":
            rams[name] = replace(rams[name], init=tables[name], rom=stage.feeds)
        super().__init__(
            stage,
            sizes.neurons,
            *rams.values(),
            RegisterStore("settings", [sizes.leak_bits], init=tables["settings"], reset_less=True),
            RegisterStore("leak_phase", [sizes.leak_bits]),
            lanes=sizes.lanes,
            # Without feedback no row is forwarded, so the last input's must land first.
            pause=PAUSE + (not sizes.feedback),
        )
        pace = f", {sizes.lanes} a clock," if sizes.lanes > 1 else ""
        self.summary = (
            f"folded {'network' if sizes.feedback else 'layer'} of up to {sizes.neurons} "
            f"neurons{pace} on {sizes.inputs} inputs"
        )
        self.config = None if stage.feeds else sizes.config

    def circuit_key(self) -> str:
        return repr(self.sizes)

    def configuration(self) -> list[int]:
        return config_words(self.tables, self.sizes)

    def pack(self, state: StageState) -> Rows:
        sizes = self.sizes
        left = zip(self.network.neurons, state["recovering"].tolist(), strict=True)
        recovering = [sizes.recovery - n.recovery + ticks if ticks else 0 for n, ticks in left]
        history = self._rows(self.pack_history(state["history"]), sizes.history_bits)
        return self.tables | {
            **dict.fromkeys(self.histories, history[: sizes.history_slots]),
            "counts": self._rows([0] * self.inputs + state["counts"].tolist(), sizes.count_bits),
            "recovering": self._rows([0] * self.inputs + recovering, sizes.recovery_bits),
            "leak_phase": state["leak_phase"].tolist(),
        }

    def unpack(self, rows: Rows) -> StageState:
        sizes = self.sizes
        counts = self._values(rows["counts"], sizes.count_bits)[self.inputs :]
        recovering = self._values(rows["recovering"], sizes.recovery_bits)[self.inputs :]
        unused = sizes.recovery - np.array([n.recovery for n in self.network.neurons])
        return {
            "history": self.unpack_history(self._values(rows["history"], sizes.history_bits)),
            "counts": np.array(counts, np.int32),
            "recovering": np.maximum(recovering - unused, 0).astype(np.int32),
            "leak_phase": np.array(rows["leak_phase"], np.int32),
        }

    def _rows(self, values: list[int], bits: int) -> list[int]:
        """A row for each slot, from a value for each source."""
        rows = [0] * self.slots
        for source, value in enumerate(values):
            slot, lane = self.sizes.place_of(source)
            rows[slot] |= value << lane * bits
        return rows

    def _values(self, rows: list[int], bits: int) -> list[int]:
        """The inverse of `_rows`, for the sources that have a row."""
        places = map(self.sizes.place_of, range(len(self.network.sources)))
        return [(rows[at] >> lane * bits) % (1 << bits) for at, lane in places if at < len(rows)]
