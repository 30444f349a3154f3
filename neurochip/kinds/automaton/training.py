"""Learning and predicting whole files, and how well the memory then holds them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import Engine
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.automaton import AutomatonModel
from neurochip.kinds.automaton import detection
from neurochip.kinds.automaton.corpus import Passage

MAX_PASSES = 10_000
LEAST_FOR_CALIBRATION = 100
"""Fewer sequences than this say too little about false alarms."""


@dataclass(frozen=True)
class Accuracy:
    """Of the symbols in the input, so without end marks, how many were predicted."""

    symbols: int
    correct: int
    sequences: int

    @property
    def accuracy(self) -> float:
        return self.correct / self.symbols


@dataclass(frozen=True)
class Fullness:
    """Shares of the weights that are above zero."""

    overall: float
    taps: list[float]
    fullest_symbol: float
    """Among the weights to one symbol. As this nears 1, that symbol ties with every other."""


@dataclass(frozen=True)
class Replay:
    """Symbols that do not strictly lead, given the true symbols before them.

    Counted are those with a whole history or, if no sequence is that long, all but the first.
    """

    checked: int
    errors: int
    first_error_line: int | None


@dataclass(frozen=True)
class Lesson:
    """What came of learning a source."""

    symbols: int
    sequences: int
    passes: int
    replay: Replay
    fullness: Fullness
    calibration: detection.Calibration | None


def twin(spec: Spec, engine: Engine) -> AutomatonModel:
    """A golden model in the engine's state, to try things on."""
    model = AutomatonModel(spec.stage(AutomatonSpec))
    model.restore(engine.state()["automaton"])
    return model


def predict(
    automaton: AutomatonSpec, engine: Engine, passages: Iterable[Passage], learn: bool
) -> Accuracy:
    """Play the passages once."""
    symbols = correct = sequences = 0
    for passage in _with_progress(passages):
        real = passage.symbols < automaton.symbols
        predicted = engine.process(passage.words(learn=learn))["predicted"]
        symbols += int(np.count_nonzero(real))
        correct += int(np.count_nonzero(real & (predicted == passage.symbols)))
        sequences += int(np.count_nonzero(passage.positions == 0))
    return Accuracy(symbols, correct, sequences)


def check_passes(passes: int) -> None:
    if not 1 <= passes <= MAX_PASSES:
        raise InputError(f"passes is {passes}; it must be from 1 to {MAX_PASSES:,}")


def teach(spec: Spec, engine: Engine, passages: Iterable[Passage], passes: int) -> Lesson:
    """Learn the passages until they replay, at most `passes` times."""
    automaton = spec.table(AutomatonSpec)
    check_passes(passes)
    # Reading everything first means that a bad symbol leaves the memory as it was.
    sequences = sum(int(np.count_nonzero(passage.positions == 0)) for passage in passages)
    calibrating = automaton.false_alarms and sequences >= LEAST_FOR_CALIBRATION
    before = engine.state() if calibrating else None

    for done in range(1, passes + 1):  # noqa: B007
        symbols = predict(automaton, engine, passages, learn=True).symbols
        model = twin(spec, engine)
        if not (replay := check_replay(model, passages)).errors:
            break

    calibration = None
    if automaton.false_alarms and before:
        peaks = detection.held_out_surprises(spec, before, passages, done)
        calibration = detection.calibrate(automaton, peaks, automaton.false_alarms)
    return Lesson(symbols, sequences, done, replay, fullness(automaton, model.weights), calibration)


def check_replay(model: AutomatonModel, passages: Iterable[Passage]) -> Replay:
    """Without errors, replay from a cue as long as the history is exact, however ties fall."""
    openings = model.automaton.reach, 0 if model.automaton.boundaries else 1
    tallies = [Replay(0, 0, None) for _ in openings]
    for passage in _with_progress(passages):
        wrong = model.explain(passage.words(learn=False))["lead"] <= 0
        for kind, (opening, tally) in enumerate(zip(openings, tallies, strict=True)):
            counted = passage.positions >= opening
            lines = passage.lines[wrong & counted]
            first = tally.first_error_line or (int(lines[0]) if len(lines) else None)
            checked = tally.checked + int(np.count_nonzero(counted))
            tallies[kind] = Replay(checked, tally.errors + len(lines), first)
    return tallies[0] if tallies[0].checked else tallies[1]


def fullness(automaton: AutomatonSpec, weights: NDArray[Any]) -> Fullness:
    """How much of these weights is in use."""
    taps = np.split(weights, np.cumsum(automaton.tap_rows)[:-1])
    used = np.array([np.count_nonzero(tap, axis=0) for tap in taps])
    return Fullness(
        overall=float(used.sum() / weights.size),
        taps=[float(count.sum() / tap.size) for count, tap in zip(used, taps, strict=True)],
        fullest_symbol=float(used.sum(axis=0).max() / len(weights)),
    )


def _with_progress(passages: Iterable[Passage]) -> Iterator[Passage]:
    with tqdm(unit=" symbols", unit_scale=True, disable=None, leave=False, delay=1) as bar:
        for passage in passages:
            yield passage
            bar.update(len(passage.symbols))
