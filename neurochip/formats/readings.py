"""One column of numbers from a CSV file, a live pipe or an array, a block at a time.

Rows count in the order in which they stand. The first column is copied to the output as the time,
and is not read. `-` is standard input.

The host rounds a reading to the nearest sample, and clips it to the port. A missing reading, such
as an empty cell or NaN, keeps its row, with score 0 and no alarm. It is sent as a `replay` word, so
the automaton fills in its prediction. After three or more, the next reading has `start`.
"""

import codecs
import io
import os
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, check_decoded, check_line_length, reading
from neurochip.formats.columns import MISSING, find_columns
from neurochip.formats.film import map_npy
from neurochip.formats.sources import InputFile
from neurochip.formats.table import Table, is_value

STANDARD_INPUT = "-"
_BLOCK_ROWS = 1 << 16
_BURST_BYTES = 1 << 20


class Readings(NamedTuple):
    values: NDArray[np.float64]
    """NaN where a reading is missing."""
    times: Sequence[str] = ()
    """The file's first column as it stands, unless that holds the readings."""


def is_live(source: Any) -> bool:
    """Whether this is a pipe or the like, which can be read only once."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    return str(path) == STANDARD_INPUT or (path.exists() and not path.is_file())


def read_readings(source: Any, column: str | None) -> Iterator[Readings]:
    """The rows of a file, "-", a frame or a list. Only a source of one column needs no `column`."""
    if is_live(source):
        pipe = _Pipe(source)
        name = "standard input" if str(source) == STANDARD_INPUT else source
        return _from_table(Table(name, iter(pipe)), column, pipe)
    if not isinstance(source, str | os.PathLike):
        return _from_array(source, column, "the readings")
    file = InputFile(source)
    if file.kind == "sound":
        raise InputError(f"{source}: is sound; a stream of readings is CSV or .npy")
    if file.kind != "array":
        return _from_table(Table(source), column, None)
    return _from_array(map_npy(file), column, str(source))


class _Pipe:
    """Lines that are read as they come, however many that is at a time."""

    def __init__(self, path: PathLike) -> None:
        self._path = path
        self.waiting: deque[str] = deque()

    def __iter__(self) -> Iterator[str]:
        utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
        decoder, begun, line = io.IncrementalNewlineDecoder(utf8, translate=True), "", 1
        target = 0 if str(self._path) == STANDARD_INPUT else os.fspath(self._path)
        with reading(self._path), io.FileIO(target, closefd=target != 0) as pipe:
            while burst := pipe.read(_BURST_BYTES):
                text, end, begun = (begun + decoder.decode(burst)).rpartition("\n")
                line += self._take(text + end, line)
                check_line_length(self._path, len(begun), line)
                while self.waiting:
                    yield self.waiting.popleft()
            self._take(begun + decoder.decode(b"", final=True), line)
        yield from self.waiting

    def _take(self, text: str, line: int) -> int:
        check_decoded(self._path, text, line)
        self.waiting.extend(io.StringIO(unicodedata.normalize("NFC", text)))
        return len(self.waiting)


def _from_table(table: Table, column: str | None, pipe: _Pipe | None) -> Iterator[Readings]:
    place = _find_column(table, column)
    table.begin([place], ordered=True, gaps=True)
    for _ in table.chunks(pipe.waiting.__len__ if pipe else None):
        yield Readings(table.numbers(place), table.cells[0] if place else ())


def _find_column(table: Table, column: str | None) -> int:
    if (first := next(table.early_lines(), None)) is None:
        raise InputError(f"{table.name}: has no rows")
    [cell, *others] = first.cells
    if not others and cell != column and (is_value(cell) or cell.casefold() in MISSING):
        table.assume_header([column or "value"], first)
        return 0
    if column is None:
        if not others and table.find_header(lambda cells: len(cells) == 1):
            return 0
        problem = "which column holds the readings?"
    elif table.find_header(lambda cells: find_columns(cells, [column])):
        [place, *twins] = find_columns(table.header, [column])[column]
        if twins:
            raise InputError(f"{table.name}: two columns are named {column!r}")
        return place
    else:
        problem = f"no column is named {column!r}."
    lines = (line.cells for line in table.early_lines() if line.number <= first.number + 1)
    widest: list[str] = max(lines, key=len)
    header = ", ".join(first.cells if others else widest)
    raise InputError(f"{table.name}: {problem} The file has {header!r:.200}; give one as --column")


def _from_array(source: Any, column: str | None, name: str) -> Iterator[Readings]:
    if hasattr(source, "columns") or isinstance(source, dict):
        if column not in source:
            raise InputError(f"{name}: no column is named {column!r}")
        source = source[column]
    try:
        values = np.asarray(source)
        if values.dtype.kind in "cmMV":  # These would turn into numbers, but not the right ones.
            raise TypeError
        values = values if values.dtype.kind in "biuf" else values.astype(object).astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: must be numbers, with NaN or None for a missing one") from None
    if values.ndim > 1 and values.shape[1:] != (1,):
        raise InputError(f"{name}: must be one column of numbers, not of shape {values.shape}")
    values = values.reshape(-1)
    starts = range(0, len(values), _BLOCK_ROWS)
    return (Readings(values[at : at + _BLOCK_ROWS].astype(float)) for at in starts)
