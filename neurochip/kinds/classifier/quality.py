"""A classifier's accuracy on examples that it has not learned."""

import numpy as np

from neurochip.chip import open as open_chip
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.flow.trial import Measure, Score, Trial
from neurochip.formats.examples import Examples

_HELD_OUT_ONE_IN = 4


class ClassifierMeasure(Measure):
    options = "data", "test", "passes"
    reads_folders = True

    def name(self, trial: Trial) -> str:
        return "accuracy"

    def score(self, spec: Spec, trial: Trial) -> Score:
        """On `test`, or else on a quarter of each class of `data`, the same for every spec."""
        taught = Examples.read(trial.files["data"])
        taught, asked = (taught, Examples.read(trial.test)) if trial.test else _split(taught)
        asked.labelled()
        chip = open_chip(spec)
        chip.learn(taught, passes=trial.passes)
        verdicts = chip.classify(asked)
        return {"quality": verdicts.accuracy, "unsure": float(verdicts.unsure.mean())}


def _split(examples: Examples) -> tuple[Examples, Examples]:
    shuffled = examples.sample(len(examples))
    by_class = shuffled.subset(np.argsort(shuffled.labelled(), kind="stable"))
    held = np.arange(1, len(examples) + 1) % _HELD_OUT_ONE_IN == 0
    if not held.any():
        raise InputError(f"{examples.origin}: has too few examples to hold some out; give --test")
    return by_class.subset(~held), by_class.subset(held)
