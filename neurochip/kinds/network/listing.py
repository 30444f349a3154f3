"""Spikes as text, a piece at a time, so that a run of any length prints in bounded memory."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.formats.columns import csv_cell
from neurochip.golden_model.network.spikes import Spikes

_PIECE_SPIKES = 1 << 16
_UNPACKED_WORDS = 1 << 18

Events = Iterable[tuple[NDArray[np.intp], NDArray[np.intp]]]
"""The ticks and the outputs of spikes, in order, some at a time."""


def events_of(blocks: Iterable[tuple[int, Spikes]]) -> Events:
    """Unpack the blocks of `NetworkChip.play`, a wide one in parts: all of it may be spikes."""
    for start, spikes in blocks:
        step = max(_UNPACKED_WORDS // spikes.shape[1], 1)
        for word in range(0, len(spikes.words), step):
            part = spikes.words[word : word + step]
            rows, outputs = Spikes(part, 64 * len(part)).events()
            yield rows + start + 64 * word + 1, outputs  # Row t is O[t+1].


class Listing:
    """Reads the blocks of `NetworkChip.play` once, through one of its methods."""

    def __init__(self, blocks: Iterable[tuple[int, Spikes]], names: Sequence[str]) -> None:
        self._blocks, self._names = blocks, names
        self._ticks = 0
        self._totals = np.zeros(len(names), np.int64)

    def csv(self) -> Iterator[str]:
        yield "tick,neuron\n"
        yield from self._lines("", [f",{csv_cell(name)}\n" for name in self._names])

    def json(self) -> Iterator[str]:
        yield '{"spikes": ['
        ends = [f', "neuron": {json.dumps(name)}}}' for name in self._names]
        for index, piece in enumerate(self._lines(', {"tick": ', ends)):
            yield piece if index else piece.removeprefix(", ")
        totals = dict(zip(self._names, self._totals.tolist(), strict=True))
        yield f'], "ticks": {self._ticks}, "totals": {json.dumps(totals)}}}\n'

    def summary(self, as_json: bool) -> Iterator[str]:
        """Each output's number of spikes, and the ticks of its first and its last."""
        never = np.iinfo(np.int64).max
        first, last = np.full(len(self._names), never), np.zeros(len(self._names), np.int64)
        for ticks, outputs in self._events():
            np.minimum.at(first, outputs, ticks)
            np.maximum.at(last, outputs, ticks)
        columns = zip(
            self._names, self._totals.tolist(), first.tolist(), last.tolist(), strict=True
        )
        rows: list[tuple[Any, ...]] = [
            (name, n, *((a, b) if n else (None, None))) for name, n, a, b in columns
        ]
        keys = "neuron", "spikes", "first_tick", "last_tick"
        if as_json:
            neurons = [dict(zip(keys, row, strict=True)) for row in rows]
            yield json.dumps({"ticks": self._ticks, "neurons": neurons}) + "\n"
        else:
            yield ",".join(keys) + "\n"
            yield "".join(f"{csv_cell(name)},{n},{a or ''},{b or ''}\n" for name, n, a, b in rows)

    def _lines(self, opening: str, endings: list[str]) -> Iterator[str]:
        for ticks, outputs in self._events():
            pairs = zip(ticks.tolist(), outputs.tolist(), strict=True)
            yield "".join([f"{opening}{tick}{endings[output]}" for tick, output in pairs])

    def _events(self) -> Events:
        for start, spikes in self._blocks:
            self._ticks = start + len(spikes)
            self._totals += spikes.totals()
            for ticks, outputs in events_of([(start, spikes)]):
                for first in range(0, len(ticks), _PIECE_SPIKES):
                    piece = slice(first, first + _PIECE_SPIKES)
                    yield ticks[piece], outputs[piece]
