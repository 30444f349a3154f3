"""A series of measurements, from a CSV file or an array: a column a channel, and a row a tick.

The file follows the rules for tables, and needs no header. Channels go by name where both the file
and the spec have names, and otherwise by position. A time column, row numbers and columns of text
are no channels. Times are not read, so the rows must be evenly spaced. A first row of `0,1,2…`
above decimals is taken for the header that pandas writes. A missing reading repeats the one before
it.

A column whose cells have a unit or a thousands separator is refused. An array is (channels, ticks)
of floats, in which trailing NaN is padding.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.levels.spec import MAX_COLUMNS
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.formats.columns import MISSING, find_columns
from neurochip.formats.film import map_npy
from neurochip.formats.sources import kind_of
from neurochip.formats.table import Line, Table, is_value
from neurochip.formats.times import time_columns

_BLOCK_CELLS = 1 << 18
_ROW_NUMBERS = re.compile(r"(?i)|unnamed: 0|index|tick|sample|row|#")
_MEASUREMENT = re.compile(r"[-+−]?\d[\d\s.,]*(\s\S{1,5}|%|°\w?)?")

Floats = NDArray[np.float64]
SeriesLike = PathLike | NDArray[Any]


class Series:
    """A file, or an array of (channels, ticks). `blocks` reads it, once.

    With `columns`, it must have those channels, and gives them in that order. They go by name where
    both sides have names, and else by position.
    """

    def __init__(self, source: SeriesLike, columns: Sequence[str] | None = None) -> None:
        self.names: list[str] | None = None
        """The channels' headings, if there are any."""
        self._table: Table | None = None
        self._places: list[int] = []
        self._about = f"{source}: " if isinstance(source, str | os.PathLike) else ""
        if not isinstance(source, str | os.PathLike):
            self._open_array(np.asarray(source), columns)
        elif kind_of(source) == "array":
            self._open_array(map_npy(source).T, columns)
        elif kind_of(source) in ("table", "text"):
            self._open_table(Table(source), columns)
        else:
            raise self._fault(f"the levels encoder reads CSV files, not {Path(source).suffix}")
        if columns:
            self._match(columns)

    def _match(self, columns: Sequence[str]) -> None:
        if len(self._places) != len(columns):
            has = f" ({', '.join(self.names):.80})" if self.names else ""
            hint = "" if self._table else "; an array is (channels, ticks)"
            raise self._fault(
                f"has {len(self._places):,} channels{has}, but {len(columns):,} are expected{hint}"
            )
        if self.names and list(columns) != numbered(len(columns)):
            found = find_columns(self.names, columns)
            if lacking := [name for name in columns if name not in found]:
                raise self._fault(f"has no channel {lacking[0]!r}, but {', '.join(self.names):.80}")
            self._places = [self._places[found[name][0]] for name in columns]

    @property
    def channels(self) -> int:
        return len(self._places)

    def blocks(self) -> Iterator[Floats]:
        """Some (ticks, channels) at a time. A missing reading is NaN.

        Rows of nothing but NaN at the end are padding, and are left out.
        """
        held, given = 0, np.zeros(self.channels, bool)
        for block in self._rows():
            missing = np.isnan(block)
            present = np.flatnonzero(~missing.all(axis=1))
            if not len(present):
                held += len(block)
                continue
            for start in range(0, held, self._step):
                yield np.full((min(self._step, held - start), self.channels), np.nan)
            yield block[: present[-1] + 1]
            held, given = len(block) - 1 - int(present[-1]), given | ~missing.all(axis=0)
        if not given.any():
            raise self._fault("holds no measurements")
        if self._table and not given.all():
            raise self._fault(f"{self._table.header[self._places[given.argmin()]]} has no values")

    @property
    def _step(self) -> int:
        return _BLOCK_CELLS // self.channels + 1

    def _rows(self) -> Iterator[Floats]:
        if table := self._table:
            for _ in table.chunks():
                yield np.stack([table.numbers(place) for place in self._places], axis=1)
        else:
            for start in range(0, self._array.shape[1], self._step):
                yield self._array[:, start : start + self._step].T.astype(np.float64)

    def _open_array(self, array: NDArray[Any], columns: Sequence[str] | None) -> None:
        if array.ndim == 1:  # A row of features is one tick, unless there is only one channel.
            array = array[:, None] if columns and len(columns) > 1 else array[None]
        if array.ndim != 2 or array.dtype.kind not in "biuf" or not len(array):
            raise self._fault(
                f"must be numbers of shape (channels, ticks), not {array.dtype} of {array.shape}"
            )
        self._check_width(len(array))
        self._array, self._places = array, list(range(len(array)))

    def _open_table(self, table: Table, columns: Sequence[str] | None) -> None:
        self._table, headed = table, _find_header(table, columns or ())
        header, first = table.header, table.first_row()
        asked = {found[0] for found in find_columns(header, columns or ()).values()}
        # Spreadsheets add empty columns, and data frames their row numbers.
        beside = {place for place, name in enumerate(header) if not name and not first[place]}
        if headed and len(header) > 1:
            beside.update(time_columns(header, first, asked))
            # Notes and labels. Where the channels have names, so is any other with no number yet.
            blank = () if asked else MISSING
            texts = (k for k, cell in enumerate(first) if cell.casefold() not in blank)
            # A channel with a unit or a slip in its first cell is to be refused, and not left out.
            early = (pair for row in table.early_rows() for pair in enumerate(row))
            kept = asked or {k for k, cell in early if _MEASUREMENT.fullmatch(cell)}
            if any(first):
                beside.update(k for k in texts if k not in kept and not _is_number(first[k]))
            beside.update({0} - asked if _ROW_NUMBERS.fullmatch(header[0]) else ())
        self._places = [place for place in range(len(header)) if place not in beside]
        if not self._places:
            raise self._fault("has no column of measurements")
        self._check_width(len(self._places))
        names = [header[place] for place in self._places]
        self.names = names if headed and names != numbered(len(names)) else None
        table.begin(self._places, ordered=True, gaps=True)

    def _check_width(self, channels: int) -> None:
        if channels > MAX_COLUMNS:
            hint = "" if self._table else "; an array is (channels, ticks)"
            raise self._fault(f"has {channels:,} channels, and the limit is {MAX_COLUMNS:,}{hint}")

    def _fault(self, cause: str) -> InputError:
        return InputError(self._about + cause)


