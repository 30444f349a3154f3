"""Watching every neuron of a network while a film plays on the model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from neurochip.chip import open as open_chip
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.film import BLOCK_CELLS, Film, Integers, Raster
from neurochip.golden_model.network.spikes import Spikes
from neurochip.kinds.network.chip import NetworkChip

NEVER = -1
_SAMPLES = 500
_SAMPLE_CELLS = 1 << 23
_EXACT_SPIKES = 100_000


@dataclass(frozen=True)
class Recording:
    """A run in bounded memory. Columns are neurons."""

    trained_at: Integers
    """The tick at which each image formed: 0 if it was there from the start, or `NEVER`."""
    sample_ticks: Integers
    counts: NDArray[np.uint16]
    """N at each of `sample_ticks`."""
    spikes: NDArray[np.uint32]
    """How many from each of `sample_ticks` to the next."""
    events: tuple[Integers, Integers] | None
    """The tick and the neuron of every spike, unless there are very many."""


@dataclass(frozen=True)
class NeuronTrace:
    """One neuron tick by tick, from `start` on."""

    start: int
    lead: int
    """How many ticks before `start` the rows of `sources` begin."""
    sources: dict[str, Raster]
    hit: NDArray[np.bool_]
    count: Integers
    output: NDArray[np.bool_]


class Probe:
    """A copy of a network in which every neuron is an output, and no gate can hide a spike."""

    def __init__(self, spec: Spec, state: State | None, learn: bool) -> None:
        self.network, self._learn = spec.table(NetworkSpec), learn
        neurons = self.network.neurons
        self._hidden = [i for i, n in enumerate(neurons) if n.gate or n.output != "spike"]
        self._fired = np.arange(len(neurons))  # The column that shows each neuron's c.
        self._fired[self._hidden] = len(neurons) + np.arange(len(self._hidden))
        mark = "#"
        while any(name.startswith(mark) for name in self.network.sources):
            mark += "#"
        twins = [
            neurons[i].replace(name=f"{mark}{i}", gate=None, output="spike") for i in self._hidden
        ]
        watched = self.network.replace(neurons=[*neurons, *twins], outputs=None)
        self._chip: NetworkChip = open_chip(Spec(name=spec.name, network=watched))
        self._first_state = self._chip.engine.state()
        for name, values in (state["network"] if state else {}).items():
            twin_values = values[self._hidden if name in ("counts", "recovering") else []]
            self._first_state["network"][name] = np.r_[values, twin_values]

    def record(self, film: Film, ticks: int) -> Recording:
        size = len(self.network.neurons)
        samples = max(1, min(ticks, _SAMPLES, _SAMPLE_CELLS // size))
        edges = np.array([ticks * index // samples for index in range(samples + 1)])
        counts, spikes = (
            np.zeros((samples + 1, size), np.uint16),
            np.zeros((samples, size), np.uint32),
        )
        self._chip.engine.restore(self._first_state)
        counts[0], trained_at = self._counts(), np.where(self._chip.trained[:size], 0, NEVER)
        events, total = [np.zeros((2, 0), np.int64)], 0
        for sample in tqdm(range(samples), disable=None, leave=False, delay=1):
            for start, block in self._play(film, edges[sample], edges[sample + 1]):
                totals = block.totals()
                spikes[sample] += totals[:size].astype(np.uint32)
                total += int(totals[:size].sum())
                # An ungated neuron first fires in the very tick in which it trains.
                if len(new := np.flatnonzero((trained_at == NEVER) & (totals[self._fired] > 0))):
                    trained_at[new] = start + 1 + block[:, self._fired[new]].argmax(axis=0)
                if total <= _EXACT_SPIKES:
                    rows, columns = block.events()
                    events.append(np.stack([start + 1 + rows, columns])[:, columns < size])
            counts[sample + 1] = self._counts()
        when, who = np.concatenate(events, axis=1)
        exact = (when, who) if total <= _EXACT_SPIKES else None
        return Recording(trained_at, edges, counts, spikes, exact)

    def trace(self, film: Film, index: int, start: int, stop: int) -> NeuronTrace:
        """Play the film again as far as `stop`, the last part a tick at a time."""
        neuron = self.network.neurons[index]
        lead = min(start, reach(neuron) + 1)
        self._chip.engine.restore(self._first_state)
        for _ in self._play(film, 0, start - lead):
            pass
        names = [*(s.source for s in neuron.synapses), *filter(None, [neuron.gate]), neuron.name]
        first_output = len(self.network.inputs)
        sources = np.array([self.network.source_index[name] for name in names])
        columns = np.r_[np.maximum(sources - first_output, 0), self._fired[index]]
        pulses = film.window(start - lead, stop)
        outputs, counts = np.zeros((len(pulses) + 1, len(columns)), np.uint8), []
        for row in range(len(pulses)):
            counts.append(self._counts()[index] if row >= lead - 1 else 0)
            outputs[row + 1] = self._chip.run(pulses[row : row + 1], learn=self._learn)[0, columns]
        rises = np.diff(counts, prepend=counts[0]) > 0
        shown = {
            name: pulses[:, source] if source < first_output else outputs[:-1, column]
            for column, (name, source) in enumerate(zip(names, sources, strict=True))
        }
        hit = (rises | (outputs[:-1, -1] > 0))[lead:]
        return NeuronTrace(
            start, lead, shown, hit, np.array(counts[lead:]), shown[neuron.name][lead:] > 0
        )

    def _counts(self) -> NDArray[np.int32]:
        return self._chip.counts[: len(self.network.neurons)]

    def _play(self, film: Film, start: int, stop: int) -> Iterator[tuple[int, Spikes]]:
        rows = max(64, BLOCK_CELLS // len(self.network.sources))
        for first in range(start, stop, rows):
            pulses = film.window(first, min(first + rows, stop))
            yield first, self._chip.run(pulses, learn=self._learn)


def reach(neuron: Neuron) -> int:
    """How many ticks before a spike its earliest cause can lie."""
    return max(synapse.delay + synapse.stretch for synapse in neuron.synapses)
