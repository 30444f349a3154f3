"""The three kinds of tabular film: events, a raster and measurements."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.base import suggest
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.inputs import InputSpec, Level
from neurochip.formats.columns import Columns, Names, find_columns
from neurochip.formats.film import MAX_TICK, Chunk, Integers, check_pulses
from neurochip.formats.frames import Frame
from neurochip.formats.progress import progress_by
from neurochip.formats.table import Line, Table, is_value
from neurochip.formats.times import Times, time_columns
from neurochip.golden_model.network.levels import Ranges

_BITS = {"false": 0, "true": 1, "no": 0, "yes": 1}
_LONG_BIT = re.compile(r"\+?([01])(\.0{0,2}|\.0{4,}|(\.0*)?e\+0+)?")  # 1.000 may be a thousand.
_BLOCK_CELLS = 1 << 20

Flags = NDArray[np.bool_]


class Roles(NamedTuple):
    """What a header offers. With neither levels nor bits, it is that of events."""

    columns: dict[str, list[int]]
    levels: Sequence[Level] = ()
    bits: Sequence[str] = ()


def event_roles(header: list[str]) -> Roles | None:
    """`neuron` serves as `input`, so that one run can feed another."""
    found = find_columns(header, ["tick", "input", "neuron"])
    source = found.get("input") or found.get("neuron")
    return Roles({"tick": found["tick"], "input": source}) if source and "tick" in found else None


def roles_of(header: list[str], spec: InputSpec) -> Roles | None:
    all_inputs = len(header) >= len(spec.inputs) and set(header) == set(spec.inputs)
    if not all_inputs and (events := event_roles(header)):
        return events
    for levels in (spec.levels, ()) if spec.levels else [()]:
        bits = _unmeasured(spec, levels)
        wanted = list(dict.fromkeys([*(level.column for level in levels), *bits]))
        if len(header) >= len(wanted) == len(columns := find_columns(header, wanted)):
            return Roles(columns, levels, bits)
    return None


def table_chunks(table: Table | Frame, spec: InputSpec) -> Iterator[Chunk]:
    """The pulses of a table that has its header."""
    if (roles := roles_of(table.header, spec)) is None:
        raise _lacking(table.name, [table.header], spec)
    columns = {name: _only(table, name, found) for name, found in roles.columns.items()}
    if roles.levels or roles.bits:
        return _rows(table, spec, roles, columns)
    return _events(table, spec, columns["tick"], columns["input"])


def assume_header(table: Table, spec: InputSpec) -> None:
    """Give a table a header, if its first row leaves no doubt about its kind."""
    first = next(table.early_lines(), None)
    if first is None:
        raise InputError(f"{table.name}: is empty; events start with the header tick,input")
    cells = first.cells
    events = is_event(first) and Names(spec.inputs).find(cells[1]) is not None
    raster = len(cells) == len(spec.inputs) and not spec.levels and all(map(is_bit, cells))
    if events == raster:
        raise _lacking(table.name, [line.cells for line in table.early_lines()], spec)
    table.assume_header(["tick", "input"] if events else list(spec.inputs), first)


def is_event(line: Line) -> bool:
    return len(line.cells) == 2 and line.cells[0].isdigit()


def is_tabular(table: Table) -> bool:
    """Whether half the early lines are short cells, one of them a number, and so no prose."""
    lines: dict[int, list[str]] = {}
    for cells, number, _ in table.early_lines():
        lines.setdefault(number, cells)
    return bool(lines) and 2 * sum(map(_is_row, lines.values())) >= len(lines)


def _is_row(cells: list[str]) -> bool:
    if len(cells) == 1:  # Events with a space for a delimiter.
        return bool(re.fullmatch(r"\d+ +[^\d\s]\S*", cells[0]))
    short = all(cell.count(" ") < 2 for cell in cells)
    return short and any(cell[:1].isdigit() and is_value(cell) for cell in cells)


def _unmeasured(spec: InputSpec, levels: Sequence[Level]) -> list[str]:
    measured = {name for level in levels for name in level.ranges}
    return [name for name in spec.inputs if name not in measured]


def _lacking(name: str, lines: list[list[str]], spec: InputSpec) -> InputError:
    wanted = [*dict.fromkeys(x.column for x in spec.levels), *_unmeasured(spec, spec.levels)]
    header = max(lines, key=lambda cells: len(find_columns(cells, wanted[:100])))
    found = find_columns(header, wanted)
    missing = ", ".join(name for name in wanted if name not in found)
    return InputError(
        f"{name}: found no header. Events need the columns tick and input; "
        f"{'measurements need each level' if spec.levels else 'a raster needs each input'}'s "
        f"column, but {', '.join(header)!r:.80} lacks {missing:.80}"
    )


def _only(table: Columns, name: str, columns: list[int]) -> int:
    if len(columns) > 1:
        raise InputError(f"{table.name}: the header has two columns for {name}")
    return columns[0]


def _events(table: Columns, spec: InputSpec, tick: int, source: int) -> Iterator[Chunk]:
    inputs = Names(spec.inputs)

    def parse(cell: str) -> int:
        if (index := inputs.find(cell)) is None:
            raise ValueError(f"is no input of the spec; {suggest(cell, spec.inputs)}")
        return index

    if isinstance(table, Table):
        table.begin([tick], known=inputs)
    for _ in progress_by(int, table.chunks(), "rows"):
        yield table.whole_numbers(tick, MAX_TICK), table.column(source, parse, np.int64), 0


def _clock(table: Table | Frame, spec: InputSpec, taken: set[int]) -> list[int]:
    """The columns that say when each row is."""
    if spec.time_column is False:
        return []
    name = spec.time_column or "tick"
    named = find_columns(table.header, [name]).get(name)
    if named and (spec.time_column or named[0] not in taken):
        return [_only(table, name, named)]
    if spec.time_column:
        raise InputError(f"{table.name}: has no column {name!r}, which is the spec's time_column")
    found = time_columns(table.header, table.first_row(), taken)
    if spec.tick_length and not found and len(table.header) > len(taken):
        raise InputError(
            f"{table.name}: the spec has a tick_length, but no column is named as a time; "
            'add time_column = "NAME" under [network]'
        )
    return found


def begin_rows(table: Table | Frame, spec: InputSpec, roles: Roles) -> Times:
    """Start on a raster or measurements. A row is a tick, unless a time column says otherwise."""
    taken = {found[0] for found in roles.columns.values()}
    clock = _clock(table, spec, taken)
    if isinstance(table, Table):
        table.begin({*taken, *clock}, ordered=not clock, gaps=bool(roles.levels))
    return Times(table, clock, spec.tick_length, MAX_TICK)


def _rows(
    table: Table | Frame, spec: InputSpec, roles: Roles, columns: dict[str, int]
) -> Iterator[Chunk]:
    times = begin_rows(table, spec, roles)
    entering = [
        spec.input_index[name]
        for level in roles.levels
        if level.pulse == "entering"
        for name in level.ranges
    ]
    chunks = progress_by(int, table.chunks(), "rows")
    states = (_states(table, spec, roles, columns, rows) for rows in chunks)
    if times.counted and not (entering and times.columns):
        spans = _as_they_come(times, states)
    else:
        spans = _by_time(times, states, len(spec.inputs))
    before = np.zeros((len(entering), 1), bool)
    for state, starts, stops in spans:
        inside = state[entering]
        state[entering] = inside & ~np.hstack([before, inside[:, :-1]])
        before = inside[:, -1:]
        inputs, rows = np.nonzero(state)
        yield starts[rows], inputs, int(stops.max())
        if (held := stops - starts > 1).any():
            state[entering] = False
            # One wrong time would fill the disk.
            about = f"{table.name}: with each row held until the time of the next, it"
            check_pulses(int(state[:, held].sum(axis=0) @ (stops - starts)[held]), about)
            yield from _held(state[:, held], starts[held] + 1, stops[held])


def _states(
    table: Columns, spec: InputSpec, roles: Roles, columns: dict[str, int], rows: int
) -> Flags:
    """For each input and row of the present chunk, whether the input is on or in its range."""
    state = np.zeros((len(spec.inputs), rows), bool)
    for name in roles.bits:
        state[spec.input_index[name]] = table.column(columns[name], _bit, bool)
    measured = dict.fromkeys(level.column for level in roles.levels)
    numbers = {column: table.numbers(columns[column]) for column in measured}
    for level in roles.levels:
        inputs = [spec.input_index[name] for name in level.ranges]
        state[inputs] = Ranges(level.ranges.values()).contain(numbers[level.column])
    return state


Spans = Iterator[tuple[Flags, Integers, Integers]]
"""Rows' states, with the tick at which each starts and the tick before which it stops."""


