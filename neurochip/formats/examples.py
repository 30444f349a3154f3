"""Examples to learn or to name: where each one is, and its class. None is read until it is used.

- In a folder, each subfolder is a class, and each file in or below it is an example: a sound, a
  picture or a series.
- In an `.npz` file, `x` has the examples and `y` a whole number or a name for each. 3, 3.0 and "3"
  are one class. A file of Python objects is refused.
- One file, a folder of files, or an `.npz` with only `x` has no labels, which serves `classify` and
  `cosim`.

As an array, an example is a sound if it is int16 of 1,000 samples or more, a picture if it is uint8
of (height, width) or (height, width, 3 or 4), a series if it is floats of (channels, ticks), and a
row of a table if it is (features,). With no `[encoder]`, an example is a network's input file, or
an array of (inputs, ticks). Where no encoder gives parts, the host cuts each example into equal
ones.

Hidden files, `__MACOSX`, `Thumbs.db`, `README`, `LICENSE` and notes (`.txt`, `.md`, `.json` and the
like) are passed over. An empty class, an unreadable file, a file of another kind or a wrong number
of channels is an error that names it, before anything is learned.

The limits are 10,000,000 examples, 1,024 classes and 2²⁸ words an example. Only names, labels and
lengths stay in memory. Files are decoded once into a temporary file, and a compressed `.npz` is
unpacked into one, so `TMPDIR` needs room for the data.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.formats.archive import StoredArray, open_arrays
from neurochip.formats.folders import Modality, find_examples, one_modality

MAX_EXAMPLES = 10_000_000
MAX_LABEL_BYTES = 1 << 28
_SOUND_FROM_SAMPLES = 1000

Source = Path | NDArray[Any]
"""One example: a file, or an array."""

Stack = StoredArray | NDArray[Any]
"""Examples of one shape, along the first axis."""


@dataclass(frozen=True, eq=False)
class Examples:
    """A sequence of `Source`s. Make one with `read` or `of`."""

    origin: str
    """The folder or file, or "X", for messages."""
    modality: Modality
    store: Stack | list[Source]
    rows: NDArray[np.intp]
    """Each example's place in `store`."""
    classes: tuple[str, ...] = ()
    codes: NDArray[np.intp] | None = None
    """Each example's place in `classes`, if there are labels."""

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """A folder with a subfolder for each class, or an `.npz` with `x` and `y`.

        One file, a folder of files and an `.npz` with only `x` have no labels.
        """
        path = Path(path)
        if path.is_dir():
            return cls.of(*find_examples(path), origin=str(path))
        if not path.is_file():
            raise InputError(f"{path}: {'is no regular file' if path.exists() else 'no such file'}")
        if path.suffix.lower() != ".npz":
            return cls.of([path], origin=str(path))
        arrays = open_arrays(path, "x", "y")
        examples, labels = cls.of(arrays["x"], origin=str(path)), arrays.get("y")
        if labels is not None:
            examples._check_count(len(labels))
            if labels.nbytes > MAX_LABEL_BYTES:
                raise InputError(f"{path}: y has more than the limit of {MAX_LABEL_BYTES:,} bytes")
            examples = examples._with_labels(labels[:])
        arrays["x"].verify()
        return examples

    @classmethod
    def of(cls, x: Any, y: ArrayLike | None = None, *, origin: str = "X") -> Self:
        """An array with an example in each row, or a list of arrays or of files."""
        store = _store_of(x, origin)
        if not len(store):
            raise InputError(f"{origin}: holds no examples")
        if len(store) > MAX_EXAMPLES:
            count = f"{len(store):,}"
            raise InputError(f"{origin}: has {count} examples, and the limit is {MAX_EXAMPLES:,}")
        examples = cls(origin, _modality(store, origin), store, np.arange(len(store)))
        return examples if y is None else examples._with_labels(y)

    def _with_labels(self, y: ArrayLike) -> Self:
        classes, codes = classes_of(y, self.origin)
        self._check_count(len(codes))
        return replace(self, classes=classes, codes=codes)

    def _check_count(self, labels: int) -> None:
        if labels != len(self):
            raise InputError(f"{self.origin}: has {len(self):,} examples, but {labels:,} labels")

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Source:
        source: Source = self.store[int(self.rows[index])]
        return source

    def __iter__(self) -> Iterator[Source]:
        return (self[index] for index in range(len(self)))

    def stack(self, indices: Any) -> NDArray[Any] | None:
        """These examples as one array, if they are held as one."""
        return None if isinstance(self.store, list) else self.store[self.rows[indices]]

    def name(self, index: int) -> str:
        row = int(self.rows[index])
        if isinstance(self.store, list) and isinstance(source := self.store[row], Path):
            return str(source)
        return f"{self.origin}[{row}]"

    def fault(self, index: int, error: InputError) -> InputError:
        """A reader's error, with the example's name unless it has that already."""
        name = self.name(index)
        return InputError(error if name in str(error) else f"{name}: {error}")

    @cached_property
    def names(self) -> list[str]:
        return [self.name(index) for index in range(len(self))]

    @cached_property
    def labels(self) -> list[str | None]:
        if self.codes is None:
            return [None] * len(self)
        return [self.classes[code] for code in self.codes.tolist()]

    def labelled(self) -> NDArray[np.intp]:
        """`codes`, for a caller that cannot do without."""
        if self.codes is None:
            raise InputError(
                f"{self.origin}: has no labels; give a folder with a subfolder for each class, "
                "or an .npz with x and y"
            )
        return self.codes

    def subset(self, indices: Any) -> Self:
        """These examples, in this order. `classes` stays whole."""
        codes = None if self.codes is None else self.codes[indices]
        return replace(self, rows=self.rows[indices], codes=codes)

    def sample(self, count: int, seed: int = 0) -> Self:
        """Up to `count` examples, drawn from the classes in turn."""
        order = np.random.default_rng(seed).permutation(len(self))
        if self.codes is not None:
            by_class = order[np.argsort(self.codes[order], kind="stable")]
            codes = self.codes[by_class]
            turns = np.arange(len(self)) - np.searchsorted(codes, codes)
            order = by_class[np.argsort(turns, kind="stable")]
        return self.subset(order[:count])


