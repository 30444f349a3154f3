"""A CSV file or stream, read once and in bounded memory, by these rules.

1. Blank lines and comments are nothing.
2. The header is the first line that names the columns. Titles may stand above it, but no row.
3. Rows of units or types directly under the header, and repeats of them or of it, are read past.
4. Every other line is a row, and has the header's cells.
5. Where a row's place is its time, a row of empty cells amid the others, or a total, is refused.

A table is UTF-8, delimited by commas, semicolons, tabs or `|`, under any name. Whatever the rules
do not settle is refused with its line.

- A *comment* starts with `#`, `//`, `%`, or `;` if that is not the delimiter. Under the header,
  `#7,0,1` is a row: a comment has a space after its mark, or another number of cells.
- The *header* lies in the first 100 lines. Letter case, decomposed accents and other columns make
  no difference. A comment serves if no other line does.
- A line above the header is a *row* if it has its numbers in the same columns as the first below.
- *Units or types* are up to three rows with words where numbers are due, and no number.
- A *total* is a last row that starts with `Total`, `Sum`, `Mean`, `Count` or the like, or words in
  a first column of numbers.
"""

import csv
import re
from collections.abc import Callable, Collection, Container, Iterator
from itertools import chain, count, islice, repeat
from typing import NamedTuple

from neurochip.chip_spec.files import PathLike, read_lines
from neurochip.formats.columns import MISSING, Columns

_DELIMITERS = ",;\t|"
_COMMENT_MARKS = ("#", "//", ";", "%")
_HEADER_WITHIN_LINES = 100
_MAX_UNIT_ROWS = 3
_CHUNK_CELLS = 1 << 17
_VALUE = re.compile(r"(?i)[-+−]?[.,]?\d[-+\d.,:/ etz]*|true|false|yes|no")
_NO_UNIT = re.compile(
    r"(?i)(?!1/)[-+−<>]?[.,]?\d|#\w|[-+]?inf|err|fail|(on|off|true|false|yes|no)$|.*\d[.,]\d"
)
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|average|mean|median|count|min|max):?")
_WORDS = re.compile(r"(?m)^ *[^\W\d_][^\d\n]*$")


