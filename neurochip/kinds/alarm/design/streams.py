"""A monitor for a stream of numbers.

The range is `--range`, or else that of the data and 5% more on each side. The data also sets the
warm-up and the spacing of the 20 taps, which is wider for a slow signal. The other keys are the
same for every stream. A rate of false alarms, if one is given, is a share of the rows, and is met
by raising the usual threshold on the later half of the data.
"""

import logging
import math
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.alarm.spec import ONE, AlarmSpec
from neurochip.chip_spec.encoder.quantiser.spec import QuantiserSpec
from neurochip.chip_spec.errors import CheckFailed, InputError
from neurochip.formats.readings import read_readings
from neurochip.golden_model.chain import model_of
from neurochip.kinds.alarm import calibration
from neurochip.kinds.alarm.chip import AlarmChip
from neurochip.kinds.alarm.design.draft import Draft

log = logging.getLogger(__name__)

Values = NDArray[np.float64]

BINS, TAPS = 13, 20
ALARM = {"score": "rise", "window": 32, "memory": 512, "threshold": 2.5, "jolt": 15, "pause": 32}
MARGIN = 0.05
"""Of the range seen, on each side: the next few extremes are no news."""
_MOST_ROWS = 1 << 21
_MOST_STRIDE = 8
_CORRELATED_ROWS = 1 << 16
_WARM_UP_ROWS = 128, 4096

_COMMENTS = {
    "encoder": "Equal bins from low to high; beyond them, each is twice as wide as the last.",
    "automaton": "A reading's surprise is how many taps have never seen it after what they hold.",
    "automaton.weight_max": "with reward and age_every: what stops coming is forgotten",
    "automaton.age_every": "so after 63,000 to 95,000 rows",
    "alarm.score": "how far recent surprise is above its own sinking peak",
    "alarm.window": "rows that count as recent",
    "alarm.memory": "rows over which the peak sinks",
    "alarm.threshold": "raise it for fewer alarms",
    "alarm.jolt": "one reading this surprising counts in full",
    "alarm.pause": "calm rows that end an event",
    "alarm.warm_up": "rows that a blank chip learns before any alarm",
    "alarm.false_alarms": "a row; learn may raise the threshold for it",
}


def design(
    draft: Draft,
    source: Any,
    device: str,
    *,
    column: str | None = None,
    limits: tuple[float, float] | None = None,
    false_alarms: float | None = None,
) -> Draft:
    """`limits` are the least and the greatest reading to expect; by default, about those seen."""
    values = _read(source, column)
    finite = values[np.isfinite(values)]
    low, high = _checked(limits, finite) if limits else _usual_range(finite)
    draft = draft.with_keys("encoder", type="quantiser", column=column, low=low, high=high)
    draft = draft.with_keys("encoder", bins=BINS)
    stride = _stride(finite)
    taps = [{"delay": 1 + stride * k} for k in range(TAPS)]
    draft = draft.with_keys("automaton", **{"delays": TAPS} if stride == 1 else {"taps": taps})
    draft = draft.with_keys("automaton", weight_max=3, reward=3, age_every=1024)
    draft = draft.with_keys("alarm", **ALARM, warm_up=_warm_up(draft, finite, stride))
    if false_alarms:
        threshold = _threshold(draft, values, false_alarms)
        draft = draft.with_keys("alarm", threshold=threshold, false_alarms=false_alarms)
    summary = f"{BINS} bins from {low:g} to {high:g}, and {TAPS} taps"
    if fitted := draft.explained(summary, _COMMENTS).fitted(device):
        return fitted
    raise CheckFailed(f"a monitor for a stream does not fit the {device}")


def _read(source: Any, column: str | None) -> Values:
    blocks, rows = [np.empty(0)], 0
    for values, _ in read_readings(source, column):
        blocks.append(values)
        if (rows := rows + len(values)) >= _MOST_ROWS:
            log.warning("Designed from the first %s rows.", f"{rows:,}")
            break
    if not np.isfinite(found := np.concatenate(blocks)).any():
        raise InputError(f"{source!s:.200}: has no readings")
    return found


def _checked(limits: tuple[float, float], values: Values) -> tuple[float, float]:
    low, high = map(float, limits)
    if not (low <= high and math.isfinite(high - low)):
        raise InputError(f"--range is {low:g} {high:g}; give the least reading, then the greatest")
    if (outside := np.mean((values < low) | (values > high))) > 0.5:
        log.warning("%s of the readings are outside --range.", f"{outside:.0%}")
    return (low, high) if low < high else _usual_range(np.array([low]))


def _usual_range(values: Values) -> tuple[float, float]:
    """A stream that has never moved gets a range as wide as its value, around it."""
    low, high = float(values.min()), float(values.max())
    if not math.isfinite(2 * (high - low)):
        raise InputError(f"the readings run from {low:g} to {high:g}; give a narrower --range")
    margin = MARGIN * (high - low) or abs(low) / 2 or 0.5
    digits = 1 - math.floor(math.log10(margin))
    return round(low - margin, digits), round(high + margin, digits)


def _stride(values: Values) -> int:
    """Rows between taps, so that together they span the time in which the stream visibly moves:
    until its correlation with itself has fallen to 0.9."""
    if not (spread := np.ptp(values)):
        return 1
    wave = (values[:_CORRELATED_ROWS] - values.min()) / spread
    lags, moved = range(1, min(TAPS * _MOST_STRIDE, len(wave) // 4) + 1), 0.2 * wave.var()
    still = takewhile(lambda lag: np.mean((wave[lag:] - wave[:-lag]) ** 2) < moved, lags)
    return max(max(still, default=0) // TAPS, 1)


def _warm_up(draft: Draft, values: Values, stride: int) -> int:
    """Twice the rows that it took to meet the symbols of nearly all the readings."""
    quantiser = draft.spec.table(QuantiserSpec)
    bins = (values - quantiser.low) / (quantiser.high - quantiser.low) * quantiser.bins
    _, firsts, counts = np.unique(np.floor(bins), return_index=True, return_counts=True)
    order = np.argsort(firsts)
    met = int(firsts[order][np.argmax(np.cumsum(counts[order]) >= 0.99 * len(values))])
    fewest, most = _WARM_UP_ROWS
    return max(min(2 * (met + TAPS * stride), len(values) // 2, most), fewest)


def _threshold(draft: Draft, values: Values, rate: float) -> float:
    """From the later half of the rows. A memory that has learned more is surprised less."""
    scores = AlarmChip(draft.spec, model_of(draft.spec)).watch(values).score[~np.isnan(values)]
    alarm = draft.spec.table(AlarmSpec)
    later = (scores[len(scores) // 2 :] * ONE).astype(np.int64)
    found = calibration.for_stream(alarm, later, rate)
    if found.failure:
        raise CheckFailed(found.failure)
    return min(math.ceil(8 * found.threshold) / 8, alarm.score_max / ONE)
