"""Pulses that come as lists of events: Tonic's arrays, and SciPy's sparse matrices.

An event array is a record array with the fields `t` and `x`, and perhaps `y` and `p`, in memory or
in a `.npy` file. An event is a pulse at tick `t // tick_length` on the input
`(p * height + y) * width + x`, which is the order of Tonic's frames. The key `sensor_size` gives
the sizes. Events in one tick count once.

A sparse matrix of (ticks, inputs) is taken as its array would be, and is never made dense.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.inputs import InputSpec
from neurochip.formats.film import MAX_TICK, Chunk

_CHUNK_EVENTS = 1 << 20


def is_sparse(source: Any) -> bool:
    return hasattr(type(source), "tocoo")


def is_event_array(source: Any, spec: InputSpec) -> bool:
    """A record array with Tonic's fields, unless the spec reads such columns itself."""
    fields = set(source.dtype.names or ()) if isinstance(source, np.ndarray) else set()
    own = spec.levels or all(name in fields for name in spec.inputs)
    return {"t", "x"} <= fields <= {"t", "x", "y", "p"} and not own


def sparse_chunks(matrix: Any, inputs: int) -> Iterator[Chunk]:
    """A matrix of (ticks, inputs), which is never made dense."""
    if len(matrix.shape) != 2 or matrix.shape[1] != inputs or matrix.shape[0] > MAX_TICK + 1:
        raise InputError(f"a sparse matrix must be (ticks, {inputs}), not {matrix.shape}")
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    for at in np.flatnonzero(entries.data != 1)[:1]:
        place = f"pulses[{entries.row[at]}, {entries.col[at]}]"
        raise InputError(f"{place} is {entries.data[at]}; must be 0 or 1")
    yield entries.row, entries.col, matrix.shape[0]


def event_chunks(events: NDArray[Any], spec: InputSpec) -> Iterator[Chunk]:
    """An event is a pulse at tick t // tick_length on input (p * height + y) * width + x."""
    fields, inputs, events = events.dtype.names or (), len(spec.inputs), events.ravel()
    if spec.sensor_size is None:
        varies = [name for name in "yp" if name in fields and len(np.unique(events[name])) > 1]
        if ("y" in fields and events["y"].any()) or varies:
            raise InputError(
                "these events have rows or polarities; add sensor_size = [width, height, "
                "polarities] under [network]"
            )
    width, height, polarities = spec.sensor_size or (inputs, 1, 1)
    if width * height * polarities != inputs:
        raise InputError(
            f"sensor_size makes {width * height * polarities:,} inputs, not {inputs:,}"
        )
    for start in range(0, len(events), _CHUNK_EVENTS):
        chunk = events[start : start + _CHUNK_EVENTS]
        ticks = _whole(chunk["t"] // (spec.tick_length or 1), MAX_TICK + 1, "tick", start)
        places = _whole(chunk["x"], width, "x", start)
        if "y" in fields:
            places += width * _whole(chunk["y"], height, "y", start)
        if "p" in fields and polarities > 1:  # Some sensors write -1 for a fall.
            polarity = np.where(chunk["p"] == -1, 0, chunk["p"])
            places += width * height * _whole(polarity, polarities, "p", start)
        yield ticks, places, 0


def _whole(values: NDArray[Any], limit: int, name: str, start: int) -> NDArray[np.int64]:
    numbers = values.astype(np.float64)
    for at in np.flatnonzero(~((numbers >= 0) & (numbers < limit) & (numbers == numbers.round())))[
        :1
    ]:
        raise InputError(
            f"event {start + at}: {name} is {values[at]}; it must be from 0 to {limit - 1:,}"
        )
    return values.astype(np.int64)
