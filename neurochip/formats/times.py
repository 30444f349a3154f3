"""A table's time column, by which the rows of a raster or of measurements are put in order.

- With a column `tick`, each row is at that tick, and ticks without a row are silent.
- Otherwise a time column is named `time`, `timestamp`, `date`, `datetime`, `elapsed`, `seconds`,
  `millis` or `micros`, with or without a unit, as in `Time [s]`. A first column also counts if it
  is named `t`, `ts` or `when`, or holds dates. A row is a tick if every step is within 10% of the
  median, and uneven steps need the key `tick_length`.
- With no time column, a row is a tick.

With `tick_length`, the earliest row is at tick 0. Each row starts at its nearest tick and holds
until the next row. Rows that share a tick all pulse in it, so a short pulse is never lost.

Times are numbers, ISO 8601 or common forms such as `31.01.2024 1:00 PM`. A `date` and a `time`
column are read together. `01/02/2024` is refused unless the other dates settle whether the day
comes first.
"""

import math
import re
import warnings
from collections.abc import Container, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurochip.formats.columns import Columns

_HEADING = re.compile(
    r"(?i)(elapsed[ _]?(time)?|time([ _]?stamp)?|date([ _/]?time)?|seconds|millis|micros)"
    r"( ?[(\[].*|[ _/]([mµun]?s|secs?|seconds|min|h|utc))?"
)
_FIRST_HEADING = re.compile(r"(?i)(t|ts|when)( ?[(\[].*|_[mµun]?s)?")
_DATE = re.compile(r"(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?!\d)")
_CLOCK = re.compile(r"(?i)(\d+):(\d\d)(?::(\d\d))?([.,]\d+)? ?(?:([ap])m)?(?: ?(?:z|utc|gmt))?$")
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?)?(Z|\+00:00|)")
_DATE_FORMS = ("%Y %m", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %Y")
_EPOCH, _DAY = datetime(1970, 1, 1), 86_400
_JITTER = 0.1
_SPREADSHEET_DAYS = 25_569, 73_051  # 1970 and 2100.

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def time_columns(header: Sequence[str], row: Sequence[str], taken: Container[int]) -> list[int]:
    """The time column, or a date's and a time of day's, among those not `taken`."""
    found = [
        column
        for column, name in enumerate(header)
        if column not in taken
        and (
            _HEADING.fullmatch(name)
            or (column == 0 and (_FIRST_HEADING.fullmatch(name) or _is_dated(row[0])))
        )
    ]
    dates = [column for column in found if _DATE.fullmatch(row[column])]
    clocks = [column for column in found if _CLOCK.match(row[column])]
    return [dates[0], clocks[0]] if dates and clocks else found[:1]


def _is_dated(cell: str) -> bool:
    date = _DATE.match(cell)
    return bool(date and 4 in (len(date[1]), len(date[4])))


class Times:
    """Collects the time of every row: a number as it stands, or a date in seconds.

    A date such as 01/02/2024 is kept both day first and month first, until the rest settles it.
    """

    def __init__(
        self, table: Columns, columns: Sequence[int], length: float | None, limit: int
    ) -> None:
        """`length` is a tick's, in the column's unit, and `limit` the last tick."""
        self._table, self.columns, self._length, self._limit = table, columns, length, limit
        self.counted = not columns or table.header[columns[0]].casefold() == "tick"
        self._rows = 0
        self._name = " and ".join(table.header[column] for column in columns)
        self._times: list[NDArray[Any]] = []
        self._lines: list[ArrayLike] = []
        self._dated: bool | None = None
        self._last_clock: float | None = None

    def present(self) -> Integers:
        """The ticks of the present chunk, if they are `counted`: by a `tick` column or by row."""
        if self.columns:
            return self._table.whole_numbers(self.columns[0], self._limit)
        first, self._rows = self._rows, self._rows + len(self._table.lines)
        return np.arange(first, self._rows)

    def read(self) -> None:
        """Take in the table's present chunk."""
        if self.counted:
            self._times.append(self.present())
            return
        table, first = self._table, self.columns[0]
        if self._dated is None:
            cell = table.cells[first][0].strip().removeprefix("-")
            self._dated = not re.fullmatch(r"(?i)[+−]?\d*[.,]?\d*(e[-+]?\d+)?", cell)
        if self._dated:
            times = sum(map(self._moments, self.columns))
        else:
            times = table.numbers(first)[:, None]
        assert isinstance(times, np.ndarray)
        if len(bad := np.flatnonzero(~np.isfinite(times).any(axis=1))):
            cell = table.cells[first][bad[0]]
            raise table.fault(table.lines[bad[0]], f"{self._name} = {cell!r:.60} is no time")
        self._times.append(times)
        self._lines.append(table.lines if isinstance(table.lines, range) else np.array(table.lines))

    def spans(self) -> tuple[Integers, Integers, Integers]:
        """After the last chunk: the rows in order, and the ticks at which each starts and stops.

        A row starts at the nearest tick and holds until the next row, for one tick at least.
        """
        if self.counted:
            ticks = np.concatenate(self._times)
            order = _in_order(ticks)
            return order, ticks[order], ticks[order] + 1
        order, starts = self._starts(self._length, self._limit)
        return order, starts, np.maximum(np.r_[starts[1:], 0], starts + 1)

    def _starts(self, length: float | None, limit: int) -> tuple[Integers, Integers]:
        times = self._settled(length)
        order = _in_order(times)
        in_days = not self._dated and _SPREADSHEET_DAYS[0] < times[0] < _SPREADSHEET_DAYS[1]
        times = times[order] - times[order[0]]
        if length is None:
            if (row := _first_uneven(times)) is not None:
                steps = np.diff(times)
                least = steps[steps > 0].min() if steps.any() else 1
                unit = " seconds" if self._dated else ""
                raise self._fault(
                    order[row],
                    f"the time column {self._name!r} is uneven: it steps by {steps[row - 1]:g}"
                    f"{unit} here, and mostly by {np.median(steps):g}. Set a tick's length under "
                    f"[network], such as tick_length = {least:g}, "
                    "or take a row for a tick with time_column = false",
                )
            return order, np.arange(len(times))
        if in_days and 0 < times[-1] < length / 2:
            raise self._fault(
                0,
                f"at tick_length = {length:g} all rows fall in one tick. If {self._name} counts a "
                "spreadsheet's days, write dates as 2024-01-31 12:00:00",
            )
        if times[-1] / length > limit:
            cause = f"at tick_length = {length:g}, this row is past the limit of {limit:,} ticks"
            raise self._fault(order[-1], cause)
        return order, np.floor(times / length + 0.500001).astype(np.int64)

    def _settled(self, length: float | None) -> Floats:
        """The one reading of the dates that is possible, or that makes no difference."""
        times = np.concatenate(self._times)
        readings = [reading for reading in times.T if not np.isnan(reading).any()]
        if len(readings) == 1 or (readings and np.ptp(readings[0] - readings[1]) < 1e-3):
            return readings[0]
        if length is None:
            even = [r for r in readings if _first_uneven(np.sort(r)) is None]
            if even and np.array_equal(_in_order(even[0]), _in_order(even[-1])):
                return even[0]
        raise self._fault(
            int(np.argmax(times[:, 0] != times[:, 1])),
            f"{self._name} is ambiguous: is the day or the month first? Write dates as 2024-01-31",
        )

    def _fault(self, row: int, cause: str) -> Exception:
        return self._table.fault(int(np.concatenate(self._lines)[row]), cause)

    def _moments(self, column: int) -> Floats:
        cells = self._table.cells[column]
        if iso := _PLAIN_ISO.fullmatch(cells[0]):
            # numpy is far quicker, but knows no time zones, and warns of them.
            with suppress(ValueError, Warning), warnings.catch_warnings(action="error"):
                plain = list(map(str.removesuffix, cells, repeat(iso[1]))) if iso[1] else cells
                if set(map(len, plain)) == {len(plain[0])}:
                    seconds = np.array(plain, "datetime64[us]").astype(np.int64) / 1e6
                    return np.column_stack([seconds, seconds])
        return self._table.column(column, self._seconds, (float, 2))

    def _seconds(self, cell: str) -> tuple[float, float]:
        cell = cell.strip()
        try:
            moment = datetime.fromisoformat(cell)
        except ValueError:
            pass
        else:
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
            return seconds, seconds
        seconds = 0.0
        if clock := _CLOCK.search(cell):
            cell = cell[: clock.start()].rstrip(" ,T")
            hour = int(clock[1]) % 12 + 12 * (clock[5] in "pP") if clock[5] else int(clock[1])
            seconds = 60 * hour + int(clock[2]) + 0.0
            if clock[3] or not clock[4]:  # Only 12:34.5 is minutes and seconds.
                seconds = 60 * seconds + int(clock[3] or 0)
            seconds += float((clock[4] or "0").replace(",", "."))
            if not cell:
                last, self._last_clock = self._last_clock, seconds
                if len(self.columns) == 1 and last is not None and abs(seconds - last) > _DAY / 2:
                    raise ValueError("may lie on another day; give the times their dates")
                return seconds, seconds
        day_first, month_first = _dates(cell)
        return day_first + seconds, month_first + seconds


def _in_order(times: NDArray[Any]) -> Integers:
    """Oldest first. Rows of one time keep their order, or reverse it in a file that runs back."""
    if times[0] > times[-1]:
        return len(times) - 1 - np.argsort(times[::-1], kind="stable")
    return np.argsort(times, kind="stable")


def _first_uneven(times: Floats) -> int | None:
    if len(steps := np.diff(times)) == 0:
        return None
    usual = np.median(steps)
    uneven = (abs(steps - usual) > _JITTER * usual) | (steps == 0)
    return int(uneven.argmax()) + 1 if uneven.any() else None


def _dates(text: str) -> tuple[float, float]:
    """A date in seconds, read day first and month first; NaN where that is impossible."""
    if date := _DATE.fullmatch(text):
        a, b, c = int(date[1]), int(date[3]), int(date[4])
        if len(date[1]) == 4:
            return _midnight(a, b, c), _midnight(a, b, c)
        year = c if c > 99 else c + (1900 if c > 68 else 2000)
        return _midnight(year, b, a), math.nan if date[2] == "." else _midnight(year, a, b)
    words = " ".join(re.split(r"[-/,. ]+", text))
    for form in _DATE_FORMS:
        with suppress(ValueError):
            seconds = (datetime.strptime(words, form) - _EPOCH).total_seconds()
            return seconds, seconds
    raise ValueError(
        "is no time: write a number or 2024-01-31 12:00:00, or ignore the column with "
        "time_column = false under [network]"
    )


def _midnight(year: int, month: int, day: int) -> float:
    try:
        return (datetime(year, month, day) - _EPOCH).total_seconds()
    except ValueError:
        return math.nan
