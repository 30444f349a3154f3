"""The plan of a folded network that is one innate layer between two stages.

Its neurons have no state, and nothing reads them, so only the inputs need rows of history. That
and wiring which repeats are what let a thousand neurons into a few blocks of RAM.
"""

import numpy as np

from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.network.folded import SweptPlan
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.network.tables import check_ram_bits
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RamStyle, Rows
from neurochip.chip_spec.words import Layout, levels

LOGIC_ROWS = 128
"""A table of up to this many rows is logic, and takes no RAM."""


def is_layer(stage: Stage[NetworkSpec]) -> bool:
    """Whether each neuron just fires when all of its windows, a tick of an input each, are on."""
    network, inputs = stage.table, set(stage.sources)
    if not (stage.feed and stage.feeds) or network.capacity or network.leak_period:
        return False
    if network.lanes not in (None, 1):
        return False
    return len(network.output_names) == len(network.neurons) and all(
        (n.need, n.train_at, n.on_fire, n.gate, n.output)
        == ((len(n.synapses),), 0, "clear", None, "spike")
        and all(s.stretch == 1 and s.source in inputs for s in n.synapses)
        for n in network.neurons
    )


class LayerPlan(SweptPlan):
    """Each *place* among a neuron's synapses has a table of its own.

    A table holds one period of its place, and is read round and round.
    """

    blocks = "Histories", "Wiring", "Windows", "Coincidences"

    def __init__(self, stage: Stage[NetworkSpec]) -> None:
        network = stage.table
        inputs, self.neurons = len(network.inputs), len(network.neurons)
        self.synapses = max(len(neuron.synapses) for neuron in network.neurons)
        depth = max(network.history_depths)
        self.synapse = Layout(source=max(1, levels(inputs)), delay=levels(depth), invert=1)
        self.tables: Rows = {}
        for place in range(self.synapses):
            # A neuron with fewer synapses has some of them twice, which changes nothing.
            synapses = (n.synapses[place % len(n.synapses)] for n in network.neurons)
            self.tables[f"place_{place}"] = _one_period(
                [
                    self.synapse.pack(
                        source=network.source_index[s.source], delay=s.delay, invert=s.invert
                    )
                    for s in synapses
                ]
            )
        self.stored = {name: rows for name, rows in self.tables.items() if len(rows) > LOGIC_ROWS}
        tables = [
            RamStore(name, self.synapse.size, len(rows), rows, rom=True)
            for name, rows in self.stored.items()
        ]
        # Left to choose, Yosys forgets the multiplexers that flip-flops need for so many readers.
        style: RamStyle = "block" if inputs > 16 else "auto"
        history = RamStore("history", depth, inputs, read_ports=self.synapses, style=style)
        check_ram_bits(history.bits * self.synapses + sum(table.bits for table in tables))
        super().__init__(stage, self.neurons, history, *tables)
        self.summary = f"folded layer of {self.neurons} neurons on {self.inputs} inputs"

    def pack(self, state: StageState) -> Rows:
        return self.stored | {"history": self.pack_history(state["history"])[: self.inputs]}

    def unpack(self, rows: Rows) -> StageState:
        return {
            "history": self.unpack_history(rows["history"]),
            "counts": np.zeros(self.neurons, np.int32),
            "recovering": np.zeros(self.neurons, np.int32),
            "leak_phase": np.zeros(1, np.int32),
        }


def _one_period(rows: list[int]) -> list[int]:
    """The shortest start of `rows` that gives them all when repeated."""
    border = [0] * len(rows)  # For each start of `rows`, the longest that it also ends with.
    for end in range(1, len(rows)):
        length = border[end - 1]
        while length and rows[end] != rows[length]:
            length = border[length - 1]
        border[end] = length + (rows[end] == rows[length])
    return rows[: len(rows) - border[-1]]
