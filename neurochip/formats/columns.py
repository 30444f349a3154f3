"""Named columns of text cells, read a chunk of rows at a time, and the numbers in them."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError

MISSING = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"}
_FORMULA_STARTS = ("=", "+", "-", "@")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def csv_cell(text: str) -> str:
    """A name as a CSV cell that a spreadsheet shows as text and never runs as a formula."""
    if text.startswith(_FORMULA_STARTS):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search('[",;]', text) else text


class Names(dict[str, int]):
    """Finds a name as it was written or, where that is unambiguous, in another case."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__((name, index) for index, name in enumerate(names))
        self._folded: dict[str, int | None] = {}
        for name, index in self.items():
            self._folded[name.casefold()] = None if name.casefold() in self._folded else index

    def find(self, cell: str) -> int | None:
        cell = cell.strip()
        if cell not in self and cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS):
            cell = cell[1:]
        return self.get(cell, self._folded.get(cell.casefold()))


def find_columns(header: Sequence[str], wanted: Sequence[str]) -> dict[str, list[int]]:
    """The columns that bear each wanted name. Names that the header lacks are left out."""
    names = Names(wanted)
    found: dict[str, list[int]] = {}
    for column, cell in enumerate(header):
        if (index := names.find(cell)) is not None:
            found.setdefault(wanted[index], []).append(column)
    return found


class _Parsed(dict[str, Any]):
    """Parses each distinct cell once."""

    def __init__(self, parse: Callable[[str], Any]) -> None:
        self._parse = parse

    def __missing__(self, cell: str) -> Any:
        self[cell] = value = self._parse(cell)
        return value


class Columns(ABC):
    """`chunks` steps through the rows. The other methods read the present chunk."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.header: list[str] = []
        self.cells: Sequence[Sequence[str]] = []
        self.lines: Sequence[int] = []
        self._decimal_mark, self._comma_may_group = "", True

    @abstractmethod
    def chunks(self) -> Iterator[int]:
        """Fill `cells`, column by column, and `lines`; yields how many rows they hold."""

    def fault(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")

    def column(self, index: int, parse: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
        """One column. `parse` says in a ValueError what is wrong with a cell."""
        cells, parsed = self.cells[index], _Parsed(parse)
        try:
            return np.fromiter(map(parsed.__getitem__, cells), dtype, len(cells))
        except ValueError as error:
            row = next(row for row, cell in enumerate(cells) if cell not in parsed)
            cause = f"{self.header[index]} = {cells[row]!r:.60} {error}"
            raise self.fault(self.lines[row], cause) from None

    def numbers(self, index: int) -> NDArray[np.float64]:
        """A column as `number` reads it."""
        cells = self.cells[index]
        if self._decimal_mark != ",":
            with suppress(ValueError):
                values = np.fromiter(map(float, cells), float, len(cells))
                if not self._decimal_mark and "." in "".join(cells):
                    self._decimal_mark = "."
                return values
        return self.column(index, self.number, float)

    def whole_numbers(self, index: int, limit: int) -> NDArray[np.int64]:
        """A column of numbers from 0 to `limit`."""
        cells = self.cells[index]
        if (digits := "".join(cells)).isascii() and digits.isdigit():
            numbers = np.fromstring(" ".join(cells), np.int64, sep=" ")
            if len(numbers) == len(cells) and numbers.max() <= limit:
                return numbers

        def parse(cell: str) -> int:
            if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell.strip()):
                raise ValueError("is ambiguous; write whole numbers without separators")
            value = self.number(cell)
            if not (0 <= value <= limit and value.is_integer()):
                raise ValueError(f"must be a whole number from 0 to {limit:,}")
            return int(value)

        return self.column(index, parse, np.int64)

    def number(self, cell: str) -> float:
        """A number with a decimal point or comma, the same throughout; NaN for a missing one."""
        cell = cell.strip().replace("−", "-")
        if cell.casefold() in MISSING:
            return math.nan
        if self._comma_may_group and not self._decimal_mark and _THOUSANDS.fullmatch(cell):
            raise ValueError("is ambiguous; use a decimal point and no thousands separator")
        try:
            value = float(cell.replace(",", "."))
        except ValueError:
            raise ValueError("must be a number, with no unit or thousands separator") from None
        if mark := "," if "," in cell else "." if "." in cell else "":
            if self._decimal_mark not in ("", mark):
                raise ValueError("is ambiguous: the file has numbers with both . and ,")
            self._decimal_mark = mark
        return value
