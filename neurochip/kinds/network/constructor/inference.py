"""The inputs that films imply, for when no spec names them.

Events, rasters and frames name their own inputs. An array gets `x0` onwards, a text gets its
letters and `space`, and a sound gets the default encoder. Measurements need `--inputs`. Give their
levels `pulse = "entering"`, or the commonest pattern will be that a value stays in its range.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.loading import explain, read_table
from neurochip.chip_spec.network.inputs import MAX_INPUTS, InputSpec
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.text import read_pieces
from neurochip.formats.columns import Columns
from neurochip.formats.film import Film, map_npy
from neurochip.formats.frames import Frame, as_frame
from neurochip.formats.letters import SPACE
from neurochip.formats.reading import FilmLike
from neurochip.formats.sources import InputFile, as_input_file
from neurochip.formats.table import Table, is_value
from neurochip.formats.table_films import event_roles, is_bit, is_event, is_tabular
from neurochip.formats.times import time_columns

_COUNTERS = ("", "tick", "index")


def inputs_in(path: Path) -> InputSpec:
    """The inputs and encoders of a spec file, which for this needs no neurons."""
    network = read_table(path).get("network")
    if not isinstance(network, dict):
        raise InputError(f"{path}: has no [network] to take the inputs from")
    unused = set(NetworkSpec.known_keys()) - set(InputSpec.known_keys())
    table = {key: value for key, value in network.items() if key not in unused}
    return _validated(table, f"{path}: in [network]")


def implied_inputs(films: Sequence[FilmLike]) -> InputSpec:
    """Events and rasters name their inputs. Arrays get x0, x1 ..., and a sound gets `crossing`."""
    first = films[0]
    if isinstance(first, Film):
        return _validated({"inputs": first.inputs}, "data")
    if frame := as_frame(first):
        return _validated({"inputs": _frame_names(frame)}, frame.name)
    if not isinstance(first, str | os.PathLike):
        return _validated({"inputs": _width(first, "the data")}, "data")
    first = as_input_file(first)
    if first.kind == "array":
        return _validated({"inputs": _width(map_npy(first), str(first))}, str(first))
    if first.kind == "sound":
        return _validated({"sound": {}}, str(first))
    sources = [as_input_file(film) for film in films if isinstance(film, str | os.PathLike)]
    names = [name for s in sources if s.kind in ("text", "table") for name in _names(s)]
    return _validated({"inputs": list(dict.fromkeys(names))}, str(first))


def _validated(table: dict[str, Any], source: str) -> InputSpec:
    try:
        return InputSpec.model_validate(table)
    except ValidationError as error:
        raise InputError(explain(error, source)) from None


def _width(array: Any, name: str) -> int:
    try:
        _, width = np.shape(array)
    except ValueError:
        raise InputError(f"{name} must have the shape (ticks, inputs)") from None
    return int(width)


def _frame_names(frame: Frame) -> list[str]:
    if events := event_roles(frame.header):
        return _event_names(frame, events.columns["input"][0])
    return _raster_names(frame)


def _names(source: InputFile) -> list[str]:
    table = Table(source)
    if table.find_header(event_roles) and (events := event_roles(table.header)):
        table.begin(events.columns["tick"])
        return _event_names(table, events.columns["input"][0])
    if source.kind == "text" and not is_tabular(table):
        characters = {c.lower() for block in read_pieces(source) for c in set(block)}
        return [*sorted(c for c in characters if len(c) == 1 and c.isalnum()), SPACE]
    first = next(table.early_lines(), None)
    if first and is_event(first) and not is_value(first.cells[1]):
        table.assume_header(["tick", "input"], first)
        return _event_names(table, 1)
    _find_raster_header(table)
    return _raster_names(table)


def _event_names(table: Columns, column: int) -> list[str]:
    names: set[str] = set()
    for _ in table.chunks():
        names.update(table.column(column, str.strip, object))
        if len(names) > MAX_INPUTS:
            raise InputError(f"{table.name}: names more than {MAX_INPUTS:,} inputs, the limit")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))


def _find_raster_header(table: Table) -> None:
    """The header is the first line with a name of its own for each cell of the first row."""
    above: dict[int, list[str]] = {}
    for line in table.early_lines():
        cells = line.cells
        counting = [c for c in cells if c] == [*map(str, range(len(cells) - (not cells[0])))]
        if line.number in above or not any(map(is_bit, cells)):
            above.setdefault(line.number, cells)
        elif counting and len(cells) > 2 and not above:  # As pandas names them.
            above[line.number] = cells
        else:
            for header in above.values():
                if len(header) == len(cells) == len(set(header)) and all(header[1:]):
                    table.find_header(header.__eq__)
                    return
            table.assume_header([f"x{index}" for index in range(len(cells))], line)
            return


def _raster_names(table: Table | Frame) -> list[str]:
    """Columns of text, of times and of row numbers are left out."""
    row = table.first_row() if table.header else []
    clock = time_columns(table.header, row, ())
    used = {
        name: cell
        for column, (name, cell) in enumerate(zip(table.header, row, strict=False))
        if is_value(cell) and name.lower() not in _COUNTERS and (column not in clock or name == "t")
    }
    if used and all(map(is_bit, used.values())):
        return list(used)
    raise InputError(
        f"{table.name}: holds neither events (tick,input) nor a raster of 0 and 1; for "
        "measurements, give --inputs a spec with [[network.levels]]"
    )
