"""Logs as sessions of events: a CSV file with a column for each, or raw lines.

A session is one sequence for the automaton: the rows that share a cell, or the lines that share a
match of `pattern`. Sessions may be interleaved. Events keep the order of the file and are not
sorted by time. A log is held in memory, as three integers an event. Where the whole file is one
stream, each line gets its own verdict, so leave `boundaries` off.

A CSV file follows the rules for tables. White space within an event becomes `_`, and an empty
session or event is refused with its line. Case and punctuation in a heading make no difference, and
a usual name may end in `type`, `name`, `id`, `code` or `key`. Of several, the first in this order
is taken:

- **Session:** session, case, trace, block, blk, request, req, transaction, correlation, job,
  instance, sequence, user, pid.
- **Event:** event, activity, concept, action, template, event template, log key, syscall,
  operation, token, symbol.
- **Message:** message, content, msg.
"""

import logging
import re
from array import array
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from neurochip.chip_spec.automaton.log import LogSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, check_line_length
from neurochip.chip_spec.text import read_pieces
from neurochip.formats import log_templates
from neurochip.formats.progress import progress
from neurochip.formats.table import Table

logger = logging.getLogger(__name__)

MAX_EVENTS = 100_000_000
"""A log is held in memory, as its sessions may be interleaved."""

# Likeliest first. Each may be followed by "id", "name", "type" and the like.
_SESSION_NAMES = (
    *("session", "case", "caseconcept", "trace", "block", "blk", "request", "req", "transaction"),
    *("correlation", "job", "instance", "sequence", "user", "pid"),
)
_EVENT_NAMES = (
    *("event", "activity", "concept", "action", "template", "eventtemplate", "logkey", "syscall"),
    *("operation", "token", "symbol"),
)
_MESSAGE_NAMES = "message", "content", "msg"
_ENDINGS = "", "type", "name", "id", "code", "key"
_SESSION_PATTERNS = (
    r"blk_-?\d+",
    r"(?i)\b(?:session|trace|request|req|txn|transaction|job|order|task|conn)[-_]?(?:id)?"
    r"""["']?[=:_-] ?["']?([\w-]+)""",
    r"(?i)\b(?:session|request|transaction|job|order|task|connection) #?([\w-]*\d[\w-]*)",
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"\w\[(\d+)\]:",
)
_TIME = re.compile(r"\d\d:\d\d:\d\d|\d{4}[-/.]\d\d[-/.]\d\d|^\d{6} \d{6} .*[A-Za-z]{3}")
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?!\S)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SAMPLE_LINES = 1000

Row = tuple[int, str | None, str]
"""A line's number, its session if it names one, and its event or message."""


@dataclass(frozen=True)
class Events:
    """A log's events, session after session, and within each in the order of the file."""

    kinds: list[str]
    """The distinct events: their names, or the shapes of raw lines."""
    kind: NDArray[np.int64]
    lines: NDArray[np.int64]
    sessions: list[str]
    """In the order of their first lines. One stream has none."""
    starts: NDArray[np.int64]
    """Where each session, or the stream, begins."""


@dataclass(frozen=True)
class Survey:
    """The keys of an `[automaton]` that reads a log."""

    alphabet: list[str] | int
    log: dict[str, Any]


