"""A few examples of each class, which the host keeps with the state and shows the chip again.

The error rule lowers a class's weights only on another class's example. So a lesson of one class
alone raises it on every feature that it shares with the others, until it wins everywhere.
"""

import zipfile
from collections.abc import Container
from pathlib import Path
from typing import Self

import numpy as np

from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.formats.archive import DAMAGE, open_arrays
from neurochip.kinds.classifier.feeding import Feeder, Indices, Records

NAME = "rehearsal"
"""Its folder in a state file."""
MOST_BYTES = 1 << 22
_MOST_OF_A_CLASS = 256


class Rehearsal(dict[int, list[Records]]):
    """The words of the examples that are kept, by `label`, the latest first."""

    def keep(self, feeder: Feeder, order: Indices, labels: Indices, capacity: int) -> None:
        """From a lesson. Up to half of what a class had before makes way for it."""
        for label in np.unique(labels[order]).tolist():
            fresh, old = order[labels[order] == label], self.get(label, [])
            sizes = feeder.lengths[fresh] * feeder.record.itemsize
            room = MOST_BYTES // capacity
            free = room - min(sum(example.nbytes for example in old), room // 2)
            fresh, sizes = fresh[sizes <= free], sizes[sizes <= free]
            places = _MOST_OF_A_CLASS - min(len(old), _MOST_OF_A_CLASS // 2)
            both = [*feeder.records(fresh[np.cumsum(sizes) <= free][:places]), *old]
            fitting = np.count_nonzero(np.cumsum([example.nbytes for example in both]) <= room)
            self[label] = both[: min(int(fitting), _MOST_OF_A_CLASS)]

    def lacking_in(self, present: Container[int], each: int) -> list[tuple[int, Records]]:
        """Up to `each` examples of every class that a lesson does not have."""
        absent = sorted(label for label in self if label not in present)
        return [(label, example) for label in absent for example in self[label][:each]]

    def arrays(self) -> StageState:
        if not (kept := self.lacking_in((), _MOST_OF_A_CLASS)):
            return {}
        labels, examples = zip(*kept, strict=True)
        lengths = np.array([len(example) for example in examples])
        return {"labels": np.array(labels), "lengths": lengths, "words": np.concatenate(examples)}

    @classmethod
    def load(cls, path: PathLike, capacity: int) -> Self:
        """What a state file holds of this; nothing, if it was saved without."""
        found = cls()
        try:
            with reading(path), zipfile.ZipFile(path) as archive:
                if not any(name.startswith(f"{NAME}/") for name in archive.namelist()):
                    return found
            names = (f"{NAME}/{name}" for name in ("labels", "lengths", "words"))
            stored = open_arrays(Path(path), *names).values()
            if not all(0 < array.nbytes <= 2 * MOST_BYTES for array in stored):
                raise ValueError
            labels, lengths, words = (array[:] for array in stored)
            agree = lengths.min() > 0 and lengths.sum() == len(words) and words.dtype.names
            if not (agree and np.isin(labels, range(capacity)).all()):
                raise ValueError
            for label, example in zip(labels, np.split(words, lengths.cumsum()[:-1]), strict=True):
                found.setdefault(int(label), []).append(example)
        except (*DAMAGE, InputError, TypeError):
            raise InputError(f"{path}: the examples that it keeps are damaged") from None
        return found
