"""Examples as a classifier's words, in any order and in bounded memory."""

import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.examples import Examples, Source
from neurochip.formats.reading import read_film
from neurochip.formats.samples import count_of, ended
from neurochip.kinds.network.layering import settling_ticks

MAX_EXAMPLE_WORDS = 1 << 28
_BATCH_WORDS = 1 << 18
_BATCH_BYTES = 1 << 22
_SPOOL_BYTES = 1 << 24

Indices = NDArray[np.intp]


def progress_bar(total: int, doing: str, shown: bool) -> Any:
    """On a terminal, and only once the work has taken a second."""
    hidden = None if shown else True
    return tqdm(total=total, desc=doing, unit=" examples", disable=hidden, leave=False, delay=1)


class Feeder:
    """Gives the words of any of the examples, as often as asked.

    Files are decoded here, once, into a temporary file: so a bad one is found before the chip has
    learned anything, and later passes cost no decoding. An array needs none of that if the encoder
    reads many examples at once.
    """

    def __init__(self, spec: Spec, examples: Examples, *, progress: bool = False) -> None:
        self.spec, self.examples = spec, examples
        self._reader = spec.stages[0].kind.load("chip") if spec.encoder else None
        stage = spec.stage(ClassifierSpec)
        self._own_parts = stage.table.parts if stage.feed and stage.feed.parts == 1 else 1
        self._stacked = hasattr(self._reader, "read_batch") and examples.stack([0]) is not None
        if self._stacked:
            self.lengths = np.full(len(examples), count_of(self._read_stack(np.zeros(1, np.intp))))
            """How many words each example has."""
        else:
            self._spool(progress)

    def batches(self, order: Indices, labels: Indices | None = None) -> Iterator[Words]:
        """Those examples in that order. They teach if there are `labels`, one for each of all."""
        most = _BATCH_WORDS if self._stacked else _BATCH_BYTES // self._record.itemsize + 1
        ends, first = np.cumsum(self.lengths[order]), 0
        while first < len(order):
            room = min(most, _BATCH_WORDS) + (ends[first - 1] if first else 0)
            stop = max(first + 1, int(np.searchsorted(ends, room, "right")))
            chosen, first, start = order[first:stop], stop, 0
            for words in (
                [self._read_stack(chosen)] if self._stacked else self._unspool(chosen, most)
            ):
                yield words | self._marks(chosen, labels, start, count_of(words))
                start += count_of(words)

    def _marks(self, chosen: Indices, labels: Indices | None, start: int, count: int) -> Words:
        """The classifier's own fields, for `count` of the words of these examples."""
        lengths = self.lengths[chosen]
        ends = np.cumsum(lengths) - 1 - start
        marks: Words = {"end": np.zeros(count, np.uint8), "label": np.zeros(count, np.uint16)}
        marks["end"][ends[ends < count]] = 1
        if labels is not None:
            marks["label"][ends[ends < count]] = labels[chosen][ends < count]
        marks["learn"] = np.full(count, labels is not None, np.uint8)
        if self._own_parts > 1:  # No encoder gives them, so they are equal spans of each example.
            owner = np.searchsorted(ends, words := np.arange(count))
            age = words - ends[owner] + lengths[owner] - 1
            marks["part"] = (age * self._own_parts // lengths[owner]).astype(np.uint16)
        return marks

    def _read_stack(self, chosen: Indices) -> Words:
        assert self._reader is not None
        try:
            words: Words = self._reader.read_batch(self.spec.encoder, self.examples.stack(chosen))
        except InputError as error:
            raise InputError(f"{self.examples.origin}: {error}") from None
        return words

    def _spool(self, progress: bool) -> None:
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.lengths = np.zeros(len(self.examples), np.int64)
        with progress_bar(len(self.examples), "Reading", progress) as bar:
            for index, source in enumerate(self.examples):
                try:
                    for words in ended(self._read(source)):
                        self._keep(index, words)
                except InputError as error:
                    raise self.examples.fault(index, error) from None
                bar.update()
        self._starts = np.cumsum(self.lengths) - self.lengths

    def _keep(self, index: int, words: Words) -> None:
        fields = {name: np.asarray(field) for name, field in words.items() if name != "end"}
        if not self._file.tell():
            self._record = np.dtype([(k, v.dtype, v.shape[1:]) for k, v in fields.items()])
        records = np.empty(count_of(fields), self._record)
        for name, field in fields.items():
            records[name] = field
        self.lengths[index] += len(records)
        if self.lengths[index] > MAX_EXAMPLE_WORDS:
            raise InputError(f"an example is limited to {MAX_EXAMPLE_WORDS:,} words")
        self._file.write(records.tobytes())

    def _unspool(self, chosen: Indices, most: int) -> Iterator[Words]:
        """One block, but for a lone example that is longer than `most`."""
        size = self._record.itemsize
        for skipped in range(0, int(self.lengths[chosen].max()), most):
            pieces = []
            for start, length in zip(self._starts[chosen], self.lengths[chosen], strict=True):
                self._file.seek((start + skipped) * size)
                pieces.append(self._file.read(min(length - skipped, most) * size))
            records = np.frombuffer(b"".join(pieces), self._record)
            yield {name: records[name].copy() for name in self._record.names or ()}

    def _read(self, source: Source) -> Iterator[Words]:
        if self._reader:
            yield from self._reader.read(self.spec.encoder, source)
            return
        # With no encoder an example is a film, and silence parts it from the next.
        network = self.spec.table(NetworkSpec)
        film = read_film(source if isinstance(source, Path) else _film_of(source, network), network)
        for _, pulses in film.blocks(film.ticks + settling_ticks(network)):
            yield {"pulses": pulses}


def _film_of(array: NDArray[Any], network: NetworkSpec) -> Any:
    """An array of (channels, ticks), or of one tick, as `read_film` takes it."""
    if array.dtype.names:
        return array
    rows = array.reshape(len(array), -1)
    columns = list(dict.fromkeys(level.column for level in network.levels))
    if len(rows) != (wanted := len(columns or network.inputs)):
        raise InputError(f"has {len(rows):,} channels, but {wanted:,} are expected")
    return dict(zip(columns, rows, strict=True)) if columns else rows.T
