"""The neuron's equations as docs/models/neuron.md prints them, a tick and a synapse at a time.

This is the definition of a network. The fast model is tested against it.
"""

from itertools import islice

import numpy as np

from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.network.neuron import Neuron, Synapse
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.stage import Stage


class NetworkReference:
    """A `Model` whose words are `pulses` and `learn` in, and `spikes` out. During tick t:

    history[s][k]  is source s at tick t - k, as far back as some neuron reads it
    counts[n]      is N[t] of neuron n
    recovering[n]  is c[t] under "mask"; under "clear", the ticks for which the latest hit
                   still shortens some window
    leak_phase     is the number of ticks that have learned since the last leak
    """

    def __init__(self, stage: Stage[NetworkSpec]) -> None:
        self.network = stage.table
        self.leak_phase = 0
        self.reset()
        self.forget()

    def tick(self, pulses: list[int], learn: bool) -> list[int]:
        """Take the inputs at t, and return O[t+1] of the network's outputs."""
        network = self.network
        self._shift(dict(zip(network.inputs, pulses, strict=True)))

        leak = False
        if learn and network.leak_period:
            self.leak_phase = (self.leak_phase + 1) % network.leak_period
            leak = self.leak_phase == 0

        # Every neuron reads tick t, so no output enters a history until all are known.
        outputs = {neuron.name: self._step(neuron, learn, leak) for neuron in network.neurons}
        self._shift(outputs)
        return [outputs[name] for name in network.output_names]

    def _step(self, neuron: Neuron, learn: bool, leak: bool) -> int:
        """Advance one neuron, and return its O[t+1]."""
        count, recovering = self.counts[neuron.name], self.recovering[neuron.name]
        clears = neuron.on_fire == "clear"

        # window: a_i[t]. After a clearing at u, only the k with t - k >= u count.
        age = neuron.recovery - recovering if clears else None  # t - u, while it matters
        windows = [self._window(synapse, age) for synapse in neuron.synapses]

        # mask: y_i[t] = a_i[t] and not c[t]
        active = windows if clears else [window and not recovering for window in windows]

        # hit: b[t+1] = sum of y_i[t] >= need[min(N[t], len(need)-1)]
        hit = sum(active) >= neuron.need[min(count, len(neuron.need) - 1)]

        # count: N[t+1] = min(N[t] + b[t+1], max(train_at, len(need)-1))
        if hit and learn:
            count = min(count + 1, max(neuron.train_at, len(neuron.need) - 1))
        elif leak and 0 < count < neuron.train_at:
            count -= 1
        self.counts[neuron.name] = count

        # trained: l[t+1] = N[t+1] >= train_at
        trained = count >= neuron.train_at

        # fires: c[t+1] = b[t+1] and l[t+1]
        fires = hit and trained
        starts = hit if clears else fires
        self.recovering[neuron.name] = neuron.recovery if starts else max(recovering - 1, 0)

        # output: O[t+1] = c[t+1] and S[t+1]
        gate = self.history[neuron.gate][0] if neuron.gate else 1
        return int((trained if neuron.output == "formed" else fires) and gate)

    def _window(self, synapse: Synapse, age: int | None) -> bool:
        """a_i[t] = s_i[t-delay-k] for any k from 0 to stretch-1."""
        source = self.history[synapse.source]
        stretch = synapse.stretch if age is None else min(synapse.stretch, age + 1)
        return any(source[synapse.delay + k] for k in range(stretch)) != synapse.invert

    def _shift(self, newest: dict[str, int]) -> None:
        for source, value in newest.items():
            self.history[source] = [value, *self.history[source]][:-1]

    def process(self, words: Words) -> Words:
        pulses, learn = (np.asarray(words[name], np.uint8).tolist() for name in ("pulses", "learn"))
        spikes = [self.tick(*word) for word in zip(pulses, learn, strict=True)]
        return {"spikes": np.array(spikes, np.uint8).reshape(-1, len(self.network.output_names))}

    def reset(self) -> None:
        depths = zip(self.network.sources, self.network.history_depths, strict=True)
        self.history = {source: [0] * depth for source, depth in depths}
        self.recovering = {neuron.name: 0 for neuron in self.network.neurons}
        self.leak_phase = 0

    def forget(self) -> None:
        self.counts = {neuron.name: 0 for neuron in self.network.neurons}

    def state(self) -> StageState:
        return {
            "counts": np.array([*self.counts.values()], np.int32),
            "recovering": np.array([*self.recovering.values()], np.int32),
            "leak_phase": np.array([self.leak_phase], np.int32),
            "history": np.array([bit for row in self.history.values() for bit in row], np.uint8),
        }

    def restore(self, state: StageState) -> None:
        self.counts = dict(zip(self.counts, state["counts"].tolist(), strict=True))
        self.recovering = dict(zip(self.recovering, state["recovering"].tolist(), strict=True))
        [self.leak_phase] = state["leak_phase"].tolist()
        bits = iter(state["history"].tolist())
        self.history = {name: [*islice(bits, len(row))] for name, row in self.history.items()}
