"""A verdict on each line, from the scores that the chip gives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from neurochip.chip_spec.alarm.spec import ONE, AlarmSpec
from neurochip.chip_spec.engine import Engine
from neurochip.kinds.automaton.corpus import Passage
from neurochip.kinds.automaton.detection import Verdict, describe, line_starts
from neurochip.kinds.automaton.symbols import UNSEEN


def with_stand_in(passages: Iterable[Passage], other: int | None) -> Iterator[Passage]:
    """The passages with `other`, if there is one, for each symbol outside the alphabet."""
    for passage in passages:
        if other is not None and passage.unseen:
            symbols = np.where(passage.symbols == UNSEEN, np.int32(other), passage.symbols)
            passage = replace(passage, symbols=symbols)
        yield passage


def judge(
    alarm: AlarmSpec, names: tuple[str, ...], engine: Engine, passages: Iterable[Passage]
) -> Iterator[Verdict]:
    """Nothing is learned. An anomaly is placed at its first alarm or, for a mean, at its highest
    surprise. A symbol that is still outside the alphabet has the highest score there is."""
    verdict, opening, highest, outside = None, 0, -1, False
    for passage in passages:
        if not len(passage.symbols):
            continue
        results = engine.process(passage.words(learn=False))
        firsts, unseen = line_starts(passage), passage.symbols == UNSEEN
        lasts = np.append(firsts[1:], len(unseen)) - 1
        scores = np.where(unseen, alarm.score_max, results["score"]).astype(np.int64)
        surprises = np.where(unseen, alarm.surprise_max, results["surprise"]).astype(np.int64)
        alarms = unseen | (np.asarray(results["alarm"]) != 0)
        # A line's peak tells its place too: an unseen symbol wins a tie, and else the earlier.
        weights = 2 * (surprises if alarm.averages else alarms) + unseen
        peaks = np.maximum.reduceat(weights * len(unseen) - np.arange(len(unseen)), firsts)
        if alarm.averages:
            scores, alarms = scores[lasts], alarms[lasts]
        else:
            scores, alarms = (np.maximum.reduceat(each, firsts) for each in (scores, alarms))
        columns = (
            *(passage.lines[firsts], passage.positions[firsts], -peaks % len(unseen)),
            *(scores, alarms, np.maximum.reduceat(surprises, firsts)),
        )
        for row in zip(*(column.tolist() for column in columns), strict=True):
            line, position, place, score, raised, surprise = row
            if verdict is None or line != verdict.line or position == 0:
                if verdict:
                    yield _closed(verdict)
                verdict, opening, highest, outside = Verdict(line), position, -1, False
            verdict.surprise = max(verdict.surprise, surprise)
            if weights[place] > highest:
                highest, outside = weights[place], outside or bool(unseen[place])
                verdict.position = int(passage.positions[place]) - opening + 1
                describe(verdict, names, passage, results, place)
            if not alarm.averages:
                score, raised = max(score, verdict.score * ONE), raised or verdict.anomalous
            verdict.score = (alarm.score_max if outside else score) / ONE
            verdict.anomalous = raised or outside
    if verdict:
        yield _closed(verdict)


def _closed(verdict: Verdict) -> Verdict:
    """A normal line has no place at which it went wrong."""
    if verdict.anomalous:
        return verdict
    return Verdict(verdict.line, surprise=verdict.surprise, score=verdict.score)