def _as_they_come(times: Times, states: Iterator[Flags]) -> Spans:
    for state in states:
        ticks = times.present()
        yield state, ticks, ticks + 1


def _by_time(times: Times, states: Iterator[Flags], width: int) -> Spans:
    """The states wait in a temporary file until every row's time is known."""
    with tempfile.TemporaryFile() as file:
        for state in states:
            file.write(np.packbits(state.T, axis=1).tobytes())
            times.read()
        if not file.tell():
            return
        file.flush()
        order, starts, stops = times.spans()
        packed = np.memmap(file, np.uint8, "r").reshape(len(order), -1)
        for first in range(0, len(order), step := _BLOCK_CELLS // max(width, 16)):
            rows = slice(first, first + step)
            state = np.unpackbits(packed[order[rows]], axis=1, count=width).view(bool).T
            yield state, starts[rows], stops[rows]


def _held(state: Flags, starts: Integers, stops: Integers) -> Iterator[Chunk]:
    """A pulse in every tick of each row's span, in chunks of bounded size."""
    inputs, rows = np.nonzero(state)
    ends: Integers = np.cumsum((stops - starts)[rows])
    for first in range(0, total := int(ends.max(initial=0)), _BLOCK_CELLS):
        pulses = np.arange(first, min(first + _BLOCK_CELLS, total))
        spans = np.searchsorted(ends, pulses, "right")
        ticks: Integers = stops[rows[spans]] - (ends[spans] - pulses)
        yield ticks, inputs[spans], 0


def is_bit(cell: str) -> bool:
    try:
        _bit(cell)
    except ValueError:
        return False
    return True


def _bit(cell: str) -> int:
    text = cell.strip().casefold().replace(",", ".")
    if text in _BITS:
        return _BITS[text]
    if match := _LONG_BIT.fullmatch(text):
        return int(match[1])
    raise ValueError("must be 0 or 1; measurements need [[network.levels]] in the spec")
