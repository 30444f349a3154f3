"""A random choice that keeps its type, where numpy's own would make an array of the choices."""

from typing import Any

import numpy as np


def pick_with(rng: np.random.Generator, *choices: Any) -> Any:
    return choices[rng.integers(len(choices))]