def as_examples(data: Any, labels: ArrayLike | None = None) -> Examples:
    """What any `examples` argument stands for: an `Examples`, a path, or X with its y."""
    if not isinstance(data, Examples | str | os.PathLike):
        return Examples.of(data, labels)
    if labels is not None:
        raise InputError("a folder or file brings its own labels; with y, give a list of files")
    return data if isinstance(data, Examples) else Examples.read(data)


def classes_of(y: ArrayLike, origin: str = "X") -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """The distinct labels as text, numbers in their order first, and each label's place in them."""
    labels = np.asarray(y)
    if labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if labels.ndim != 1 or labels.dtype.kind not in "biufSUTO":
        raise InputError(
            f"{origin}: y must have one number or name for each example, "
            f"not {labels.dtype} of shape {labels.shape}"
        )
    if labels.dtype.kind == "O":
        labels = np.array([label_text(label, origin) for label in labels])
    distinct, places = np.unique(labels, return_inverse=True)
    texts = [label_text(label, origin) for label in distinct.tolist()]
    classes = sorted(set(texts), key=_natural)
    codes = {text: code for code, text in enumerate(classes)}
    return tuple(classes), np.array([codes[text] for text in texts], np.intp)[places]


def label_text(label: Any, origin: str = "X") -> str:
    """3, 3.0, "3" and b"3" are one class."""
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if isinstance(label, float | np.floating) and float(label).is_integer():
        label = int(label)
    if label is None or isinstance(label, float | np.floating) or not str(label).strip():
        raise InputError(f"{origin}: y holds {label!r}; a label is a whole number or a name")
    return unicodedata.normalize("NFC", str(label).strip())


def _natural(text: str) -> tuple[bool, int, str]:
    number = re.fullmatch(r"-?[0-9]{1,30}", text)
    return not number, int(text) if number else 0, text


def _store_of(x: Any, origin: str) -> Stack | list[Source]:
    if isinstance(x, StoredArray):
        return x
    if not isinstance(x, list | tuple):
        x = x.toarray() if hasattr(x, "toarray") else np.asarray(x)
        if not x.ndim:
            raise InputError(
                f"{origin}: must be an array or a list, with an entry for each example"
            )
        if x.dtype.kind not in "OUT":
            return np.asarray(x)
    if all(isinstance(entry, str | os.PathLike) for entry in x):
        return [Path(entry) for entry in x]
    sources: list[Source] = []
    for row, entry in enumerate(x):
        try:
            array = np.asarray(entry)
            sources.append(array if array.dtype.kind in "biufV" else array.astype(float))
        except (TypeError, ValueError):
            raise InputError(f"{origin}[{row}]: is not an array of numbers") from None
    return sources


def _modality(store: Stack | list[Source], origin: str) -> Modality:
    shapes: list[tuple[int, ...]]
    if isinstance(store, list):
        if files := [source for source in store if isinstance(source, Path)]:
            return one_modality(files)
        shapes, dtype = [np.asarray(source).shape for source in store], np.asarray(store[0]).dtype
    else:
        shapes, dtype = [store.shape[1:]], store.dtype
    shape = shapes[0]
    if dtype.names:  # Events, which only a network with no encoder reads.
        return "series"
    if dtype.kind in "biuf" and 0 not in shape:
        if dtype.name == "int16" and len(shape) in (1, 2) and shape[1:] in ((), (1,), (2,)):  # noqa: SIM102
            if max(other[:1] for other in shapes) >= (_SOUND_FROM_SAMPLES,):
                return "sound"
        if len(shape) == 1:
            return "table" if len(set(shapes)) == 1 else "series"
        if len(shape) == 2:
            return "picture" if dtype == np.uint8 else "series"
        if len(shape) == 3 and shape[2] in (1, 3, 4):
            return "picture"
    raise InputError(
        f"{origin}: an example is {dtype} of shape {shape}, but must be a picture (height, width) "
        "of uint8, a series (channels, ticks) of floats, sound of int16 or a row of features"
    )
