"""The automaton's ticks, compiled. docs/models/automaton.md has the equations."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.golden_model.jit import compiled
from neurochip.golden_model.prng import xorshift

Array = NDArray[Any]

EMPTY = -1
"""A place in the history that holds no symbol, and the row of a tap that starts there."""

RESULTS = ("predicted", "best", "support", "surprise", "lead")
"""What `run` reports. `lead` is the support less the best other score."""

TAP = np.dtype([(name, np.int32) for name in ("delay", "span", "rows", "first_row", "first_key")])
"""`first_row` is the tap's place among all rows, `first_key` among all keys (-1: no hash)."""

RANDOM, AGE_PHASE, AGE_ROW = range(3)


class Settings(NamedTuple):
    blank: int
    """What a new sequence fills the history with: the start mark, or `EMPTY`."""
    weight_max: int
    error_driven: bool
    reward: int
    margin: int
    age_every: int


@compiled(nogil=True)
def run(
    words: tuple[Array, Array, Array, Array],
    settings: Settings,
    taps: Array,
    keys: Array,
    state: tuple[Array, Array, Array],
    results: Array,
) -> None:
    """Advance `state` by `words`, and write a column of `results` for each."""
    symbols, starts, replays, learns = words
    weights, history, counters = state
    columns = weights.shape[1]
    rows, scores = np.empty(len(taps), np.int32), np.empty(columns, np.int32)
    for t in range(len(symbols)):
        if starts[t]:
            history[:] = settings.blank
        random = counters[RANDOM]
        counters[RANDOM] = xorshift(random)

        select_rows(history, taps, keys, rows)
        add_rows(weights, rows, scores)
        predicted, best = winner(scores, random)

        symbol = predicted if replays[t] else symbols[t]
        known = symbol < columns
        support = surprise = lead = 0
        if not replays[t]:
            rival, rival_score = predicted, best
            if known:
                support = scores[symbol]
            if symbol == predicted:
                scores[symbol] = -1
                rival, rival_score = winner(scores, random)
            lead = support - rival_score
            if settings.error_driven:
                surprise = max(settings.margin - support + max(rival_score, 0), 0)
            else:
                surprise = _silent_taps(weights, rows, symbol)

            if learns[t] and known:
                if not settings.error_driven:
                    _add(weights, rows, symbol, settings.reward, settings.weight_max)
                elif surprise > 0:
                    _add(weights, rows, symbol, settings.reward, settings.weight_max)
                    if rival != symbol:
                        _add(weights, rows, rival, -1, settings.weight_max)
            if learns[t] and settings.age_every:
                _age(weights, taps, counters, settings.age_every)

        for k in range(len(history) - 1, 0, -1):
            history[k] = history[k - 1]
        history[0] = symbol if known else settings.blank
        results[0, t], results[1, t], results[2, t] = predicted, best, support
        results[3, t], results[4, t] = surprise, lead


@compiled(forceinline=True)
def select_rows(history: Array, taps: Array, keys: Array, rows: Array) -> None:
    """The row that each tap picks. A hash is the xor of the keys of the bits that are set."""
    for k in range(len(taps)):
        tap = taps[k]
        row = newest = history[tap.delay - 1]
        if tap.first_key >= 0:
            row = 0
            for age in range(tap.span):
                symbol = max(history[tap.delay - 1 + age], 0)
                row ^= keys[tap.first_key + age, 0, symbol & 255]
                row ^= keys[tap.first_key + age, 1, symbol >> 8]
            if row >= tap.rows:
                row -= tap.rows
        rows[k] = EMPTY if newest == EMPTY else tap.first_row + row


@compiled(forceinline=True)
def add_rows(weights: Array, rows: Array, scores: Array) -> None:
    """score[j] = the sum over the taps of the weight from the tap's row to j."""
    for j in range(len(scores)):
        scores[j] = 0
    for k in range(len(rows)):
        if rows[k] != EMPTY:
            row = np.uint64(rows[k])
            for j in range(len(scores)):
                scores[j] += weights[row, j]


@compiled(forceinline=True)
def winner(scores: Array, random: int) -> tuple[int, int]:
    """The symbol with the highest score, and that score. Of the tied, least j xor r wins."""
    flip = np.int32(random & 0x1FFFF)
    best, least = np.int32(-1), np.int32(0x20000)
    for j in range(len(scores)):
        best = max(best, scores[j])
    for j in range(len(scores)):
        least = min(least, np.int32(j ^ flip) if scores[j] == best else np.int32(0x20000))
    return int(least ^ flip), int(best)


@compiled(forceinline=True)
def _silent_taps(weights: Array, rows: Array, symbol: int) -> int:
    """How many taps have a row, and no weight from it to `symbol`."""
    count = 0
    for k in range(len(rows)):
        if rows[k] != EMPTY:
            count += symbol >= weights.shape[1] or weights[rows[k], symbol] == 0
    return count


@compiled(forceinline=True)
def _add(weights: Array, rows: Array, symbol: int, step: int, weight_max: int) -> None:
    """Move every tap's weight to `symbol` by `step`, within 0 and `weight_max`."""
    for k in range(len(rows)):
        if rows[k] != EMPTY:
            weights[rows[k], symbol] = min(max(weights[rows[k], symbol] + step, 0), weight_max)


@compiled()
def _age(weights: Array, taps: Array, counters: Array, age_every: int) -> None:
    """After every `age_every` learning ticks, the next row of each tap loses 1 throughout."""
    counters[AGE_PHASE] = (counters[AGE_PHASE] + 1) % age_every
    if counters[AGE_PHASE] == 0:
        most_rows = 1
        for tap in taps:
            most_rows = max(most_rows, tap.rows)
            if counters[AGE_ROW] < tap.rows:
                row = weights[tap.first_row + counters[AGE_ROW]]
                for j in range(len(row)):
                    row[j] -= row[j] > 0
        counters[AGE_ROW] = (counters[AGE_ROW] + 1) % most_rows
