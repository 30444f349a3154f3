"""What a classifier made of some examples."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neurochip.formats.examples import Examples

if TYPE_CHECKING:
    from neurochip.html import Page

_WIDEST_PRINTED, _WIDEST_SHOWN = 20, 40
"""The most classes in a confusion matrix, as text and in a report."""
_MOST_CARDS, _MOST_ROWS = 120, 1000
_PRINTED_CONFUSIONS = 10


@dataclass(frozen=True, eq=False)
class Verdicts:
    """An entry for each example, in order."""

    chip: str
    examples: Examples
    classes: tuple[str, ...]
    """The chip's, and then those that only the examples have."""
    answers: NDArray[np.intp]
    """The place in `classes` of each prediction."""
    lead: NDArray[np.int64]
    """By how much the predicted class outscored the next."""
    unsure: NDArray[np.bool_]
    """Whether that lead is below the spec's `unsure_below`."""

    @property
    def names(self) -> list[str]:
        """Each example's file, or its place in the array."""
        return self.examples.names

    @property
    def labels(self) -> list[str | None]:
        """Each example's true class, or None."""
        return self.examples.labels

    @cached_property
    def predicted(self) -> list[str]:
        """The class that the chip gave each example."""
        return [self.classes[answer] for answer in self.answers.tolist()]

    @cached_property
    def truth(self) -> NDArray[np.intp]:
        """The place in `classes` of each label."""
        places = np.array([self.classes.index(name) for name in self.examples.classes], np.intp)
        return places[self.examples.labelled()]

    @property
    def accuracy(self) -> float | None:
        """The share named rightly, sure or not; None without labels."""
        return None if self.examples.codes is None else float(np.mean(self.answers == self.truth))

    @cached_property
    def confusion(self) -> NDArray[np.int64]:
        """How many examples of each label (row) got each prediction (column)."""
        counts = np.zeros((len(self.classes),) * 2, np.int64)
        np.add.at(counts, (self.truth, self.answers), 1)
        return counts

    @property
    def mistakes(self) -> NDArray[np.intp]:
        """The examples that were named wrongly, the surest first."""
        wrong = np.flatnonzero(self.answers != self.truth)
        return wrong[np.argsort(-self.lead[wrong], kind="stable")]

    def confusions(self) -> list[tuple[str, str, int]]:
        """Each label and wrong prediction with how often they met, the commonest first."""
        pairs = [(a, b) for a, b in np.argwhere(self.confusion).tolist() if a != b]
        found = [(self.classes[a], self.classes[b], int(self.confusion[a, b])) for a, b in pairs]
        return sorted(found, key=lambda entry: -entry[2])

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        keys = "name", "label", "predicted", "lead", "unsure"
        columns = self.names, self.labels, self.predicted, self.lead.tolist(), self.unsure.tolist()
        return {
            "accuracy": self.accuracy,
            "unsure": int(self.unsure.sum()),
            "classes": list(self.classes),
            "confusion": None if self.accuracy is None else self.confusion.tolist(),
            "examples": [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)],
        }

    def report(self) -> "Page":
        """One HTML page, which shows the mistakes."""
        return _report(self)

    def __str__(self) -> str:
        if self.accuracy is None:
            rows = zip(self.names, self.predicted, self.lead, self.unsure.tolist(), strict=True)
            return "\n".join(
                f"{name}: {answer} (lead {lead:,}{', unsure' * unsure})"
                for name, answer, lead, unsure in rows
            )
        right, count = int(self.confusion.trace()), len(self.answers)
        lines = [
            f"Accuracy {self.accuracy:.2%}: {right:,} of {count:,} right, "
            f"{self.unsure.sum():,} unsure"
        ]
        if len(self.classes) <= _WIDEST_PRINTED:
            lines += ["", "A row for each label, a column for each prediction:", *self._matrix()]
        elif confusions := self.confusions()[:_PRINTED_CONFUSIONS]:
            lines += ["", "The commonest mistakes:"]
            lines += [f"{n:6,}  {label} taken for {answer}" for label, answer, n in confusions]
        return "\n".join(lines)

    def _matrix(self) -> list[str]:
        rows = [["", *self.classes]]
        for name, counts in zip(self.classes, self.confusion.tolist(), strict=True):
            rows.append([name, *(str(count or ".") for count in counts)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def _report(verdicts: Verdicts) -> "Page":
    """With no labels there are no mistakes, so it shows the answers that are least sure."""
    from neurochip.html import render
    from neurochip.kinds.classifier.thumbnails import thumbnail

    labelled, examples = verdicts.accuracy is not None, verdicts.examples
    chosen = verdicts.mistakes if labelled else np.argsort(verdicts.lead, kind="stable")
    cards = [
        {
            "name": _short_name(examples, index),
            "label": verdicts.labels[index],
            "predicted": verdicts.predicted[index],
            "lead": int(verdicts.lead[index]),
            "unsure": bool(verdicts.unsure[index]),
            "picture": thumbnail(examples, index) if place < _MOST_CARDS else None,
        }
        for place, index in enumerate(chosen[:_MOST_ROWS].tolist())
    ]
    return render(
        "kinds/classifier/report.html",
        verdicts.chip,
        verdicts=verdicts,
        labelled=labelled,
        matrix=labelled and len(verdicts.classes) <= _WIDEST_SHOWN,
        classes=_class_rows(verdicts) if labelled else [],
        cards=cards[:_MOST_CARDS],
        rows=[
            [c["name"], c["label"] or "", c["predicted"], c["lead"]] for c in cards[_MOST_CARDS:]
        ],
        chosen=len(chosen),
    )


def _short_name(examples: Examples, index: int) -> str:
    name, origin = Path(examples.name(index)), examples.origin
    return str(name.relative_to(origin)) if Path(origin) in name.parents else name.name


def _class_rows(verdicts: Verdicts) -> list[list[Any]]:
    counts = verdicts.confusion
    columns = counts.sum(axis=1).tolist(), counts.sum(axis=0).tolist(), counts.diagonal().tolist()
    return [
        [name, had, *(100 * right / total if total else None for total in (had, given))]
        for name, had, given, right in zip(verdicts.classes, *columns, strict=True)
    ]
