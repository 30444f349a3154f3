"""The network of a format 1 state, whose successions had plain windows, as it is wired now."""

from typing import Any

import numpy as np

from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.network.templates.windows import with_lasting_window


class Rewiring:
    """From the network in a state file's header to `network`, which has the same successions."""

    def __init__(self, saved: dict[str, Any], network: NetworkSpec) -> None:
        self._old = NetworkSpec.model_validate({key: saved[key] for key in ("inputs", "neurons")})
        self._new = network
        self._wanted = {neuron.name: neuron.synapses for neuron in network.neurons}
        self._neurons = {n.name: n for old in self._old.neurons for n in self._rewired(old)}

    def _rewired(self, old: Neuron) -> list[Neuron]:
        wanted = self._wanted.get(old.name)
        if len(old.synapses) != 2 or old.synapses[0].delay > 1 or old.synapses == wanted:
            return [old]
        neurons = with_lasting_window(old)
        return neurons if neurons[-1].synapses == wanted else [old]

    def neurons(self) -> list[dict[str, Any]]:
        """The header's neurons as they would be saved today."""
        return [n.model_dump(mode="json", exclude_defaults=True) for n in self._neurons.values()]

    def saved_shapes(self) -> dict[str, tuple[int, ...]]:
        count, ticks = len(self._old.neurons), sum(self._old.history_depths)
        return {"counts": (count,), "recovering": (count,), "history": (ticks,)}

    def migrate(self, state: StageState) -> StageState:
        """Every count and every pulse in flight is kept, and each latch is set from the pulses."""
        old, new = self._old, self._new
        counts, recovering = (np.zeros(len(new.neurons), np.int32) for _ in range(2))
        for place, neuron in enumerate(old.neurons):
            now = new.source_index[neuron.name] - len(new.inputs)
            counts[now] = state["counts"][place]
            if not 0 <= state["recovering"][place] <= neuron.recovery:
                raise InputError("recovering holds a value out of range")
            recovering[now] = min(state["recovering"][place], new.neurons[now].recovery)
        parts = np.split(state["history"], np.cumsum(old.history_depths)[:-1])
        pasts = dict(zip(old.sources, parts, strict=True))
        for lapsed in new.neurons:
            if lapsed.name not in pasts:
                # A neuron's newest value is of the coming tick, and an input's of the last.
                last = lapsed.synapses[0]
                window = pasts[last.source][int(last.source not in new.inputs) :][: last.delay + 1]
                pasts[lapsed.name] = np.array([window[-1] and not window[:-1].any()])
                pasts[lapsed.name.removesuffix("lapsed") + "held"] = np.array([window.any()])
        depths = zip(new.sources, new.history_depths, strict=True)
        history = np.concatenate([pasts[name][:depth] for name, depth in depths]).astype(np.uint8)
        return state | {"counts": counts, "recovering": recovering, "history": history}
