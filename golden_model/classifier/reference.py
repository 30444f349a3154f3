"""The classifier's equations in plain Python. The fast model is held to this one."""

import numpy as np

from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage

_NOTHING = dict.fromkeys(("predicted", "lead", "unsure", "named", "corrected", "done"), 0)


class ClassifierReference:
    """A `Model` with the words and the state of `ClassifierModel`."""

    def __init__(self, stage: Stage[ClassifierSpec]) -> None:
        self.classifier, self.neurons = stage.table, len(stage.sources)
        self.reset()
        self.forget()

    def process(self, words: Words) -> Words:
        results = []
        for tick, spikes in enumerate(np.asarray(words["spikes"])):
            part = int(words["part"][tick]) if self.classifier.parts > 1 else 0
            if part < self.classifier.parts:
                self.active |= {(part, neuron) for neuron, spike in enumerate(spikes) if spike}
            label = int(words["label"][tick]) if words["learn"][tick] else None
            results.append(self._conclude(label) if words["end"][tick] else _NOTHING)
        return {name: np.array([result[name] for result in results], int) for name in _NOTHING}

    def _conclude(self, label: int | None) -> dict[str, int]:
        scores = {
            taught: sum(self.weights[taught][part][neuron] for part, neuron in self.active)
            for taught in self.taught
        }
        ranking = sorted(scores, key=lambda which: (-scores[which], which))
        lead = scores[ranking[0]] - scores[ranking[1]] if len(ranking) > 1 else 0
        corrected = False
        if label is not None and label < self.classifier.size:
            rival = next((which for which in ranking if which != label), None)
            to_beat = 0 if rival is None else scores[rival]
            margin = self.classifier.margin * len(self.active)
            corrected = label not in scores or scores[label] - to_beat <= margin
            if corrected:
                self.taught.add(label)
                self._move(label, +1)
                if rival is not None:
                    self._move(rival, -1)
        self.reset()
        return {
            "predicted": ranking[0] if ranking else 0,
            "lead": lead,
            "unsure": not ranking or lead < self.classifier.unsure_below,
            "named": bool(ranking),
            "corrected": corrected,
            "done": 1,
        }

    def _move(self, which: int, step: int) -> None:
        top = self.classifier.weight_max
        for part, neuron in self.active:
            row = self.weights[which][part]
            row[neuron] = max(-top - 1, min(row[neuron] + step, top))

    def reset(self) -> None:
        self.active: set[tuple[int, int]] = set()

    def forget(self) -> None:
        shape = self.classifier.size, self.classifier.parts, self.neurons
        self.weights: list[list[list[int]]] = np.zeros(shape, int).tolist()
        self.taught: set[int] = set()

    def state(self) -> StageState:
        features = np.zeros((self.classifier.parts, self.neurons), np.uint8)
        for feature in self.active:
            features[feature] = 1
        taught = [which in self.taught for which in range(self.classifier.size)]
        return {
            "weights": np.array(self.weights, np.int16),
            "taught": np.array(taught, np.uint8),
            "features": features,
        }

    def restore(self, state: StageState) -> None:
        self.weights = state["weights"].tolist()
        self.taught = set(np.flatnonzero(state["taught"]).tolist())
        self.active = {(part, neuron) for part, neuron in np.argwhere(state["features"]).tolist()}
