"""What a network should answer: a file of expected spikes, or a column of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neurochip.chip_spec.base import suggest
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.formats.columns import Names, find_columns
from neurochip.formats.film import MAX_TICK, Integers
from neurochip.formats.sources import kind_of
from neurochip.formats.table import Table
from neurochip.formats.table_films import begin_rows, roles_of
from neurochip.formats.times import Times


@dataclass(frozen=True)
class Answers:
    """Answer k is a spike for `names[name[k]]` at a tick from `first[k]` to `last[k]`."""

    names: list[str]
    name: Integers
    first: Integers
    last: Integers


def read_expected(path: Path, outputs: Sequence[str], tolerance: int) -> Answers:
    """Spikes as `run` prints them, or spans of ticks, widened by `tolerance` both ways."""
    layouts = ("start", "end", "neuron"), ("tick", "neuron")
    found = _read(path, layouts, outputs)
    for name in found.names:
        if name not in outputs:
            raise InputError(f"{path}: {name!r:.60} is no output; {suggest(name, outputs)}")
    if (backwards := np.flatnonzero(found.last < found.first)).size:
        raise InputError(f"{path}: the span from {found.first[backwards[0]]} ends before it starts")
    return Answers(found.names, found.name, found.first - tolerance, found.last + tolerance)


def read_labels(path: Path, column: str, network: NetworkSpec, tolerance: int) -> Answers:
    """A label at tick t asks for a spike at t + 1, or up to `tolerance` ticks later."""
    if kind_of(path) in ("array", "sound"):
        raise InputError(f"{path}: only a CSV file can hold labels; give --expected FILE")
    found = _read(path, (("tick", column), (column,)), network.output_names, network)
    return Answers(found.names, found.name, found.first + 1, found.last + 1 + tolerance)


def _read(
    path: Path,
    layouts: Sequence[Sequence[str]],
    outputs: Sequence[str],
    film: NetworkSpec | None = None,
) -> Answers:
    """The last column of a layout has names, any before it ticks. A `film` times its own rows."""
    table = Table(path)
    *clocks, named = _columns(table, layouts)
    if film and (roles := roles_of(table.header, film)) and (roles.levels or roles.bits):
        times, clocks = begin_rows(table, film, roles), []
    else:
        table.begin(clocks)
        times = Times(table, [], None, MAX_TICK)
    numbers, known = {"": 0}, Names(outputs)

    def number(cell: str) -> int:
        output = known.find(cell)
        return numbers.setdefault(cell.strip() if output is None else outputs[output], len(numbers))

    parts = []
    for _ in table.chunks():
        ticks = [table.whole_numbers(c, MAX_TICK) for c in clocks[:1] + clocks[-1:]]
        parts.append(np.stack([table.column(named, number, np.int64) - 1, *ticks]))
        times.read()
    if len(numbers) == 1:
        raise InputError(f"{path}: the column {table.header[named]} is empty")
    rows = np.concatenate(parts, axis=1)
    if not clocks:
        order, starts, stops = times.spans()
        rows = np.stack([rows[0, order], starts, stops - 1])
    return Answers(list(numbers)[1:], *np.unique(rows[:, rows[0] >= 0], axis=1))


def _columns(table: Table, layouts: Sequence[Sequence[str]]) -> list[int]:
    def places(header: list[str]) -> list[int]:
        for layout in layouts:
            found = find_columns(header, layout)
            if all(len(found.get(name, ())) == 1 for name in layout):
                return [found[name][0] for name in layout]
        return []

    if not table.find_header(places):
        wanted = " or ".join(map(",".join, layouts))
        raise InputError(f"{table.name}: found no header with the columns {wanted}")
    return places(table.header)
