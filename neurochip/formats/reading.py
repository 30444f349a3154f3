"""A network's input, or *film*, from a file or an object. It is checked whole before it is played.

- **Events** are a table with the columns `tick` and `input` (or `neuron`): a pulse a row, in any
  order. Repeats count once. What `run` prints is thus valid input to another network.
- **A raster** is a table with a column for each input and a row for each tick. A cell is 0 or 1,
  `true` or `false`, `yes` or `no`.
- **Measurements** are a table with a column of numbers for each of the network's `levels`. An empty
  cell, `NaN` or `NA` is in no range, and a decimal comma is accepted if the file uses it
  throughout. Inputs that belong to no level are read from columns of 0 and 1.
- **An array**, in memory or as `.npy`, has the shape (ticks, inputs) and holds 0 and 1.
- **Sound** and **text** (`.txt` or `.md`, unless the file holds a table) are described below.

Events and rasters need no header when their first row can be read in only one way. A raster's
columns are then in the order of `inputs`, as an array's are. An ambiguous number, such as a tick of
`1.000`, is refused. Ticks go up to 4,294,967,295.

A pipe, such as `/dev/stdin`, may carry any of these: it is copied to a temporary file and known by
its content. Spreadsheets, archives, JSON and the like are refused. Pulses wait in a temporary file,
so memory grows with the length only where rows must be put in order of time.

Where the spec has an `[encoder]`, a file is what that encoder reads, as one example. `run` and
`analyse` then count the network's ticks and end where the example does, while `cosim --ticks`
counts the chip's words.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.network.inputs import InputSpec
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.events import event_chunks, is_event_array, is_sparse, sparse_chunks
from neurochip.formats.film import EventFilm, Film, RasterFilm, map_npy
from neurochip.formats.frames import Frame, as_frame
from neurochip.formats.letters import letter_chunks
from neurochip.formats.samples import pulse_chunks
from neurochip.formats.sources import InputFile, as_input_file
from neurochip.formats.table import Table
from neurochip.formats.table_films import assume_header, is_tabular, roles_of, table_chunks

FilmLike = Film | PathLike | ArrayLike | Mapping[str, Any] | Sequence[Mapping[str, Any]]


def read_film(source: FilmLike, spec: Spec | InputSpec) -> Film:
    """A file, a frame, events or a (ticks, inputs) array as a film. A fault anywhere is raised now.

    A whole spec with an `[encoder]` takes what that encoder reads, and the film is its pulses.
    """
    inputs = spec.table(NetworkSpec) if isinstance(spec, Spec) else spec
    width = len(inputs.inputs)
    if isinstance(source, Film):
        if source.inputs != width:
            raise InputError(f"the data has {source.inputs} inputs, but the spec has {width}")
        return source
    if isinstance(spec, Spec) and spec.encoder:
        return EventFilm(pulse_chunks(spec, source), width)
    if isinstance(source, str | os.PathLike):
        return _read_file(as_input_file(source), inputs)
    if is_sparse(source):
        return EventFilm(sparse_chunks(source, width), width)
    if is_event_array(source, inputs):
        return EventFilm(event_chunks(np.asarray(source), inputs), width)
    if _is_recording(source):
        from neurochip.formats.sound import sound_chunks

        return EventFilm(sound_chunks(source, inputs), width)
    if frame := as_frame(source):
        return _read_frame(frame, inputs)
    return RasterFilm(source, width)


def is_raster(source: Any) -> bool:
    """Whether `source` is to be taken as (ticks, inputs), and so needs no reader."""
    other = isinstance(source, str | os.PathLike) or is_sparse(source) or _is_recording(source)
    return not (other or as_frame(source))


def _is_recording(source: Any) -> bool:
    if not (isinstance(source, tuple) and len(source) == 2):
        return False
    from neurochip.formats.sound import is_recording  # Only now: it loads the decoders.

    return is_recording(source)


def _read_frame(frame: Frame, spec: InputSpec) -> Film:
    # A raster and nothing else needs no parsing.
    plain = not (spec.levels or spec.time_column) and sorted(frame.header) == sorted(spec.inputs)
    if plain and all(a.dtype.kind in "biuf" and np.isin(a, (0, 1)).all() for a in frame.arrays):
        arrays = dict(zip(frame.header, frame.arrays, strict=True))
        return RasterFilm(np.column_stack([arrays[name] for name in spec.inputs]), len(arrays))
    return EventFilm(table_chunks(frame, spec), len(spec.inputs))


def _read_file(source: InputFile, spec: InputSpec) -> Film:
    width = len(spec.inputs)
    if source.kind == "array":
        if is_event_array(array := map_npy(source), spec):
            return EventFilm(event_chunks(array, spec), width)
        return RasterFilm(source, width)
    if source.kind == "sound":
        from neurochip.formats.sound import sound_chunks

        return EventFilm(sound_chunks(source, spec), width)
    table = Table(source)
    headed = table.find_header(lambda cells: roles_of(cells, spec))
    # Tables are saved as .txt too, so what a file holds outweighs its name.
    tabular = len(table.header) > 1 or (headed and table.first_row()[0])
    has_letters = any(len(name) == 1 for name in spec.inputs)
    if source.kind == "text" and has_letters and not (tabular or is_tabular(table)):
        return EventFilm(letter_chunks(source, spec), width)
    if not headed:
        assume_header(table, spec)
    return EventFilm(table_chunks(table, spec), width)
