"""The neuron's equations as the docs print them, one tick and one synapse at a time."""

import numpy as np


def transcribe(network, x, learn=None):
    """Returns O[t+1] for every tick and neuron, and the final counts."""
    ticks = len(x)
    learn = np.ones(ticks, int) if learn is None else learn
    s = {name: [int(row[i]) for row in x] for i, name in enumerate(network.inputs)}
    s |= {neuron.name: [0] for neuron in network.neurons}
    b, c, N = ({neuron.name: [0] for neuron in network.neurons} for _ in range(3))

    def source(name, t):
        return s[name][t] if t >= 0 else 0

    for t in range(ticks):
        period = network.leak_period
        leaks = period and learn[t] and sum(map(int, learn[: t + 1])) % period == 0
        for neuron in network.neurons:
            name, need = neuron.name, neuron.need
            u = next((tick for tick in range(t, -1, -1) if b[name][tick]), None)
            y = []
            for synapse in neuron.synapses:
                ks = range(synapse.stretch)
                if neuron.on_fire == "clear" and u is not None:
                    ks = [k for k in ks if t - k >= u]
                a = any(source(synapse.source, t - synapse.delay - k) for k in ks) != synapse.invert
                y.append(a and not (neuron.on_fire == "mask" and c[name][t]))
            hit = sum(y) >= need[min(N[name][t], len(need) - 1)]
            count = min(N[name][t] + bool(hit and learn[t]), max(neuron.train_at, len(need) - 1))
            if leaks and not hit and 0 < count < neuron.train_at:
                count -= 1
            formed = count >= neuron.train_at
            b[name].append(hit)
            N[name].append(count)
            c[name].append(hit and formed)
            gate = source(neuron.gate, t) if neuron.gate else 1
            s[name].append(int((formed if neuron.output == "formed" else c[name][t + 1]) and gate))

    spikes = np.array([s[name][1:] for name in network.output_names], np.uint8).T
    return spikes, [N[neuron.name][-1] for neuron in network.neurons]
