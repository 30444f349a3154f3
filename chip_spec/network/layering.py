"""The order in which a pulse passes through a network."""

import heapq
from collections import defaultdict

from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec


def layers(network: NetworkSpec) -> dict[str, int]:
    """Each source's layer, in the order reached: 0 for an input, else one past all that it reads.

    Where loops leave no neuron ready, the first that a pulse has reached goes next.
    """
    readers, unmet = defaultdict(list), dict.fromkeys(network.sources, 0)
    for neuron in network.neurons:
        for source in {source for source, _ in _steps(neuron)} - {neuron.name}:
            readers[source].append(neuron.name)
            unmet[neuron.name] += 1
    depth = dict.fromkeys(network.sources, 1) | dict.fromkeys(network.inputs, 0)
    ready, reached, unreached = 0, 1, 2
    queue = [(unreached if depth[name] else ready, i) for i, name in enumerate(network.sources)]
    layer: dict[str, int] = {}
    while len(layer) < len(depth):
        if (source := network.sources[heapq.heappop(queue)[1]]) not in layer:
            layer[source] = depth[source]
            for reader in readers[source]:
                depth[reader], unmet[reader] = (
                    max(depth[reader], layer[source] + 1),
                    unmet[reader] - 1,
                )
                rank = reached if unmet[reader] else ready
                heapq.heappush(queue, (rank, network.source_index[reader]))
    return layer


def settling_ticks(network: NetworkSpec) -> int:
    """The longest way through the windows from an input. A loop is gone round at least once."""
    neurons = {neuron.name: neuron for neuron in network.neurons}
    if all(source not in neurons for n in network.neurons for source, _ in _steps(n)):
        return max(network.history_depths)
    order = [neurons[name] for name in layers(network) if name in neurons]
    latest = dict.fromkeys(network.sources, 0)
    for neuron in order * 2:  # The second time takes in the sources that come later.
        latest[neuron.name] = max(latest[source] + ticks for source, ticks in _steps(neuron))
    return max(latest.values())


def _steps(neuron: Neuron) -> list[tuple[str, int]]:
    """Each source, and the most ticks from its pulse to the spike."""
    steps = [(synapse.source, synapse.delay + synapse.stretch) for synapse in neuron.synapses]
    return [*steps, (neuron.gate, 1)] if neuron.gate else steps