class Line(NamedTuple):
    """An early line, split by one of the delimiters."""

    cells: list[str]
    number: int
    delimiter: str


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a time or a truth value, and so like no heading."""
    return bool(_VALUE.fullmatch(cell))


class Table(Columns):
    """Call `find_header` or `assume_header`, then `begin`, then `chunks`."""

    def __init__(self, path: PathLike, lines: Iterator[str] | None = None) -> None:
        super().__init__(str(path))
        self._rest = read_lines(path) if lines is None else lines
        self._head: list[str] = []  # Grows only on demand, so that a live stream is not held up.
        self._delimiter, self._read = ",", 0
        self._headings: list[list[str]] = []
        self._ordered = self._gaps = False
        self._empty_row = 0

    def early_lines(self, *, comments: bool = False) -> Iterator[Line]:
        """Each way to split each early line, likeliest first; or to split each comment."""
        for number, text in islice(self._lines_after(0), _HEADER_WITHIN_LINES):
            for delimiter in sorted(_DELIMITERS, key=text.count, reverse=True):
                mark = _mark(text, delimiter)
                if (bool(mark) or text.startswith("; ")) == comments:
                    for start in dict.fromkeys([len(mark), 0]):  # A heading may start with %.
                        if any(cells := _cells(text[start:], delimiter)):
                            yield Line(cells, number, delimiter)
                if delimiter not in text:
                    break

    def find_header(self, suits: Callable[[list[str]], object]) -> bool:
        """Take the first line that `suits`. A comment serves if no other line does."""
        lines = chain(self.early_lines(), self.early_lines(comments=True))
        if (found := next((line for line in lines if suits(line.cells)), None)) is None:
            return False
        self._take(found.cells, found.number, found.delimiter)
        # A title may list the names too, and then the header follows it.
        for line in self._rows_ahead():
            if any(map(is_value, line.cells)) or not suits(line.cells):
                break
            self._take(line.cells, line.number, line.delimiter)
        self._refuse_rows_above()
        return True

    def assume_header(self, header: list[str], first_row: Line) -> None:
        self._take(header, first_row.number - 1, first_row.delimiter)

    def early_rows(self) -> Iterator[list[str]]:
        """Those of the first few rows that hold a value."""
        rows = (line.cells for line in islice(self._rows_ahead(), _MAX_UNIT_ROWS + 1))
        return (cells for cells in rows if any(map(is_value, cells)))

    def first_row(self) -> list[str]:
        """The first row that holds a value, so no units; empty cells if none is near."""
        row = next(self.early_rows(), [])
        return row + [""] * (len(self.header) - len(row))

    def begin(
        self,
        numeric: Collection[int] = (),
        *,
        known: Container[str] = (),
        ordered: bool = False,
        gaps: bool = False,
    ) -> None:
        """Say what the rows are.

        Rows of units have words in the `numeric` columns, and none of the `known` cells of data.
        `ordered` says that a row's place is its time, and `gaps` that readings may be missing.
        """
        self._ordered, self._gaps = ordered and 0 not in numeric, ordered and gaps
        units: list[Line] = []
        for line in islice(self._rows_ahead(), _MAX_UNIT_ROWS + 1) if numeric else ():
            words = {cell.casefold() for at, cell in enumerate(line.cells) if at in numeric}
            if words <= MISSING or any(_NO_UNIT.match(c) or c in known for c in line.cells):
                self._headings += [unit.cells for unit in units]
                self._read = units[-1].number if units else self._read
                return
            units.append(line)

    def chunks(self, waiting: Callable[[], int] | None = None) -> Iterator[int]:
        """`waiting` says how many lines of a live stream have come, so that none is held back."""
        lines = chain(self._head[self._read :], self._rest)
        numbered, total, size = None, None, _CHUNK_CELLS // len(self.header) + 1
        while chunk := list(islice(lines, min(size, max(waiting(), 1)) if waiting else size)):
            self._read += self._split(chunk) or self._parse(chunk, lines)
            if not self.lines:
                continue
            if self._ordered:
                numbered = is_value(self.cells[0][0].strip()) if numbered is None else numbered
                total = self._closing_total(total, numbered)
            yield len(self.lines)
        if total:
            raise total

    def _take(self, header: list[str], read: int, delimiter: str) -> None:
        self.header, self._read, self._delimiter = header, read, delimiter
        self._comma_may_group = delimiter != ";"
        self._headings = [] if all(map(is_value, filter(None, header))) else [header]

    def _lines_after(self, read: int) -> Iterator[tuple[int, str]]:
        for index in count(read):
            if index == len(self._head):
                if (text := next(self._rest, None)) is None:
                    return
                self._head.append(text)
            yield index + 1, self._head[index]

    def _rows_ahead(self) -> Iterator[Line]:
        for number, text in islice(self._lines_after(self._read), _HEADER_WITHIN_LINES):
            if not self._is_nothing(text) and any(cells := _cells(text, self._delimiter)):
                yield Line(cells, number, self._delimiter)

    def _is_nothing(self, text: str) -> bool:
        """`#7,0,1` and `#N/A,1` are rows: a mark needs a space after it, or another width."""
        if not (mark := _mark(text, self._delimiter)):
            return not text.strip() and self._delimiter not in text
        spaced = text.lstrip(mark)[:1] in " \n"
        return spaced or len(_cells(text, self._delimiter)) != len(self.header)

    def _refuse_rows_above(self) -> None:
        """A row, unlike a title, has its values in the same columns as the first row below."""
        if self._read == 1:
            return
        below = self.first_row()
        for number, text in enumerate(self._head[: self._read - 1], 1):
            cells = _cells(text, self._delimiter)
            if _mark(text, self._delimiter) or len(cells) != len(self.header):
                continue
            pairs = zip(cells, below, strict=False)
            alike = all(is_value(a) == is_value(b) for a, b in pairs if b and a)
            if alike and any(map(is_value, cells)) and (all(cells) or not all(below)):
                raise self.fault(
                    self._read,
                    f"the header stands below line {number}, which reads as a row; move the "
                    "header to the top, or start that line with # if it is a title",
                )

    def _split(self, chunk: list[str]) -> int:
        """The quick way, for lines that are all plain rows. Returns how many it read."""
        width, text = len(self.header), "".join(chunk).removesuffix("\n")
        if '"' in text or set(map(str.count, chunk, repeat(self._delimiter))) != {width - 1}:
            return 0
        if self._empty_row or any(mark[0] in text and _starts(text, mark) for mark in self._marks):
            return 0
        cells = text.replace("\n", self._delimiter).split(self._delimiter)
        unplain = {"", *(heading[0] for heading in self._headings)}
        if not unplain.isdisjoint(map(str.strip, cells[::width])):
            return 0
        self.cells = [cells[column::width] for column in range(width)]
        self.lines = range(self._read + 1, self._read + len(chunk) + 1)
        return len(chunk)

    @property
    def _marks(self) -> list[str]:
        return [mark for mark in _COMMENT_MARKS if mark != self._delimiter]

    def _parse(self, chunk: list[str], more: Iterator[str]) -> int:
        """The whole of the rules. A quoted cell may run on into `more`."""
        texts, held = chain(chunk, more), list[str]()
        source = iter(lambda: held.pop() if held else next(texts, None), None)
        reader = csv.reader(source, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        rows, lines, skipped = [], [], 0
        while (read := skipped + reader.line_num) < len(chunk):
            line, text = self._read + read + 1, next(texts)
            if (text[0] in "#/;%" or text.isspace()) and self._is_nothing(text):
                skipped += 1
                continue
            held.append(text)
            try:
                cells = list(map(str.strip, next(reader)))
            except csv.Error as error:
                raise self.fault(line, f"not CSV: {error}") from None
            if not any(cells):
                self._empty_row = self._empty_row or (line if self._gaps else 0)
            elif self._empty_row:
                raise self.fault(
                    self._empty_row,
                    "a row of empty cells could be a gap or a missing reading; remove it, or "
                    "write NaN in its cells",
                )
            elif cells not in self._headings:
                rows.append(cells if len(cells) == len(self.header) else self._fitted(cells, line))
                lines.append(line)
        self.cells, self.lines = list(zip(*rows, strict=True)), lines
        return read

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """Cells may be left out or added only where they, or their headings, are empty."""
        width = len(self.header)
        if any(row[width:]) or any(self.header[len(row) :]):
            text = self._delimiter.join(row)
            raise self.fault(line, f"{text!r:.60} has {len(row)} cells, but the header has {width}")
        return row[:width] + [""] * (width - len(row))

    def _closing_total(self, earlier: Exception | None, numbered: bool) -> Exception | None:
        """The fault to raise if no row follows. Words amid numbered rows are one at once."""
        labels = self.cells[0]

        def fault(row: int) -> Exception:
            text = self._delimiter.join(column[row] for column in self.cells)
            cause = f"{text!r:.60} looks like a total or a note, and would pass for a row"
            return self.fault(self.lines[row], f"{cause}; remove it, or start it with #")

        if numbered:
            for words in _WORDS.findall("\n".join(labels)):
                if words in labels and words.strip().casefold() not in MISSING:
                    raise fault(labels.index(words))
        row = len(labels)
        while row and (
            _TOTAL.fullmatch(label := labels[row - 1].strip()) or (numbered and not label)
        ):
            row -= 1
        if row == len(labels):
            return None
        return earlier if earlier and not row else fault(row)


def _mark(text: str, delimiter: str) -> str:
    return next((m for m in _COMMENT_MARKS if m != delimiter and text.startswith(m)), "")


def _starts(text: str, mark: str) -> bool:
    return text.startswith(mark) or f"\n{mark}" in text


def _cells(text: str, delimiter: str) -> list[str]:
    try:
        row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in row]
