"""A threshold that unseen normal data should reach no more often than asked.

With an `[alarm]`, `learn` scores sequences that it holds out, in 10 folds.

- The threshold is one standard error on the safe side of the rate.
- It is raised, at most to twice as much, if holding out neighbours together shows drift.
- Where the sequences are too few to show the rate, down to a single long one, they are cut into
  pieces and an exponential tail is fitted to those. That is an estimate, not a bound.
- Under 100 sequences that are added to a memory in use leave its threshold as it is.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.alarm.spec import ONE, AlarmSpec
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.alarm.fast import AlarmModel
from neurochip.kinds.alarm.held_out import Surprises
from neurochip.kinds.automaton.detection import Calibration, check_rate

Scores = NDArray[np.int64]

_PIECES = 400
_SHORTEST_PIECE = 64
_FEWEST_IN_TAIL = 5


def word_scores(alarm: AlarmSpec, surprises: Surprises, starts: NDArray[np.bool_]) -> Scores:
    return AlarmModel(Stage(alarm)).score(surprises, starts, starts)[0]


def sequence_scores(alarm: AlarmSpec, surprises: Surprises, starts: NDArray[np.bool_]) -> Scores:
    """The score of each sequence's last word."""
    return word_scores(alarm, surprises, starts)[np.roll(starts, -1)]


def for_sequences(
    alarm: AlarmSpec, surprises: Surprises, starts: NDArray[np.bool_], rate: float, floor: int = 1
) -> Calibration:
    """From the surprises of normal sequences that the memory has not learned; at least `floor`.

    Where they are too few to show so small a rate, they are cut into pieces, whose scores say
    more of the tail. A sequence's worst window is that of one of its pieces, so these share its
    rate. Its mean varies less than theirs, so each may have the whole rate.
    """
    scores = sequence_scores(alarm, surprises, starts)
    if (least := _by_rank(scores, rate)) is not None:
        return _calibration(alarm, scores, max(least, floor), rate)
    length = max(len(starts) // _PIECES, _SHORTEST_PIECE, 4 << alarm.window_shift)
    firsts, cut = np.flatnonzero(starts), starts.copy()
    for first, end in zip(firsts, [*firsts[1:], len(starts)], strict=True):
        cut[first : max(end - length + 1, 0) : length] = True
    pieces = sequence_scores(alarm, surprises, cut)
    share = rate if alarm.averages else rate * len(scores) / len(pieces)
    least = max(_beyond(pieces, share), int(scores.max()) + 1, floor)
    return _calibration(alarm, scores, least, rate, extrapolated=True)


def with_drift(in_turn: Calibration, in_blocks: Calibration) -> int:
    """A floor from folds of both kinds. Neighbouring sequences are often alike, and later ones
    less so: to hold neighbours out together allows for that. But a file that is sorted by kind
    then seems full of anomalies, so the threshold may no more than double."""
    return round(ONE * min(in_blocks.threshold, 2 * in_turn.threshold))


def for_stream(alarm: AlarmSpec, scores: Scores, rate: float) -> Calibration:
    """From the scores of normal rows. It is never under the spec's threshold.

    Alarms are more than a pause apart, so a stretch of that length has at most one.
    """
    stretch = alarm.pause + 1
    peaks = np.maximum.reduceat(scores, np.arange(0, len(scores), stretch))
    share = min(rate * stretch, 0.999)
    ranked = _by_rank(peaks, share)
    least = max(_beyond(peaks, share) if ranked is None else ranked, alarm.initial_threshold)
    found = _calibration(alarm, peaks, least, rate, extrapolated=ranked is None)
    return replace(found, sequences=len(scores), unit="rows")


def _by_rank(scores: Scores, rate: float) -> int | None:
    """Whatever their distribution, a new score passes the k-th highest of n with a chance of about
    k / n. So that the rate holds for most samples, and not just on average, k is taken a standard
    error low. None if that leaves too few above the threshold to tell."""
    check_rate(rate)
    expected = rate * len(scores)
    rank = round(expected - math.sqrt(expected * (1 - rate))) if rate else 1
    return int(np.sort(scores)[-rank]) + 1 if rank > 1 or not rate else None


def _beyond(scores: Scores, rate: float) -> int:
    """Where an exponential tail, fitted to the highest tenth of the scores, has `rate` left."""
    ordered = np.sort(scores)[::-1]
    tail = min(max(len(scores) // 10, _FEWEST_IN_TAIL), len(scores))
    foot = ordered[tail] if tail < len(scores) else 0
    excess: NDArray[Any] = ordered[ordered > foot] - foot
    if not len(excess):
        return int(foot) + 1
    # A fit to a few scores is uncertain, so its spread is taken one standard error high.
    spread = excess.mean() * (1 + 1 / math.sqrt(len(excess)))
    reach = foot + spread * math.log(len(excess) / (len(scores) * rate))
    return max(math.ceil(reach), int(ordered[0]) + 1)


def _calibration(
    alarm: AlarmSpec, scores: Scores, least: int, rate: float, *, extrapolated: bool = False
) -> Calibration:
    if alarm.score == "worst":  # No such score is a mere fraction, and one event's has none.
        least = max(least, ONE) if alarm.window_shift else least + -least % ONE
    threshold = min(least, alarm.score_max)
    flagged = int(np.count_nonzero(scores >= threshold))
    return Calibration(threshold / ONE, flagged, len(scores), rate, extrapolated=extrapolated)
