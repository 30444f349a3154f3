"""The stimulus of a chip that is only an encoder, whatever its type."""

from collections.abc import Iterable

import numpy as np

from neurochip.chip_spec.encoder.base import EncoderSpec
from neurochip.chip_spec.encoder.pcm import PcmSpec
from neurochip.chip_spec.engine import TICK, StageState, State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones, Watch
from neurochip.sim.stimulus import Control, Coverage, Script
from neurochip.sim.stimulus.encore import encore

_BATCH = 1 << 14


def raw_words(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    """Words from the stimulus of the spec's own encoder."""
    words: Words = spec.stages[0].kind.load("stimulus").words(spec, count, rng)
    return {"learn": np.ones(count, bool)} | words


def words_a_tick(spec: Spec) -> int:
    return spec.encoder.tick_samples if isinstance(spec.encoder, PcmSpec) else 1


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    """Three stretches, with a reset and a `forget` between, then more for idle outputs."""
    ticks = min(max(4000, 48 * words_a_tick(spec)), 100_000) if ticks is None else ticks
    coverage = {"words": 0, "ticks": 0}
    for share, control in enumerate((Control.RESET, Control.FORGET, Control.STATE)):
        left = (ticks + share) // 3
        batches = (raw_words(spec, min(_BATCH, left - n), rng) for n in range(0, left, _BATCH))
        yield from play(batches, coverage)
        yield control

    def attempt(state: State, watch: Watch) -> tuple[State, Words]:
        return {}, raw_words(spec, min(max(256, 16 * words_a_tick(spec)), _BATCH), rng)

    if go_on:
        yield from encore(spec, 4 * ticks, attempt, lambda *pair: _count(coverage, *pair))
    return coverage


def milestones(encoder: EncoderSpec, state: StageState) -> Milestones:
    return {}


def play(batches: Iterable[Words], coverage: Coverage) -> Script:
    """Add the batches' words and ticks to `coverage`."""
    for words in batches:
        _count(coverage, words, (yield words))
    yield Control.STATE
    return coverage


def _count(coverage: Coverage, words: Words, results: Words) -> None:
    count = len(words["learn"])
    coverage["words"] += count
    coverage["ticks"] += int(np.count_nonzero(results[TICK])) if TICK in results else count