def with_options(log: LogSpec, **options: str | None) -> LogSpec:
    """`log` under a command's `session`, `event` and `pattern`."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    keys = log.model_dump(exclude_defaults=True)
    if given.keys() - {"event"}:
        keys = {key: keys[key] for key in keys.keys() - {"session", "pattern", "stream"}}
    try:
        return LogSpec.model_validate(keys | given)
    except ValidationError as error:
        [fault, *_] = error.errors()
        key = fault["loc"][0] if fault["loc"] else "pattern"
        raise InputError(f"--{key} {fault['msg'].removeprefix('Value error, ')}") from None


def read_log(
    name: str, pieces: Iterable[str], log: LogSpec, known: Container[str] = ()
) -> Events | Iterator[str]:
    """The events of a log; or, if it is a plain file of `known` tokens, its pieces back again."""
    pieces = iter(pieces)
    head = next(pieces, "")
    pieces = chain([head], pieces)
    if log.has_columns or (not log.raw and _is_table(name, head, known)):
        return _group(name, _table_rows(Table(name, _lines(name, pieces)), log), log)
    if log.raw:
        numbered = enumerate(_lines(name, pieces), 1)
        rows = ((number, None, text) for number, text in numbered if not text.isspace())
        return _group(name, rows if not log.pattern else _by_pattern(rows, log.pattern), log)
    return pieces


def looks_raw(text: str, known: Container[str] = ()) -> bool:
    """Whether these lines are messages, which tokens outside `known` make nearly all unfamiliar."""
    lines = _sample(text)
    strange = [[token for token in line.split() if token not in known] for line in lines]
    pairs = [(line, tokens) for line, tokens in zip(lines, strange, strict=True) if tokens]
    if (
        lines
        and sum(bool(_TIME.search(line) and " " in line) for line, _ in pairs) > len(lines) / 2
    ):
        return True
    wordy = sum(len(line.split()) <= 40 and len(_WORD.findall(line)) > 1 for line, _ in pairs)
    numbers = {token for token in chain(*strange) if any(map(str.isdigit, token))}
    return wordy >= 0.9 * len(lines) and len(numbers) >= max(8, len(lines) / 20)


def survey(path: PathLike, **options: str | None) -> Survey | None:
    """How to read this log, given any of `session`, `event` and `pattern`; None for tokens."""
    name, head = str(path), next(read_pieces(path))
    log = with_options(LogSpec(), **options)
    if not (log.session or log.event or _is_table(name, head, ())):
        if not (log.pattern or looks_raw(head)):
            return None
        pattern = log.pattern or _session_pattern(_sample(head))
        log = LogSpec(raw=True, pattern=pattern) if pattern else LogSpec(raw=True, stream=True)
    events = read_log(name, read_pieces(path), log)
    assert isinstance(events, Events)
    keys = log.model_dump(exclude_defaults=True)
    if not log.raw:
        return Survey(sorted(events.kinds, key=lambda kind: (len(kind), kind)), keys)
    count = len(log_templates.mine(events.kinds, log.similarity))
    return Survey(count + count // 4 + 2, keys)


def event_names(path: Path, log: LogSpec) -> list[str] | None:
    """The events of a CSV log, for an alphabet; None for a plain file of tokens."""
    events = read_log(str(path), read_pieces(path), log)
    return events.kinds if isinstance(events, Events) else None


def _sample(text: str) -> list[str]:
    return list(islice(filter(None, map(str.strip, text.split("\n"))), _SAMPLE_LINES))


def _session_pattern(lines: list[str]) -> str | None:
    """A usual mark of a session, if most lines have it, and it both varies and comes again."""
    for pattern in _SESSION_PATTERNS:
        found = Counter(s for _, s, _ in _by_pattern(((0, None, t) for t in lines), pattern) if s)
        if found.total() >= 0.8 * len(lines) and 1 < len(found) <= 0.7 * found.total():
            return pattern
    return None


def _lines(name: str, pieces: Iterable[str]) -> Iterator[str]:
    """Without the colours of a terminal."""
    begun, line = "", 1
    for piece in pieces:
        *whole, begun = (begun + _COLOUR.sub("", piece)).split("\n")
        check_line_length(name, len(whole[0] if whole else begun), line)
        line += len(whole)
        yield from (f"{text}\n" for text in whole)
    if begun:
        yield f"{begun}\n"


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _columns(header: Sequence[str], given: str | None, usual: Sequence[str]) -> list[int]:
    """The columns of the given name, or else those of the likeliest usual one."""
    if given in header:
        return [at for at, heading in enumerate(header) if heading == given]
    plain = [_plain(heading) for heading in header]
    for stem in [_plain(given)] if given else usual:
        names = [stem] if given else [stem + ending for ending in _ENDINGS]
        if name := next((name for name in names if name and name in plain), None):
            return [at for at, heading in enumerate(plain) if heading == name]
    return []


def _is_table(name: str, head: str, known: Container[str]) -> bool:
    """Tables are saved as .log too, and tokens as .csv, so what a file holds outweighs its name."""

    def heads_a_log(cells: list[str]) -> bool:
        unknown = len(cells) > 1 and not all(cell in known for cell in cells)
        both = _columns(cells, None, _EVENT_NAMES) and _columns(cells, None, _SESSION_NAMES)
        return bool(unknown and both)

    lines = _sample(head)[:100]
    if Path(name).suffix.lower() in (".csv", ".tsv") and not any(
        line.split()[0] in known or not re.search("[,;\t|]", line) for line in lines[-2:]
    ):
        return bool(lines)
    if not _plain(head[: 1 << 14]).strip("0123456789"):
        return False
    return any(heads_a_log(line.cells) for line in Table(name, _lines(name, [head])).early_lines())


def _table_rows(table: Table, log: LogSpec) -> Iterator[Row]:
    usual = _MESSAGE_NAMES if log.raw else _EVENT_NAMES
    wanted: dict[str, tuple[str | None, Sequence[str]]] = {"event": (log.event, usual)}
    if not (log.pattern or log.stream):
        wanted["session"] = log.session, _SESSION_NAMES
    if not table.find_header(lambda cells: all(_columns(cells, *w) for w in wanted.values())):
        lines = islice(table.early_lines(), 10)
        header = max((line.cells for line in lines), key=len, default=[])
        key = next((key for key in wanted if not _columns(header, *wanted[key])), "event")
        named = f"column {wanted[key][0]!r}" if wanted[key][0] else f"{key} column"
        raise InputError(
            f"{table.name}: no {named} among {', '.join(header)!r:.200}; name it with --{key}, "
            f'or with {key} = "NAME" under [automaton.log]'
            + (", or set stream = true there if the log has no sessions" * (key == "session"))
            + (". For a column of numbers, use design monitor --column" * (named == "event column"))
        )
    places = {key: _columns(table.header, *names) for key, names in wanted.items()}
    for [place, *others] in places.values():
        if others:
            raise InputError(f"{table.name}: two columns are named {table.header[place]!r}")
    table.begin()
    for count in table.chunks():
        cells = {key: list(map(str.strip, table.cells[at])) for key, [at] in places.items()}
        for key, column in cells.items():
            if "" in column:
                heading = table.header[places[key][0]]
                cause = f"the {key} column, {heading!r}, is empty; fill it in or remove the row"
                raise table.fault(table.lines[column.index("")], cause)
        sessions: Iterable[str | None] = cells.get("session", [None] * count)
        if log.pattern:
            whole = ((0, None, " ".join(row)) for row in zip(*table.cells, strict=True))
            sessions = (session for _, session, _ in _by_pattern(whole, log.pattern))
        yield from zip(table.lines, sessions, cells["event"], strict=True)


def _by_pattern(rows: Iterable[Row], pattern: str) -> Iterator[Row]:
    """The session's name is masked in the message, as it need not have a digit."""
    expression = re.compile(pattern)
    search, group = expression.search, expression.groups
    for number, _, text in rows:
        if (found := search(text)) and found[group]:
            yield number, found[group], f"{text[: found.start(group)]}0{text[found.end(group) :]}"
        else:
            yield number, None, text


