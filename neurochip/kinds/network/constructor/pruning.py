"""Pruning: the network without the neurons that never trained.

The neurons that remain spike exactly as before, for as long as no dropped neuron would have
trained. A synapse from a dropped neuron goes too, and an inverted one lowers `need` by 1. An
untrained neuron stays only if it is a gate, or if `need` would fall out of range without it.
"""

from collections.abc import Container

import numpy as np

from neurochip.chip import open as open_chip
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.errors import CheckFailed
from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.kinds.network.chip import NetworkChip


def prune(chip: NetworkChip) -> NetworkChip:
    """A chip on the model with the trained neurons of `chip`, and their state.

    They spike as they would have, for as long as no dropped neuron would have trained.
    """
    network = chip.network
    untrained = {n.name for n, done in zip(network.neurons, chip.trained, strict=True) if not done}
    dropped = _droppable(network, untrained)
    neurons = [_rewired(n, dropped) for n in network.neurons if n.name not in dropped]
    outputs = network.outputs and tuple(name for name in network.outputs if name not in dropped)
    if untrained.issuperset(network.output_names):
        raise CheckFailed("no output has trained, so pruning would leave nothing")
    smaller = network.replace(neurons=neurons, outputs=outputs)
    pruned: NetworkChip = open_chip(chip.spec.replace(network=smaller))
    state = chip.engine.state()
    pruned.engine.restore(state | {"network": _carried_over(state["network"], network, smaller)})
    return pruned


def _droppable(network: NetworkSpec, untrained: set[str]) -> set[str]:
    """The untrained neurons, but for those that a kept neuron cannot be written without."""
    by_name = {neuron.name: neuron for neuron in network.neurons}
    dropped = set(untrained)
    waiting = [neuron for neuron in network.neurons if neuron.name not in dropped]
    while waiting:
        neuron = waiting.pop()
        needed = {neuron.gate or ""}
        # Judged against all the untrained, so that keeping one later cannot change the verdict.
        left, need = _without(neuron, untrained)
        if not 1 <= need[-1] <= need[0] <= left:
            needed |= {synapse.source for synapse in neuron.synapses}
        waiting += [by_name[name] for name in needed & dropped]
        dropped -= needed
    return dropped


def _without(neuron: Neuron, silent: Container[str]) -> tuple[int, tuple[int, ...]]:
    """The synapses left, and `need`: an inverted synapse from a silent source is always active."""
    lost = [synapse.invert for synapse in neuron.synapses if synapse.source in silent]
    return len(neuron.synapses) - len(lost), tuple(need - sum(lost) for need in neuron.need)


def _rewired(neuron: Neuron, dropped: set[str]) -> Neuron:
    synapses = tuple(synapse for synapse in neuron.synapses if synapse.source not in dropped)
    if len(synapses) == len(neuron.synapses):
        return neuron
    return neuron.replace(synapses=synapses, need=_without(neuron, dropped)[1])


def _carried_over(state: StageState, old: NetworkSpec, new: NetworkSpec) -> StageState:
    sources = np.array([old.source_index[name] for name in new.sources])
    kept = sources[len(old.inputs) :] - len(old.inputs)
    shorter = [old.neurons[k].recovery - n.recovery for k, n in zip(kept, new.neurons, strict=True)]
    starts = np.cumsum([0, *old.history_depths])[sources]
    parts = zip(starts, new.history_depths, strict=True)
    return state | {
        "counts": state["counts"][kept],
        "recovering": np.maximum(state["recovering"][kept] - shorter, 0).astype(np.int32),
        "history": np.concatenate([state["history"][at : at + depth] for at, depth in parts]),
    }
