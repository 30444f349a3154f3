"""A file or an array as the words of a spec's encoder, and the pulses that they make."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np

from neurochip.chip_spec.engine import TICK, Model, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.formats.film import BLOCK_CELLS, Chunk


def count_of(words: Words) -> int:
    return len(next(iter(words.values())))


def sliced(words: Words, size: int) -> Iterator[Words]:
    """The same words, at most `size` at a time."""
    for start in range(0, count_of(words), size):
        yield {name: field[start : start + size] for name, field in words.items()}


def first_words(blocks: Iterable[Words], most: int | None) -> Iterator[Words]:
    """The blocks, cut off after `most` words."""
    for words in blocks:
        if most is not None:
            words = {name: field[:most] for name, field in words.items()}
            most -= count_of(words)
        yield words
        if most == 0:
            return


def ended(blocks: Iterable[Words]) -> Iterator[Words]:
    """One example's blocks, with `end` on its last word."""
    empty = True
    for words, following in pairwise(chain(filter(count_of, blocks), [{}])):
        end, empty = np.zeros(count_of(words), np.uint8), False
        end[-1] = not following
        yield words | {"end": end}
    if empty:
        raise InputError("holds no samples")


def sample_words(spec: Spec, source: Any, *, learn: bool = True) -> Iterator[Words]:
    """Anything that the encoder's `read` takes, as one example, in small blocks."""
    stage = spec.stages[0]
    size = max(BLOCK_CELLS // max(len(stage.table.gives().names), 16), 64)
    for block in ended(stage.kind.load("chip").read(stage.table, source)):
        for words in sliced(block, size):
            yield words | {"learn": np.full(count_of(words), learn, np.uint8)}


def ticks_in(results: Words) -> Any:
    """An index of those of an encoder's results that reach the next stage."""
    return np.flatnonzero(results[TICK]) if TICK in results else np.arange(count_of(results))


def encoder_model(spec: Spec) -> Model:
    model: Model = spec.stages[0].kind.load("model")(spec.stages[0])
    return model


def pulse_chunks(spec: Spec, source: Any) -> Iterator[Chunk]:
    """The pulses that a fresh encoder gives its network."""
    model, start = encoder_model(spec), 0
    for results in map(model.process, sample_words(spec, source)):
        pulses = np.asarray(results["pulses"])[ticks_in(results)]
        ticks, inputs = np.nonzero(pulses)
        yield ticks + start, inputs, (start := start + len(pulses))
