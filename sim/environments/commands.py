"""A plant whose action is a row of numbers, driven through a short list of such rows."""

import itertools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from neurochip.chip_spec.controller.base import MAX_ACTIONS
from neurochip.chip_spec.errors import InputError

_ROWS = spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary
_MOST_COMBINATIONS = 32


class Commanded(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Output k applies `commands[k]`."""

    def __init__(self, plant: gymnasium.Env[Any, Any], commands: Sequence[Sequence[float]]) -> None:
        super().__init__(plant)
        self._commands = [_action(getattr(plant, "action_space", None), row) for row in commands]
        self.action_space = spaces.Discrete(len(commands))

    def step(self, action: Any) -> Any:
        return self.env.step(self._commands[action].copy())


def _action(space: Any, row: Sequence[float]) -> Any:
    if space is None:
        return np.array(row)
    if isinstance(space, _ROWS) and len(row) == np.prod(space.shape):
        action = np.array(row).astype(space.dtype).reshape(space.shape)
        if space.contains(action) and np.allclose(action.ravel(), row):
            return action
    raise InputError(f"environment.commands has {list(row)}, but the actions are {space}")


def commands_for(space: Any, levels: int) -> list[list[float]]:
    """Every combination of a few levels; or, if those are many, a move along each axis alone."""
    axes = _levels_of(space, levels)
    if np.prod([len(axis) for axis in axes], dtype=float) <= _MOST_COMBINATIONS:
        return [list(row) for row in itertools.product(*axes)]
    rest = [min(axis, key=lambda value: abs(value - np.mean(axis))) for axis in axes]
    moves = [(at, value) for at, axis in enumerate(axes) for value in axis if value != rest[at]]
    if len(moves) >= MAX_ACTIONS:
        many = f"would be {len(moves) + 1:,} even one axis at a time; the limit is {MAX_ACTIONS}"
        raise InputError(f"the actions of {space!s:.200} {many}")
    return [rest, *([*rest[:at], value, *rest[at + 1 :]] for at, value in moves)]


def _levels_of(space: Any, levels: int) -> list[list[float]]:
    if space is None:
        raise InputError("the environment needs an action_space, such as spaces.Discrete(2)")
    if not isinstance(space, _ROWS):
        kinds = "Discrete, Box, MultiDiscrete or MultiBinary"
        raise InputError(f"the environment's action_space is {space!s:.200}; it must be {kinds}")
    if isinstance(space, spaces.MultiBinary):
        return [[0.0, 1.0]] * int(np.prod(space.shape))
    if isinstance(space, spaces.MultiDiscrete):
        ranges = zip(space.start.flat, space.nvec.flat, strict=True)
        return [_spaced(low, low + n - 1, min(n, MAX_ACTIONS), space) for low, n in ranges]
    if not space.is_bounded():
        raise InputError(f"the actions {space!s:.200} have no bounds to cut into levels")
    ends = zip(space.low.flat, space.high.flat, strict=True)
    return [_spaced(low, high, levels, space) for low, high in ends]


def _spaced(low: float, high: float, count: int, space: Any) -> list[float]:
    """In the space's own type, each by its shortest decimal."""
    values = np.unique(np.linspace(float(low), float(high), count).astype(space.dtype))
    return [float(str(value)) for value in values]
