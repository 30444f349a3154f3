"""From a file or an object of any kind that a network takes to a `Film`."""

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
            raise InputError(f"the film has {source.inputs} inputs, but the spec has {width}")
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
