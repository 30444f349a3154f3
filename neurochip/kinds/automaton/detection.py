"""Which sequences are unfamiliar, where they went wrong, and a threshold from normal data.

Without an `[alarm]`, `learn` sets the threshold if the spec has `false_alarms` and the file has 100
sequences or more. It splits the file into 20 folds, or down to 5 for millions of symbols, and
scores each on a model that has learned the others. `detect --normal FILE` scores that file instead.
Either takes the lowest threshold that flags at most the wanted share. The threshold is part of the
state.

If more than that share alarms at any threshold, the rate applies to the remaining sequences. A
count of false alarms above the wanted one, rounded up, is a failed check: the command still saves
and prints, says why, and exits with 1.

No sequence is scored on a memory that has learned it. After `learn --state`, the folds start from
that state, but from blank for each sequence that the state already holds. Under the error rule or
ageing that cannot be told, so all start from blank. This errs towards a high threshold, and
`--normal` with fresh data gives the tightest one. `--normal` refuses 20 or more sequences if none
surprises the memory while most surprise each other, but cannot tell a file that was learned only in
part.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.alarm.spec import ONE, AlarmSpec
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import Engine, State, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of
from neurochip.kinds.automaton.corpus import Corpus, Passage
from neurochip.kinds.automaton.symbols import UNSEEN, Codec

_MOST_FOLDS, _FEWEST_FOLDS = 20, 5
_SYMBOLS_TO_SPEND = 20_000_000
FEWEST_TO_SUSPECT = 20


@dataclass
class Verdict:
    """What became of one line. The fields after `surprise` describe its first alarm."""

    line: int
    anomalous: bool = False
    """Whether any symbol raised the alarm."""
    surprise: int = 0
    """The highest in the line. An unseen symbol has the highest possible."""
    position: int | None = None
    """Counted from 1; the end mark comes after the last symbol."""
    found: str | None = None
    expected: str | None = None
    """The prediction, unless nothing was associated with the symbols before."""
    unseen: bool = False
    """Whether the symbol that was `found` is outside the alphabet."""
    session: str | None = None
    """Of a log, where `line` is the session's first; or the name of a recording."""
    event_line: int | None = None
    """In a log, the line of the event at `position`."""
    heard: list[str] | None = None
    """A recording's symbols. The one at `position` came at this `tick`, or these `seconds`."""
    tick: int | None = None
    seconds: float | None = None
    score: float = 0
    """What is set against the threshold: `surprise`, unless the spec has an alarm."""


@dataclass(frozen=True)
class Calibration:
    """A threshold, and how many of the normal sequences that set it reach it."""

    threshold: float
    false_alarms: int
    sequences: int
    rate: float
    """The share of false alarms that was asked for."""
    extrapolated: bool = False
    """They were too few to show that rate, so the threshold lies beyond them all."""
    unit: str = "sequences"

    @property
    def failure(self) -> str | None:
        """What to say if the rate is missed by a whole sequence or more."""
        if self.false_alarms <= math.ceil(self.rate * self.sequences):
            return None
        return (
            f"calibration cannot reach false_alarms = {self.rate:g}: {self.false_alarms:,} of "
            f"{self.sequences:,} normal {self.unit} ({self.false_alarms / self.sequences:.2%}) "
            "are flagged, as too many have the highest possible surprise; learn more normal "
            "data, use more or shorter taps, or allow more false alarms"
        )


def detect(
    automaton: AutomatonSpec,
    engine: Engine,
    corpus: Corpus,
    alarm: AlarmSpec | None = None,
    passages: Iterable[Passage] | None = None,
) -> list[Verdict]:
    """A verdict on every line that is not blank. `passages` stand in for those of the corpus."""
    verdicts = list(judge(automaton, engine, passages or corpus, alarm))
    most = automaton.surprise_max
    top = alarm.score_max / ONE if alarm else most
    for line in corpus.blanked.keys() - {verdict.line for verdict in verdicts}:
        verdicts.append(Verdict(line, True, most, 1, corpus.blanked[line], unseen=True, score=top))
    return sorted(verdicts, key=lambda verdict: verdict.line)


def judge(
    automaton: AutomatonSpec,
    engine: Engine,
    passages: Iterable[Passage],
    alarm: AlarmSpec | None = None,
) -> Iterator[Verdict]:
    """A verdict on each line that has symbols, from the engine's own alarm. Nothing is learned.

    An anomaly is placed at its first alarm or, under a mean, at its highest surprise.
    """
    names, averages = Codec(automaton).names, bool(alarm and alarm.averages)
    verdict, opening, highest = None, 0, 0  # `opening`: where in its sequence the line begins
    for passage in passages:
        if not len(passage.symbols):
            continue
        results = engine.process(passage.words(learn=False))
        for line, position, surprise, score, raised, place, weight in _by_line(
            automaton, alarm, passage, results
        ):
            if verdict is None or line != verdict.line or position == 0:
                if verdict:
                    yield _closed(verdict)
                verdict, opening, highest = Verdict(line), position, -averages
            if not averages or verdict.unseen:  # A mean is as its line's last word leaves it.
                score, raised = max(score, verdict.score), raised or verdict.anomalous
            verdict.surprise = max(verdict.surprise, surprise)
            verdict.score, verdict.anomalous = score, raised
            if weight > highest:
                highest, verdict.position = weight, int(passage.positions[place]) - opening + 1
                _describe(verdict, names, passage, results, place)
    if verdict:
        yield _closed(verdict)


