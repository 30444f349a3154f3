"""The network's state and wiring as arrays, around the kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.limits import check_limits
from neurochip.golden_model.network import fast
from neurochip.golden_model.network.lanes import lay_out
from neurochip.golden_model.network.spikes import Spikes
from neurochip.golden_model.network.streams import NEURON, SYNAPSE

_BLOCK_WORDS = 128
_STREAM_WORDS = 1 << 20  # A large network takes shorter blocks.


class NetworkModel:
    """A `Model` whose words are `pulses` and `learn` in, and `spikes` out.

    State: `counts` (N) and `recovering` (ticks of recovery left) for each neuron, `leak_phase`,
    and `history`: each source's last `history_depths` values, newest first, source after source.
    """

    def __init__(self, stage: Stage[NetworkSpec]) -> None:
        self.network = network = stage.table
        self._wiring = _wire(network)
        neurons, synapses, *_, others, _ = self._wiring
        self._lanes = (
            lay_out(neurons, synapses, others, len(network.inputs)) if len(others) else None
        )
        self._depths = np.array(network.history_depths)
        self._past = self._depths.max() // 64 + 1
        block = min(max(_STREAM_WORDS // len(network.sources), 8), _BLOCK_WORDS)
        self._streams = np.zeros((len(network.sources), self._past + block), np.uint64)
        self.counts = np.zeros(len(network.neurons), np.int32)
        self._recovering = np.zeros_like(self.counts)
        self._leak_phase = np.zeros(1, np.int32)
        self._scratch = fast.scratch(len(network.inputs), len(network.neurons), block)

    def process(self, words: Words) -> Words:
        pulses = np.ascontiguousarray(words["pulses"], np.uint8)
        learn = np.ascontiguousarray(words["learn"], np.uint8)
        if pulses.shape != (len(learn), len(self.network.inputs)):
            raise InputError(f"pulses must be (ticks, {len(self.network.inputs)})")
        spikes = np.empty((-(-len(pulses) // 64), len(self.network.output_names)), np.uint64)
        state = self._streams, self.counts, self._recovering, self._leak_phase
        fast.run(pulses, learn, self._wiring, self._lanes, state, self._scratch, spikes)
        return {"spikes": Spikes(spikes, len(pulses))}

    def reset(self) -> None:
        for running in self._streams, self._recovering, self._leak_phase:
            running[:] = 0

    def forget(self) -> None:
        self.counts[:] = 0

    def state(self) -> StageState:
        place, bit = self._history_bits()
        return {
            "counts": self.counts.copy(),
            "recovering": self._recovering.copy(),
            "leak_phase": self._leak_phase.copy(),
            "history": (self._streams[place] >> bit).astype(np.uint8) & 1,
        }

    def restore(self, state: StageState) -> None:
        neurons = self._wiring[0]
        limits = {
            "counts": (0, neurons["count_max"]),
            "recovering": (0, neurons["recovery"]),
            "leak_phase": (0, max(self.network.leak_period - 1, 0)),
            "history": (0, 1),
        }
        check_limits(state, limits)
        self.reset()
        self.counts[:] = state["counts"]
        self._recovering[:] = state["recovering"]
        self._leak_phase[:] = state["leak_phase"]
        place, bit = self._history_bits()
        np.bitwise_or.at(self._streams, place, state["history"].astype(np.uint64) << bit)

    def _history_bits(self) -> tuple[tuple[NDArray[Any], NDArray[Any]], NDArray[Any]]:
        """Where each entry of `history` lies in the streams: (source, word) and bit."""
        source = np.repeat(np.arange(len(self._depths)), self._depths)
        age = np.arange(len(source)) - (np.cumsum(self._depths) - self._depths)[source]
        return (source, self._past - 1 - age // 64), (63 - age % 64).astype(np.uint64)


def _wire(network: NetworkSpec) -> tuple[Any, ...]:
    """The kernel's tables."""
    index, inputs = network.source_index, len(network.inputs)
    neurons: list[tuple[int, ...]] = []
    synapses: list[tuple[int, ...]] = []
    needs: list[int] = []
    tables: dict[tuple[int, ...], tuple[int, int]] = {}
    ahead = set(network.inputs) | {None}
    for neuron in network.neurons:
        if neuron.gate in ahead and all(synapse.source in ahead for synapse in neuron.synapses):
            ahead.add(neuron.name)
        first = len(synapses)
        for synapse in neuron.synapses:
            source = index[synapse.source]
            # A neuron's stream holds O[t+1] at t, so reading O[t] takes one tick more.
            lag = synapse.delay + (source >= inputs)
            synapses.append((source, lag, synapse.stretch, synapse.invert))
        if neuron.need not in tables:
            tables[neuron.need] = len(needs), len(needs) + len(neuron.need) - 1
            needs += neuron.need
        gate = -1 if neuron.gate is None else index[neuron.gate]
        neurons.append((
            first, len(synapses), len(neuron.synapses).bit_length(),
            sum(synapse.stretch for synapse in neuron.synapses), *tables[neuron.need], 0, 0,
            neuron.train_at, neuron.count_max, neuron.recovery, gate, gate >= inputs,
            neuron.on_fire == "clear", neuron.output == "formed",
        ))  # fmt: skip
    neuron_table, synapse_table = np.array(neurons, NEURON), np.array(synapses, SYNAPSE)
    readers = _list_readers(neuron_table, synapse_table, inputs)
    outputs = np.array(network.output_neurons, np.uint32) + np.uint32(inputs)
    need_table = np.array(needs, np.int32)
    is_ahead = np.array([neuron.name in ahead for neuron in network.neurons])
    turns = (np.flatnonzero(chosen).astype(np.uint32) for chosen in (is_ahead, ~is_ahead))
    return neuron_table, synapse_table, need_table, readers, outputs, *turns, network.leak_period


def _list_readers(neurons: NDArray[Any], synapses: NDArray[Any], inputs: int) -> NDArray[Any]:
    """The neurons that read each neuron, one list after another; notes each list's bounds."""
    everyone = np.arange(len(neurons))
    owners = np.repeat(everyone, neurons["end_synapse"] - neurons["first_synapse"])
    readers = np.concatenate([owners, everyone])
    sources = np.concatenate([synapses["source"], neurons["gate"]])
    order = np.argsort(sources)
    bounds = np.searchsorted(sources[order], np.arange(inputs, inputs + len(neurons) + 1))
    neurons["first_reader"], neurons["end_reader"] = bounds[:-1], bounds[1:]
    return readers[order].astype(np.uint32)
