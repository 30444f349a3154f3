"""Examples as a classifier's words, in any order and in bounded memory."""

import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.closing import closing_encoder
from neurochip.chip_spec.encoder.pcm import PcmSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.layering import settling_ticks
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.examples import Examples, Source
from neurochip.formats.reading import read_film
from neurochip.formats.samples import count_of, ended

MAX_EXAMPLE_WORDS = 1 << 28
_BATCH_WORDS = 1 << 18
_BATCH_BYTES = 1 << 22
_SPOOL_BYTES = 1 << 24
_STACKED_BYTES = 1 << 16  # Larger pictures are shrunk once, and never held many at a time.
_MARKS = "end", "label", "learn"

Indices = NDArray[np.intp]
Records = NDArray[np.void]
"""An example as a record for each word, with the fields that its reader gave."""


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
        self._closing, stage = closing_encoder(spec), spec.stage(ClassifierSpec)
        self._own_parts = stage.table.parts if stage.feed and stage.feed.parts == 1 else 1
        one = examples.stack([0]) if hasattr(self._reader, "read_batch") else None
        self._stacked = one is not None and one.nbytes <= _STACKED_BYTES
        self._added: list[Records] = []
        if self._stacked:
            first = _as_records(self._read_stack(np.zeros(1, np.intp)))
            self.record = first.dtype
            self.lengths = np.full(len(examples), len(first))
            """How many words each example has."""
        else:
            self._spool(progress)

    def add(self, examples: Sequence[Records]) -> None:
        """More examples, from another feeder's `records`. They are numbered after the others."""
        for example in examples:
            if _form(example.dtype) != _form(self.record):
                raise InputError("the examples that the state keeps are not for this chip")
            self._added.append(example.astype(self.record))
        self.lengths = np.r_[self.lengths, [len(example) for example in examples]].astype(np.int64)

    def batches(self, order: Indices, labels: Indices | None = None) -> Iterator[Words]:
        """Those examples in that order. They teach if there are `labels`, one for each of all."""
        most = min(_BATCH_WORDS, _BATCH_BYTES // self.record.itemsize + 1)
        ends, first = np.cumsum(self.lengths[order]), 0
        while first < len(order):
            room = most + (ends[first - 1] if first else 0)
            stop = max(first + 1, int(np.searchsorted(ends, room, "right")))
            chosen, first, start = order[first:stop], stop, 0
            for words in self._blocks(chosen, most):
                yield words | self._marks(chosen, labels, start, count_of(words))
                start += count_of(words)

    def records(self, chosen: Indices) -> list[Records]:
        """Each of these examples, whole."""
        count = len(self.examples)
        own = chosen[chosen < count]
        if self._stacked and len(own):
            read = iter(np.split(_as_records(self._read_stack(own)), len(own)))
        else:
            read = (self._unspool(index, 0, self.lengths[index]) for index in own)
        return [next(read) if index < count else self._added[index - count] for index in chosen]

    def _blocks(self, chosen: Indices, most: int) -> Iterator[Words]:
        """One block, but for a lone example from a file, which may be of any length."""
        own = chosen.max() < len(self.examples)
        if own and self._stacked:
            yield self._read_stack(chosen)
        elif own and len(chosen) == 1:
            for start in range(0, length := self.lengths[chosen[0]], most):
                yield _as_words(self._unspool(chosen[0], start, min(most, length - start)))
        else:
            joined = b"".join(example.tobytes() for example in self.records(chosen))
            yield _as_words(np.frombuffer(joined, self.record))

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
        records = _as_records(words)
        if not self._file.tell():
            self.record = records.dtype
        self.lengths[index] += len(records)
        _check_length(self.lengths[index])
        self._file.write(records.astype(self.record, copy=False).tobytes())

    def _unspool(self, index: int, start: int, count: int) -> Records:
        self._file.seek((self._starts[index] + start) * self.record.itemsize)
        return np.frombuffer(self._file.read(count * self.record.itemsize), self.record)

    def _read(self, source: Source) -> Iterator[Words]:
        if isinstance(self.spec.encoder, PcmSpec) and isinstance(source, Path):
            from neurochip.formats.sound import stated_seconds  # Only now: it loads the decoders.

            _check_length(stated_seconds(source) * self.spec.encoder.rate)
        if self._reader:
            yield from self._reader.read(self._closing, source)
            return
        # With no encoder an example is a film, and silence parts it from the next.
        network = self.spec.table(NetworkSpec)
        film = read_film(source if isinstance(source, Path) else _film_of(source, network), network)
        for _, pulses in film.blocks(film.ticks + settling_ticks(network)):
            yield {"pulses": pulses}


def _check_length(words: float) -> None:
    if words > MAX_EXAMPLE_WORDS:
        raise InputError(f"an example is limited to {MAX_EXAMPLE_WORDS:,} samples")


def _as_records(words: Words) -> Records:
    fields = {name: np.asarray(words[name]) for name in sorted(words) if name not in _MARKS}
    records = np.empty(count_of(fields), [(k, v.dtype, v.shape[1:]) for k, v in fields.items()])
    for name, field in fields.items():
        records[name] = field
    return records


def _as_words(records: Records) -> Words:
    return {name: records[name].copy() for name in records.dtype.names or ()}


def _form(record: np.dtype[Any]) -> list[tuple[str, tuple[int, ...]]]:
    return [(name, record[name].shape) for name in record.names or ()]


def _film_of(array: NDArray[Any], network: NetworkSpec) -> Any:
    """An array of (channels, ticks), or of one tick, as `read_film` takes it."""
    if array.dtype.names:
        return array
    rows = array.reshape(len(array), -1)
    columns = list(dict.fromkeys(level.column for level in network.levels))
    if len(rows) != (wanted := len(columns or network.inputs)):
        raise InputError(f"has {len(rows):,} channels, but {wanted:,} are expected")
    return dict(zip(columns, rows, strict=True)) if columns else rows.T