def _by_line(
    automaton: AutomatonSpec, alarm: AlarmSpec | None, passage: Passage, results: Words
) -> Iterator[tuple[Any, ...]]:
    """For each line of a passage: its number and first position, its surprise, score and alarm,
    and the place that tells most, with its weight. An unseen symbol scores the most there is."""
    unseen, count = passage.symbols == UNSEEN, len(passage.symbols)
    firsts = np.flatnonzero(np.diff(passage.lines, prepend=-1) | (passage.positions == 0))
    scores = surprises = np.where(unseen, automaton.surprise_max, results["surprise"])
    weights = raised = unseen | (np.asarray(results["alarm"]) != 0)
    if alarm:
        scores = np.where(unseen, alarm.score_max, results["score"]) / ONE
    if alarm and alarm.averages:
        counted = unseen | np.isin(np.arange(1, count + 1), [*firsts, count])
        scores, raised = scores * counted, raised & counted
        weights = 2 * surprises.astype(np.int64) + unseen
    # The peak of these tells its place too: of equal weights, the earlier.
    peaks = np.maximum.reduceat(weights * count - np.arange(count), firsts)
    places = -peaks % count
    most = (np.maximum.reduceat(each, firsts) for each in (surprises, scores, raised))
    columns = passage.lines[firsts], passage.positions[firsts], *most, places, weights[places]
    return zip(*(column.tolist() for column in columns), strict=True)


def _describe(
    verdict: Verdict, names: tuple[str, ...], passage: Passage, results: Words, place: int
) -> None:
    """Say what was found at this place of the passage, and what was expected."""
    symbol, predicted = passage.symbols[place], results["predicted"][place]
    verdict.unseen, verdict.expected = place in passage.unseen, None
    verdict.found = passage.unseen.get(place, names[symbol])
    if results["best"][place] > 0 and predicted != symbol:
        verdict.expected = names[predicted]


def _closed(verdict: Verdict) -> Verdict:
    """A normal line has no place at which it went wrong."""
    if verdict.anomalous or verdict.position is None:
        return verdict
    return Verdict(verdict.line, surprise=verdict.surprise, score=verdict.score)


def knows_what_it_learned(automaton: AutomatonSpec, weights: NDArray[Any]) -> bool:
    """Only Hebbian weights that never age are sure to show no surprise at what they learned."""
    return automaton.rule == "hebbian" and not automaton.age_every and bool(weights.any())


def check_rate(rate: float) -> None:
    if not 0 <= rate < 1:
        raise InputError(f"the rate of false alarms is {rate}; it must be from 0 to under 1")


def held_out_surprises(
    spec: Spec, before: State, passages: Iterable[Passage], passes: int
) -> NDArray[np.int64]:
    """Each line's highest surprise to a memory that has learned the other folds, and not it.

    That memory starts from `before`, but from blank for a line that `before` may have learned.
    """
    automaton, model = spec.table(AutomatonSpec), model_of(spec)
    from_blank = _fold_surprises(spec, model.state(), passages, passes)
    if not knows_what_it_learned(automaton, before["automaton"]["weights"]):
        return from_blank
    held = _fold_surprises(spec, before, passages, passes, learn=False) == 0
    return np.where(held, from_blank, _fold_surprises(spec, before, passages, passes))


def refuse_learned(spec: Spec, corpus: Corpus, peaks: NDArray[np.int64]) -> None:
    """Lines that mostly surprise each other, and never the memory, are ones that it has learned."""
    if len(peaks) < FEWEST_TO_SUSPECT or peaks.any():
        return
    if np.mean(_fold_surprises(spec, model_of(spec).state(), corpus, 1) > 0) > 0.5:
        raise already_learned(corpus.name, len(peaks))


def already_learned(name: str, sequences: int) -> InputError:
    return InputError(
        f"{name}: the memory already holds all {sequences:,} sequences, so they cannot "
        "set a threshold; give normal ones that it has not learned"
    )


def _fold_surprises(
    spec: Spec, before: State, passages: Iterable[Passage], passes: int, *, learn: bool = True
) -> NDArray[np.int64]:
    """Fold after fold, each line's highest surprise to a golden model that starts from `before`
    and, if it is to `learn`, has learned the other folds.

    More folds come closer to the memory that has learned everything, so small inputs get more.
    """
    model = model_of(spec)
    work = passes * sum(len(passage.symbols) for passage in passages)
    folds = min(max(_SYMBOLS_TO_SPEND // work, _FEWEST_FOLDS), _MOST_FOLDS)
    peaks: list[int] = []
    for fold in range(folds):
        model.restore(before)
        for _ in range(passes if learn else 0):
            for passage in passages:
                model.process(passage.only(passage.sequences % folds != fold).words(learn=True))
        held_out = (passage.only(passage.sequences % folds == fold) for passage in passages)
        peaks += (verdict.surprise for verdict in judge(spec.table(AutomatonSpec), model, held_out))
    return np.array(peaks)


def calibrate(automaton: AutomatonSpec, peaks: NDArray[np.int64], rate: float) -> Calibration:
    """The lowest threshold that at most `rate` of these normal sequences reach.

    If more than that would reach any threshold, the rate is applied to the others: the top
    threshold would save few false alarms, and miss nearly everything.
    """
    check_rate(rate)
    if not len(peaks):
        raise InputError("a threshold needs normal sequences, and there are none")
    allowed = int(rate * len(peaks))
    if (unavoidable := int(np.sum(peaks >= automaton.surprise_max))) > allowed:
        allowed += unavoidable
    threshold = automaton.initial_threshold
    if allowed < len(peaks):
        threshold = min(int(np.sort(peaks)[-1 - allowed]) + 1, automaton.surprise_max)
    return Calibration(threshold, int(np.sum(peaks >= threshold)), len(peaks), rate)
