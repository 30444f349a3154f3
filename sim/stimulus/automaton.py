"""Stimulus that makes an automaton learn, replay, tie, saturate and raise its alarm."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones
from neurochip.sim.stimulus import Control, Preset, Script
from neurochip.sim.stimulus.encore import encore

_DEFAULT_TICKS = 4000
_BATCH = 4096
_ENCORE_TICKS = 500
_MOST_PRESET_ROWS = 1024
_FIELDS = ("symbol", "start", "replay", "learn")
_SYMBOL, _START, _REPLAY, _LEARN = range(4)

Scene = NDArray[np.int64]
"""A row for each of `_FIELDS`, and a column for each word."""


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    """Lives of growing length with a `forget` between, so that sparse and full memories both
    show, and a reset within each."""
    automaton = spec.table(AutomatonSpec)
    ticks = _DEFAULT_TICKS if ticks is None else ticks
    covered: Counter[str] = Counter()

    def batch(count: int) -> Words:
        """An encoder before the automaton is given samples that make these symbols."""
        words = take(scenes, count)
        if spec.encoder:
            words = spec.encoder.kind.load("stimulus").with_samples(spec, words, rng)
        return words

    ends = [ticks * share // 20 for share in (0, 2, 3, 7, 9, 18, 20)]
    for part, (start, end) in enumerate(pairwise(ends)):
        if part % 2 == 0:
            scenes = scenes_of(automaton, rng)
        for first in range(start, end, _BATCH):
            words = batch(min(_BATCH, end - first))
            covered.update(_coverage(words, (yield words)))
        weights = (yield Control.STATE)["automaton"]["weights"]
        covered["weights raised"] = max(covered["weights raised"], int(np.count_nonzero(weights)))
        full = int(np.count_nonzero(weights == automaton.weight_max))
        covered["weights at their maximum"] = max(covered["weights at their maximum"], full)
        if part < len(ends) - 2:
            yield Control.FORGET if part % 2 else Control.RESET
        if part in (2, 4) and automaton.weight_max > 1:
            yield Preset({"automaton": {"weights": _heavy(automaton, weights, rng)}})
    if go_on:
        yield from encore(
            spec,
            2 * ticks,
            lambda *_: ({}, batch(_ENCORE_TICKS + 4 * automaton.reach)),
            lambda words, results: covered.update(_coverage(words, results)),
        )
    return dict(covered)


def _heavy(
    automaton: AutomatonSpec, weights: NDArray[Any], rng: np.random.Generator
) -> NDArray[Any]:
    """Weights of every size, which a short run of the error rule would never reach."""
    weights, top = weights.copy(), automaton.weight_max
    rows = rng.permutation(len(weights))[:_MOST_PRESET_ROWS]
    weights[rows] = rng.integers(top + top // 2 + 1, size=weights[rows].shape).clip(max=top)
    return weights


def milestones(automaton: AutomatonSpec, state: StageState) -> Milestones:
    return {"learning": (["any weight"], np.array([state["weights"].any()]))}


def take(scenes: Iterator[Scene], count: int) -> Words:
    parts, have = [], 0
    while have < count:
        parts.append(next(scenes))
        have += parts[-1].shape[1]
    return dict(zip(_FIELDS, np.concatenate(parts, axis=1)[:, :count], strict=True))


def _coverage(words: Words, results: Words) -> dict[str, int]:
    heard = words["replay"] == 0
    right = heard & (results["predicted"] == words["symbol"]) & (results["best"] > 0)
    ticks = {
        "symbols learned": heard & (words["learn"] == 1),
        "symbols predicted": right,
        "symbols replayed": ~heard,
        "immediate repeats": heard[1:] & heard[:-1] & (np.diff(words["symbol"]) == 0),
        "ties lost": heard
        & ~right
        & (results["support"] == results["best"])
        & (results["best"] > 0),
        "alarms": results["alarm"],
        "sequences": words["start"],
    }
    return {name: int(np.count_nonzero(marked)) for name, marked in ticks.items()}


def scenes_of(automaton: AutomatonSpec, rng: np.random.Generator) -> Iterator[Scene]:
    """Phrases that come again, whole, damaged or as cues, between runs of one symbol and noise."""
    reach, columns = automaton.reach, automaton.columns
    phrases: list[NDArray[np.int64]] = []
    while True:
        if not phrases or rng.random() < 0.2:
            # Phrases over a few symbols share rows, and so make rivals and ties.
            pool = rng.integers(columns, size=rng.choice([2, 4, 4 * columns]))
            phrases = [*phrases[-15:], rng.choice(pool, int(rng.integers(3, reach + 14)))]
            yield _scene(phrases[-1], learn=True)
        phrase = phrases[rng.integers(len(phrases))]
        match rng.choice(
            ["again", "damaged", "cue", "run", "noise"], p=[0.3, 0.3, 0.15, 0.1, 0.15]
        ):
            case "again":
                yield _scene(phrase, learn=rng.random() < 0.8)
            case "damaged":
                wrong = rng.random(len(phrase)) < rng.choice([0.1, 0.3])
                damaged = np.where(wrong, rng.integers(columns, size=len(phrase)), phrase)
                yield _scene(damaged, learn=rng.random() < 0.5)
            case "cue":
                scene = _scene(phrase, learn=rng.random() < 0.3)
                scene[_REPLAY, rng.integers(len(phrase)) :] = 1
                yield scene
            case "run":
                length = reach + int(rng.integers(2, min(automaton.weight_max, 300) + 5))
                yield _scene(np.full(length, rng.integers(columns)), learn=True)
            case _:
                yield _noise(automaton, rng)


def _scene(symbols: NDArray[np.int64], *, learn: bool) -> Scene:
    scene = np.zeros((len(_FIELDS), len(symbols)), np.int64)
    scene[_SYMBOL], scene[_START, 0], scene[_LEARN] = symbols, 1, learn
    return scene


def _noise(automaton: AutomatonSpec, rng: np.random.Generator) -> Scene:
    """Any word that the port can carry, symbols past the alphabet included."""
    length = int(rng.integers(8, 40))
    flags = rng.random((3, length)) < np.array([[0.08], [0.15], [0.6]])
    return np.vstack([rng.integers(2**automaton.symbol_bits, size=length), flags])
