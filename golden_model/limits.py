"""The one check of a state or a word. Kernels check no bounds, so models do on the way in."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neurochip.chip_spec.errors import InputError

Limits = Mapping[str, tuple[Any, Any]]
"""The least and the greatest value of each array: numbers, or arrays that broadcast to it."""


def check_limits(arrays: Mapping[str, Any], limits: Limits) -> None:
    for name, (low, high) in limits.items():
        values = np.asarray(arrays[name])
        if np.ndim(low) or np.ndim(high):
            if np.any((values < low) | (values > high)):
                raise InputError(f"{name} holds a value out of range")
        elif values.size and not low <= values.min() <= values.max() <= high:
            raise InputError(f"{name} holds a value out of range; it runs from {low} to {high}")
