"""Damaged copies of normal sequences, on which a design is tried in place of real anomalies."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from neurochip.kinds.alarm.held_out import Sequences

Places = NDArray[np.intp]
Fault = Callable[[Places, int, Places, np.random.Generator], Places]
"""From the places of a sequence's symbols, one of them and places elsewhere: those of the copy."""

_BURST = 8
_MOST_COPIES = 1400
_MOST_SYMBOLS = 250_000


def _shuffled(block: int) -> Fault:
    def fault(own: Places, at: int, others: Places, rng: np.random.Generator) -> Places:
        keys = rng.random(len(own))[np.arange(len(own)) // block]
        return own[np.argsort(keys, kind="stable")]

    return fault


LOCAL: tuple[Fault, ...] = (
    lambda own, at, others, _: np.r_[own[:at], others[0], own[at + 1 :]],  # a wrong event
    lambda own, at, others, _: np.r_[own[:at], others[0], own[at:]],  # one too many
    lambda own, at, others, _: np.r_[own[:at], own[at + 1 :]],  # a lost one
    lambda own, at, others, _: np.r_[own[:at], own[at : at + 2][::-1], own[at + 2 :]],  # a swap
    lambda own, at, others, _: own[: max(at, 1)],  # an early end
    lambda own, at, others, _: np.r_[own[:at], own[at + _BURST :]],  # a lost stretch
    lambda own, at, others, _: np.r_[own[:at], others, own[at:]],  # a burst of stray events
)
THROUGHOUT: tuple[Fault, ...] = tuple(map(_shuffled, (1, 2, 4, 8)))
"""Other behaviour from start to end: the same events, or short runs of them, in another order."""


def damaged(normal: Sequences, faults: tuple[Fault, ...], rng: np.random.Generator) -> Sequences:
    """Copies of sequences that end in a mark, each with the next of the `faults`."""
    marks = normal.firsts + normal.lengths - 1
    events = np.delete(np.arange(len(normal.symbols)), marks)
    copies = int(np.clip(_MOST_SYMBOLS // normal.lengths.mean(), 4 * len(faults), _MOST_COPIES))
    symbols, folds = [], []
    for copy, chosen in enumerate(rng.integers(len(marks), size=copies)):
        own = np.arange(normal.firsts[chosen], marks[chosen])
        at, others = int(rng.integers(len(own))), rng.choice(events, _BURST)
        places = np.r_[faults[copy % len(faults)](own, at, others, rng), marks[chosen]]
        symbols.append(normal.symbols[places])
        folds.append(normal.folds[places.clip(own[0], marks[chosen])])
    starts = np.concatenate([np.arange(len(each)) == 0 for each in symbols])
    return Sequences(np.concatenate(symbols), starts, np.concatenate(folds))
