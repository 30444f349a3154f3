"""A film: a network's input, checked from end to end and then played a block at a time."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, any_array_header, reading, writing
from neurochip.formats.sources import temporary_file

MAX_TICK = 2**32 - 1
MAX_PULSES = 2**30
"""Of a film that is not a raster already. Each takes 8 bytes on the disk."""
BLOCK_CELLS = 1 << 22
_HELD_PULSES = 1 << 13

Raster = NDArray[np.uint8]
Integers = NDArray[np.int64]
Chunk = tuple[Integers, Integers, int]
"""The ticks and the inputs of some pulses, and a length that the film has at least."""


def as_raster(pulses: Any, inputs: int, name: str = "pulses", first: int = 0) -> Raster:
    """`pulses` as (ticks, inputs) of 0 and 1. Messages count its rows from `first`."""
    try:
        given = np.asarray(pulses)
    except ValueError:
        raise InputError(f"every row of {name} must have {inputs} values") from None
    if given.shape == (0,):
        given = given.reshape(0, inputs)
    _check_shape(given, inputs, name)
    if given.dtype.itemsize == 1 and given.view(np.uint8).max(initial=0) <= 1:
        return given.view(np.uint8)
    raster = given == 1
    if np.count_nonzero(raster) != np.count_nonzero(given):
        tick, column = np.argwhere(raster != given)[0]
        value = given[tick, column]
        raise InputError(f"{name}[{first + tick}, {column}] is {value}; must be 0 or 1")
    return raster.view(np.uint8)


def _check_shape(given: NDArray[Any], inputs: int, name: str) -> None:
    if given.ndim != 2 or given.shape[1] != inputs or given.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be numbers of shape (ticks, {inputs}), "
            f"not {given.dtype} of shape {given.shape}"
        )


class Film(ABC):
    """`ticks` rows of `inputs` pulses, and silence after them. `numpy.asarray` gives the rows."""

    def __init__(self, inputs: int) -> None:
        self.inputs, self.ticks, self.pulses = inputs, 0, 0
        self.last_pulse: int | None = None

    @abstractmethod
    def window(self, start: int, stop: int) -> Raster:
        """The rows from `start` up to `stop`."""

    def blocks(self, ticks: int | None = None, width: int = 0) -> Iterator[tuple[int, Raster]]:
        """Each block and its first tick. Blocks stay small even at `width` values a tick."""
        ticks = self.ticks if ticks is None else ticks
        rows = max(1, BLOCK_CELLS // max(self.inputs, width, 16) // 64) * 64
        for start in range(0, ticks, rows):
            yield start, self.window(start, min(start + rows, ticks))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.window(0, self.ticks), dtype)


class RasterFilm(Film):
    """An array, or a `.npy` file that is mapped afresh for each window and so never held."""

    def __init__(self, source: Any, inputs: int) -> None:
        super().__init__(inputs)
        self._source = source if isinstance(source, os.PathLike) else as_raster(source, inputs)
        self._name = str(source) if isinstance(source, os.PathLike) else "pulses"
        _check_shape(self._array(), inputs, self._name)
        self.ticks = len(self._array())
        for start, block in self.blocks():
            if pulses := np.count_nonzero(block):
                self.pulses += int(pulses)
                self.last_pulse = start + len(block) - 1 - int(block[::-1].argmax()) // inputs

    def _array(self) -> NDArray[Any]:
        return map_npy(self._source) if isinstance(self._source, os.PathLike) else self._source

    def window(self, start: int, stop: int) -> Raster:
        rows = as_raster(self._array()[start:stop], self.inputs, self._name, start)
        return np.pad(rows, ((0, stop - start - len(rows)), (0, 0)))


def map_npy(path: PathLike) -> NDArray[Any]:
    """A `.npy` file, unread. A vector is one column."""
    with reading(path), any_array_header():
        try:
            array = np.lib.format.open_memmap(os.fspath(path), mode="r")
        except (ValueError, EOFError, SyntaxError, OverflowError, TokenError):
            array = None
    # Without bytes to back it, a header could claim any shape.
    if array is None or not array.itemsize or 0 in array.shape[1:]:
        raise InputError(f"{path}: not a .npy file of numbers, or a truncated one")
    return array[:, None] if array.ndim == 1 else array


def check_pulses(count: int, about: str = "the data") -> None:
    if count > MAX_PULSES:
        raise InputError(f"{about} has more than the limit of {MAX_PULSES:,} pulses")


class EventFilm(Film):
    """Pulses in any order. Each chunk is sorted, and all but the first few wait on the disk.

    No file stays open, as a program may hold more films than it may open files.
    """

    def __init__(self, chunks: Iterable[Chunk], inputs: int) -> None:
        super().__init__(inputs)
        self._held: list[Integers] = []
        runs, stored = [], 0  # The first and last cell of each chunk, and where it is in the file.
        for ticks, columns, length in chunks:
            self.ticks = max(self.ticks, length)
            if not len(ticks):
                continue
            cells = np.sort(ticks.astype(np.int64) * inputs + columns)
            self.pulses += len(cells)
            check_pulses(self.pulses)
            self.last_pulse = max(self.last_pulse or 0, int(cells[-1]) // inputs)
            self.ticks = max(self.ticks, self.last_pulse + 1)
            if self.pulses <= _HELD_PULSES:
                self._held.append(cells)
                continue
            with writing(self._path), self._path.open("ab") as file:
                file.write(cells.data)
            runs.append((cells[0], cells[-1], stored, len(cells)))
            stored += len(cells)
        self._runs = np.array(runs, np.int64).reshape(-1, 4)

    @cached_property
    def _path(self) -> Path:
        return temporary_file(self)

    def window(self, start: int, stop: int) -> Raster:
        low, high = start * self.inputs, stop * self.inputs
        raster = np.zeros(high - low, np.uint8)
        touching = self._runs[(self._runs[:, 0] < high) & (self._runs[:, 1] >= low)].tolist()
        stored = (np.memmap(self._path, np.int64, "r", 8 * at, count) for *_, at, count in touching)
        for cells in chain(self._held, stored):
            first, end = np.searchsorted(cells, (low, high))
            raster[cells[first:end] - low] = 1
        return raster.reshape(-1, self.inputs)