def _group(name: str, rows: Iterable[Row], log: LogSpec) -> Events:
    kinds: dict[str, int] = {}
    sessions: dict[str | None, int] = {}
    columns, strays, first_stray = array("q"), 0, 0

    @lru_cache(1 << 16)
    def kind_of(text: str) -> int:
        kind = log_templates.shape(text) if log.raw else "_".join(text.split())
        return kinds.setdefault(kind, len(kinds))

    rows = iter(rows)
    for number, session, text in progress(islice(rows, MAX_EVENTS), "Reading", "events"):
        if session is None and log.pattern:
            strays, first_stray = strays + 1, first_stray or number
        else:
            kind = kind_of(log_templates.outline(text) if log.raw else text)
            columns.extend((sessions.setdefault(session, len(sessions)), kind, number))
    if next(rows, None):
        raise InputError(f"{name}: has more than the limit of {MAX_EVENTS:,} events; split it")
    if strays and not columns:
        raise InputError(f"{name}: the pattern {log.pattern} finds a session in no line")
    if strays:
        message = "%s: left out %s of the lines, as they name no session; the first is line %d"
        logger.warning(message, name, f"{strays:,}", first_stray)
    table = np.frombuffer(columns, np.int64).reshape(-1, 3)
    owners, kind_column, lines = table[np.argsort(table[:, 0], kind="stable")].T
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    return Events(list(kinds), kind_column, lines, [s for s in sessions if s is not None], starts)
