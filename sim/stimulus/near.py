"""Numbers that try a comparator."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def around(values: ArrayLike, bits: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each value, or one that agrees with it down to some bit, so that every bit gets to decide."""
    exact = np.asarray(values, np.int64)
    below = 1 << rng.integers(bits, size=exact.shape)
    near = (exact ^ below) & -below | rng.integers(below)
    return np.where(rng.random(exact.shape) < 0.25, exact - rng.integers(2, size=exact.shape), near)
