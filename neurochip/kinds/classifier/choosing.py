"""How an encoder's design picks among settings that it has tried, and among sizes."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray


class Tried(Protocol):
    @property
    def right(self) -> NDArray[np.bool_]:
        """Whether a small chip with these settings names each example that was held out."""


Choice = TypeVar("Choice", bound=Tried)


def plainest_or_better(choices: Sequence[Choice], doubt: float) -> Choice:
    """The first, unless a sign test finds another better by `doubt` standard errors."""
    plainest = choices[0]
    if np.count_nonzero(~plainest.right) <= doubt**2:  # No other could be, so none is tried.
        return plainest
    best = max(choices, key=lambda choice: choice.right.sum())
    gains = best.right.astype(int) - plainest.right
    return best if gains.sum() > doubt * math.sqrt(np.count_nonzero(gains)) else plainest


def largest_fitting(sizes: range, fitting: Callable[[int], bool]) -> int:
    """The first of the falling `sizes` that fits, or 0."""
    place = 0 if fitting(sizes[0]) else bisect_left(sizes, True, key=fitting)
    return sizes[place] if place < len(sizes) else 0
