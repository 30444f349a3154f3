"""The classifier's compiled kernel. It reads spikes as they are packed: 64 ticks to a word."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.classifier.spec import MARGIN_STEPS
from neurochip.golden_model.jit import compiled

Array = NDArray[Any]
ANSWER = "predicted", "lead", "named", "corrected"
"""The columns of `answers`."""


@compiled(nogil=True)
def run(
    spikes: Array,
    words: tuple[Array, Array, Array, Array],
    state: tuple[Array, Array, Array],
    rule: tuple[int, int],
    answers: Array,
) -> None:
    """Fill a row of `answers` for each example that ends. A feature is active unless it is 0."""
    part, end, label, learn = words
    features, weights, taught = state
    parts = len(features)
    ticks_in = np.zeros(parts + 1, np.uint64)  # The last is for ticks in no part.
    active = np.empty(features.size, np.int16)
    scores = np.empty(len(taught), np.int64)
    example = 0
    for block in range(len(spikes)):
        first = 64 * block
        for bit in range(min(64, len(end) - first)):
            tick = first + bit
            ticks_in[min(part[tick], parts)] |= np.uint64(1) << np.uint64(bit)
            if end[tick]:
                _note(spikes[block], ticks_in, features)
                count = _take(features.reshape(-1), active)
                _score(weights, taught, active, scores)
                answer = answers[example]
                _name(scores, taught, answer)
                if learn[tick] and label[tick] < len(taught):
                    answer[3] = _learn(weights, taught, active, count, scores, label[tick], rule)
                example += 1
        _note(spikes[block], ticks_in, features)


@compiled()
def _note(spikes: Array, ticks_in: Array, features: Array) -> None:
    for part in range(len(features)):
        mask, row = ticks_in[part], features[part]
        if mask:
            ticks_in[part] = 0
            for neuron in range(len(spikes)):
                row[neuron] |= spikes[neuron] & mask


@compiled()
def _take(features: Array, active: Array) -> int:
    count = 0
    for feature in range(len(features)):
        on = features[feature] != 0
        active[feature] = on
        count += on
    features[:] = 0
    return count


@compiled()
def _score(weights: Array, taught: Array, active: Array, scores: Array) -> None:
    for which in range(len(taught)):
        row, total = weights[which], np.int32(0)
        if taught[which]:
            for feature in range(len(active)):  # The casts keep the vector lanes narrow.
                total = np.int32(total + np.int32(row[feature]) * np.int32(active[feature]))
        scores[which] = total


@compiled()
def _best(scores: Array, taught: Array, but: Any) -> int:
    """The first of the highest taught classes other than `but`, or -1."""
    best = -1
    for which in range(len(taught)):
        if taught[which] and which != but and (best < 0 or scores[which] > scores[best]):
            best = which
    return best


@compiled()
def _name(scores: Array, taught: Array, answer: Array) -> None:
    winner = _best(scores, taught, np.int64(-1))
    second = _best(scores, taught, winner)
    answer[0] = max(winner, 0)
    answer[1] = scores[winner] - scores[second] if second >= 0 else 0
    answer[2] = winner >= 0


@compiled()
def _learn(
    weights: Array,
    taught: Array,
    active: Array,
    count: int,
    scores: Array,
    label: int,
    rule: tuple[int, int],
) -> bool:
    margin_eighths, weight_max = rule
    rival = _best(scores, taught, label)
    lead = scores[label] - (scores[rival] if rival >= 0 else 0)
    if taught[label] and MARGIN_STEPS * lead > margin_eighths * count:
        return False
    taught[label] = 1
    row, top, bottom = weights[label], np.int16(weight_max), np.int16(-weight_max - 1)
    for feature in range(len(active)):
        row[feature] = min(np.int16(row[feature] + active[feature]), top)
    if rival >= 0:
        row = weights[rival]
        for feature in range(len(active)):
            row[feature] = max(np.int16(row[feature] - active[feature]), bottom)
    return True
