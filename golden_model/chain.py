"""The golden model of a whole chip: its stages' models, joined."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from neurochip.chip_spec.engine import TICK, Model, State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.stage import Stage

_BATCH_CELLS = 1 << 22


class ModelChain:
    """An `Engine`. Each stage sees the chip's word, overlaid with the results of those before."""

    def __init__(self, stages: Sequence[Stage[Any]], models: Sequence[Model]) -> None:
        self.stages: dict[str, Any] = {s.name: m for s, m in zip(stages, models, strict=True)}
        *self._earlier, self._last = models
        self._fed = stages[1:]
        self.skipped = 0
        """How many words have made no tick, and so skipped the later stages."""

    def process(self, words: Words) -> Words:
        return self._from(0, words)

    def _from(self, place: int, words: Words) -> Words:
        """What a stage hands on can be far larger than its words, so each takes them in batches."""
        if place == len(self._earlier):
            return self._last.process(words)
        fed, count = self._fed[place], len(words["learn"])
        batch = max(1, _BATCH_CELLS // (fed.repeats * len(fed.sources)))
        if count <= batch:
            return self._through(place, words)
        parts = [
            self._through(place, {k: v[start : start + batch] for k, v in words.items()})
            for start in range(0, count, batch)
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _through(self, place: int, words: Words) -> Words:
        model, repeats = self._earlier[place], self._fed[place].repeats
        if repeats == 1:
            results = model.process(words)
        else:
            results = model.process({k: np.repeat(v, repeats, axis=0) for k, v in words.items()})
            results = {k: np.asarray(v)[repeats - 1 :: repeats] for k, v in results.items()}
        words = words | results
        if (tick := results.get(TICK)) is None:
            return self._from(place + 1, words)

        ticks = np.flatnonzero(tick)
        self.skipped += len(tick) - len(ticks)
        results = self._from(place + 1, {k: np.asarray(v)[ticks] for k, v in words.items()})
        for name, given in results.items():
            given = np.asarray(given)
            results[name] = np.zeros((len(tick), *given.shape[1:]), given.dtype)
            results[name][ticks] = given
        return results

    def reset(self) -> None:
        for model in self.stages.values():
            model.reset()

    def forget(self) -> None:
        for model in self.stages.values():
            model.forget()

    def state(self) -> State:
        return {name: model.state() for name, model in self.stages.items()}

    def restore(self, state: State) -> None:
        for name, model in self.stages.items():
            model.restore(state[name])


def model_of(
    spec: Spec, state: State | None = None, part: Literal["model", "reference"] = "model"
) -> ModelChain:
    """The fast models or the readable ones, blank or in `state`."""
    chain = ModelChain(spec.stages, [stage.kind.load(part)(stage) for stage in spec.stages])
    if state is not None:
        chain.restore(state)
    return chain
