"""A running classifier."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurochip.chip import Chip, Taught
from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.engine import Engine, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.formats.examples import Examples, as_examples
from neurochip.golden_model.state_file import named_as_saved, save_state
from neurochip.kinds.classifier import playback, rehearsal
from neurochip.kinds.classifier.feeding import Feeder, Indices, progress_bar
from neurochip.kinds.classifier.quality import ClassifierMeasure
from neurochip.kinds.classifier.rehearsal import Rehearsal
from neurochip.kinds.classifier.verdicts import Verdicts

log = logging.getLogger(__name__)

FEWEST_PASSES, MOST_PASSES = 3, 20
_LESSONS = 15_000
"""By default, passes go on until about this many examples have been shown."""

_FEWEST_REHEARSED = 32
_ANSWER = "predicted", "lead", "unsure", "named", "corrected"


def default_passes(examples: int) -> int:
    return min(max(_LESSONS // examples, FEWEST_PASSES), MOST_PASSES)


class ClassifierChip(Chip):
    """Its calls take a folder, a file, an `Examples`, or X with its y."""

    measure = ClassifierMeasure()
    play_file = staticmethod(playback.play_file)

    def __init__(self, spec: Spec, engine: Engine) -> None:
        super().__init__(spec, engine)
        self.rehearsal = Rehearsal()
        """Examples that are kept with the state. `clear` it to save a state that holds none."""
        self.shuffler = np.random.default_rng(spec.seed)

    @property
    def origin(self) -> PathLike | None:
        return self._origin

    @origin.setter
    def origin(self, path: PathLike | None) -> None:
        """A state file also holds the kept examples, and the names of later classes."""
        self._origin = path
        if path is not None:
            self.spec = named_as_saved(path, self.spec)
            self.rehearsal = Rehearsal.load(path, self.spec.table(ClassifierSpec).size)

    @property
    def classes(self) -> tuple[str, ...]:
        """The name of each `label`."""
        return self.spec.table(ClassifierSpec).names

    def learn(
        self,
        examples: Any,
        labels: ArrayLike | None = None,
        *,
        passes: int | None = None,
        progress: bool = False,
    ) -> list[float]:
        """Learn in a new shuffled order for each pass, and stop after one that corrects nothing.

        A class not met before takes a spare place, and classes that the examples lack are
        rehearsed. Gives, for each pass, the share named rightly just before being learned.
        """
        examples = as_examples(examples, labels)
        passes = default_passes(len(examples)) if passes is None else passes
        if not isinstance(passes, int | np.integer) or passes < 1:
            raise InputError(f"passes is {passes!r}; it must be a whole number from 1")
        table, numbers = playback.numbered(self.spec, examples)
        feeder = Feeder(self.spec, examples, progress=progress)
        numbers = self._rehearsed(feeder, numbers)
        if table.names != self.classes:
            self.spec = self.spec.replace(classifier=table)

        shares, formed = [], self._formed()
        for number in range(1, passes + 1):
            order = self.shuffler.permutation(len(numbers))
            found = self._answers(feeder, order, numbers, f"Pass {number} of {passes}", progress)
            right = (found["predicted"] == numbers[order]) & (found["named"] != 0)
            shares.append(float(right[own := order < len(examples)].mean()))
            before, formed = formed, self._formed()
            if not found["corrected"].any() and np.array_equal(before, formed):
                break
        self.rehearsal.keep(feeder, order[own], numbers, table.size)
        return shares

    def classify(
        self, examples: Any, labels: ArrayLike | None = None, *, progress: bool = False
    ) -> Verdicts:
        """Name each example, and learn nothing."""
        examples = as_examples(examples, labels)
        feeder = Feeder(self.spec, examples, progress=progress)
        found = self._answers(feeder, np.arange(len(examples)), None, "Classifying", progress)
        if not found["named"].all():
            raise InputError("the chip has learned no class yet; learn first, and give its --state")
        answers = found["predicted"].astype(np.intp)
        # A label that was taught through the ports may have no name.
        unnamed = (f"label {number}" for number in range(len(self.classes), answers.max() + 1))
        classes = tuple(dict.fromkeys([*self.classes, *unnamed, *examples.classes]))
        lead, unsure = found["lead"].astype(np.int64), found["unsure"] != 0
        return Verdicts(self.spec.name, examples, classes, answers, lead, unsure)

    def words(self, examples: Any, *, learn: bool = True) -> Iterator[Words]:
        """The chip's words for these examples in their own order, for `engine.process`."""
        examples = as_examples(examples)
        numbers = playback.numbered(self.spec, examples)[1] if learn else None
        return Feeder(self.spec, examples).batches(np.arange(len(examples)), numbers)

    def teach(self, path: Path, passes: int | None = None) -> Taught:
        examples, known = Examples.read(path), len(self.classes)
        shares = self.learn(examples, passes=passes, progress=True)
        lines = [
            f"Learned {len(examples):,} examples of {len(examples.classes):,} "
            f"class{'es' * (len(examples.classes) > 1)} in {len(shares)} "
            f"pass{'es' * (len(shares) > 1)}",
            f"Named rightly before learning them: {shares[0]:.1%} in the first pass"
            + f", {shares[-1]:.1%} in the last" * (len(shares) > 1),
        ]
        if new := self.classes[known:]:
            lines.append(f"New to the chip: {', '.join(new)}")
        result = {"examples": len(examples), "passes": len(shares), "right_before": shares}
        return Taught("\n".join(lines), result | {"classes": self.classes, "new_classes": new})

    def save(self, path: PathLike, *, force: bool = False) -> None:
        state = self.engine.state() | {rehearsal.NAME: self.rehearsal.arrays()}
        save_state(path, self.spec, state, force=force, origin=self.origin)

    def forget(self) -> None:
        super().forget()
        self.rehearsal.clear()

    def _rehearsed(self, feeder: Feeder, numbers: Indices) -> Indices:
        """Add kept examples of the classes that a lesson lacks, and give the labels of all."""
        present = set(np.unique(numbers).tolist())
        each = max(len(numbers) // len(present), _FEWEST_REHEARSED)
        kept = self.rehearsal.lacking_in(present, each)
        feeder.add([example for _, example in kept])
        labels = np.r_[numbers, [label for label, _ in kept]].astype(np.intp)
        if absent := sorted(set(range(len(self.classes))) - set(labels.tolist())):
            taught = self.engine.state()["classifier"]["taught"]
            if at_risk := [self.classes[label] for label in absent if taught[label]]:
                log.warning("The chip may forget %.80s: add a few examples", ", ".join(at_risk))
        return labels

    def _formed(self) -> NDArray[Any]:
        """The neurons' counts, if they can change: while they do, a pass may still teach."""
        network = self.spec.network
        if network and any(neuron.count_max for neuron in network.neurons):
            return self.engine.state()["network"]["counts"]
        return np.zeros(0)

    def _answers(
        self, feeder: Feeder, order: Indices, labels: Indices | None, doing: str, progress: bool
    ) -> dict[str, NDArray[Any]]:
        self.engine.reset()  # Drops what is left of an example that was broken off.
        found: dict[str, list[NDArray[Any]]] = {name: [] for name in _ANSWER}
        with progress_bar(len(order), doing, progress) as bar:
            for words in feeder.batches(order, labels):
                results, ends = self.engine.process(words), np.flatnonzero(words["end"])
                for name, parts in found.items():
                    parts.append(np.asarray(results[name])[ends])
                bar.update(len(ends))
        return {name: np.concatenate(parts) for name, parts in found.items()}
