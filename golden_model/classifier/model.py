"""The classifier's state as arrays, around the kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.classifier import fast
from neurochip.golden_model.limits import check_limits
from neurochip.golden_model.network.spikes import Spikes

_RESULT = {
    "predicted": np.int16,
    "lead": np.uint32,
    "unsure": np.uint8,
    "named": np.uint8,
    "corrected": np.uint8,
}


class ClassifierModel:
    """A `Model` whose words are `spikes`, `part`, `end`, `label` and `learn`.

    State: `weights` (class, part, neuron), `taught` for each class, and `features` (part, neuron):
    1 where the neuron has spiked in that part of the example under way.
    """

    def __init__(self, stage: Stage[ClassifierSpec]) -> None:
        self.classifier = table = stage.table
        self._features = np.zeros((table.parts, len(stage.sources)), np.uint64)
        self.weights = np.zeros((table.size, *self._features.shape), np.int16)
        self.taught = np.zeros(table.size, np.uint8)

    def process(self, words: Words) -> Words:
        table, spikes = self.classifier, Spikes.of(words["spikes"])
        ticks = len(spikes)
        end, learn = (_column(words, name, np.uint8, ticks) for name in ("end", "learn"))
        label = _column(words, "label", np.uint16, ticks)
        whole = np.zeros(ticks, np.uint16)
        part = _column(words, "part", np.uint16, ticks) if table.parts > 1 else whole
        ends = np.flatnonzero(end != 0)
        answers = np.zeros((len(ends), len(fast.ANSWER)), np.int64)
        fast.run(
            np.ascontiguousarray(spikes.words),
            (part, end, label, learn),
            (self._features, self.weights.reshape(table.size, -1), self.taught),
            (table.margin_eighths, table.weight_max),
            answers,
        )
        found = dict(zip(fast.ANSWER, answers.T, strict=True))
        found["unsure"] = (found["lead"] < table.unsure_below) | (found["named"] == 0)
        results = {name: np.zeros(ticks, kind) for name, kind in _RESULT.items()}
        for name, values in found.items():
            results[name][ends] = values
        return results | {"done": end.copy()}

    def reset(self) -> None:
        self._features[:] = 0

    def forget(self) -> None:
        self.weights[:] = 0
        self.taught[:] = 0

    def state(self) -> StageState:
        return {
            "weights": self.weights.copy(),
            "taught": self.taught.copy(),
            "features": (self._features != 0).astype(np.uint8),
        }

    def restore(self, state: StageState) -> None:
        top = self.classifier.weight_max
        limits = {"weights": (-top - 1, top), "taught": (0, 1), "features": (0, 1)}
        check_limits(state, limits)
        if state["weights"][state["taught"] == 0].any():
            raise InputError("a class that has not been taught has weights")
        self.weights[:] = state["weights"]
        self.taught[:] = state["taught"]
        self._features[:] = state["features"]


def _column(words: Words, name: str, kind: type, ticks: int) -> NDArray[Any]:
    """The kernel checks no bounds, so each field's length is checked here."""
    column: NDArray[Any] = np.ascontiguousarray(words[name], kind)
    if column.shape != (ticks,):
        raise InputError(f"{name} must have a value for each of the {ticks:,} words")
    return column