def numbered(count: int) -> list[str]:
    """The names of channels that have none."""
    return [str(number) for number in range(count)]


def _is_row(cells: list[str]) -> bool:
    """Values, among which only the first cell, a time, may be other text."""
    measured = [cell for cell in cells[len(cells) > 1 :] if cell.casefold() not in MISSING]
    return all(map(_is_number, measured)) and any(map(_is_number, cells))


def _is_number(cell: str) -> bool:
    return is_value(cell) or cell.lstrip("+-").casefold() in ("inf", "infinity", "nan")


def _find_header(table: Table, columns: Sequence[str]) -> bool:
    """Give the table a header, and say whether it is the file's own."""
    if not (lines := _opening(table)):
        raise InputError(f"{table.name}: is empty")
    named = bool(columns) and not any(map(is_value, columns))
    if named and table.find_header(lambda cells: len(find_columns(cells, columns)) == len(columns)):
        return True
    if above := list(takewhile(lambda line: not _is_row(line.cells), lines)):
        # A title has fewer cells than the header, and a row of units comes after it.
        header = max(above, key=lambda line: sum(map(bool, line.cells))).cells
        return table.find_header(header.__eq__)
    # pandas heads the columns of a bare array with 0, 1, 2 and so on.
    first = lines[0].cells
    counted = first[not first[0] :]
    if counted == numbered(len(counted)) and (not first[0] or "." in "".join(lines[-1].cells)):  # noqa: SIM102
        if len(first) > 1:
            return table.find_header(first.__eq__)
    table.assume_header([cell and f"column {k + 1}" for k, cell in enumerate(first)], lines[0])
    return False


def _opening(table: Table) -> list[Line]:
    """The lines up to the second row, each split in the likeliest way."""
    lines: list[Line] = []
    for _, splits in groupby(table.early_lines(), key=lambda line: line.number):
        ways = list(splits)
        # With decimal commas, a row may have more commas than delimiters.
        lines.append(next((w for w in ways if w.delimiter != "," and len(w.cells) > 1), ways[0]))
        if sum(_is_row(line.cells) for line in lines) == 2:
            break
    return lines
