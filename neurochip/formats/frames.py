"""Frames: data frames, dictionaries of columns, lists of dictionaries and record arrays.

A frame is read by name, as its CSV file would be. A named or dated pandas index is a column.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.formats.columns import Columns

_CHUNK_CELLS = 1 << 17


class Frame(Columns):
    def __init__(self, named: Sequence[tuple[Any, Any]]) -> None:
        super().__init__("the frame")
        self.header = [str(name).strip() for name, _ in named]
        self.arrays: list[NDArray[Any]] = [np.atleast_1d(values) for _, values in named]
        if len({array.shape for array in self.arrays}) != 1 or self.arrays[0].ndim != 1:
            raise InputError("a frame needs columns, all of one length and with one value a row")
        for index, array in enumerate(self.arrays):
            if array.dtype.kind == "m":
                self.arrays[index] = array / np.timedelta64(1, "s")

    def first_row(self) -> list[str]:
        return [str(array[0]) if len(array) else "" for array in self.arrays]

    def chunks(self) -> Iterator[int]:
        rows = _CHUNK_CELLS // len(self.header) + 1
        for start in range(0, len(self.arrays[0]), rows):
            self.cells = [array[start : start + rows].astype(str).tolist() for array in self.arrays]
            self.lines = range(start, start + len(self.cells[0]))
            yield len(self.lines)

    def fault(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, row {line}: {cause}")


def as_frame(source: Any) -> Frame | None:
    """`source` by its columns' names, or None if it has none and so goes by position."""
    if isinstance(source, Mapping):
        return Frame(list(source.items()))
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        for number, row in enumerate(source):
            if not isinstance(row, Mapping) or row.keys() != source[0].keys():
                raise InputError(f"the frame, row {number}: must have the same keys as row 0")
        return Frame([(name, [row[name] for row in source]) for name in source[0]])
    if isinstance(source, np.ndarray):
        names = source.dtype.names
        return Frame([(name, source[name]) for name in names]) if names else None
    if not hasattr(type(source), "columns"):
        return None
    columns = list(getattr(source, "column_names", source.columns))
    if columns == list(range(len(columns))):  # As pandas numbers the columns of a bare array.
        return None
    named = [(name, source[name]) for name in columns]
    index = getattr(source, "index", None)
    if index is not None and index.name not in columns and (index.name or index.dtype.kind == "M"):
        named.insert(0, (index.name or "time", index))
    return Frame(named)
