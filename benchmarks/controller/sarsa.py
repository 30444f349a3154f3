"""SARSA(λ) on tile coding in floating point, with ranges and settings chosen for each task."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from numba import njit
from numpy.typing import NDArray

from neurochip.kinds.controller.run import Episode

Array = NDArray[Any]
_ROWS, _TRAIL = 1 << 18, 64


@dataclass(frozen=True)
class Sarsa:
    """`tiles` lie along each of `ranges`. The share `explore` falls evenly to 0 over the run."""

    ranges: tuple[tuple[float, float], ...]
    tilings: int
    tiles: int
    rate: float
    trace: float
    discount: float
    explore: float
    optimism: float

    def agent(self, actions: int) -> tuple[Any, ...]:
        low, high = np.array(self.ranges, float).T
        # Odd multiples displace the tilings unevenly, as Sutton and Barto advise.
        offsets = np.outer(range(self.tilings), 2 * np.arange(len(low)) + 1) / self.tilings % 1
        weights = np.full((_ROWS, actions), self.optimism / self.tilings)
        trail = np.zeros((_TRAIL, self.tilings + 1), np.int64)
        settings = np.array([self.rate, self.trace, self.discount, self.tiles], float)
        return settings, low.copy(), self.tiles / (high - low), offsets, weights, trail

    def episodes(self, plant: gymnasium.Env[Any, Any], steps: int, seed: int) -> list[Episode]:
        space: Any = plant.action_space
        agent, found, total, age = self.agent(space.n), [], 0.0, 0
        seed_agent(seed)
        action = act(agent, np.array(plant.reset(seed=seed)[0], float, ndmin=1), 0.0, 0, False, 0.0)
        for step in range(1, steps + 1):
            seen, reward, ended, truncated, _ = plant.step(action)
            total, age, explore = total + float(reward), age + 1, self.explore * (1 - step / steps)
            action = act(
                agent, np.array(seen, float, ndmin=1), float(reward), age, bool(ended), explore
            )
            if ended or truncated:
                found.append(Episode(step, total))
                total, age, first = 0.0, 0, np.array(plant.reset()[0], float, ndmin=1)
                action = act(agent, first, 0.0, 0, False, explore)
        return found


@njit(cache=True)
def seed_agent(seed: int) -> None:
    np.random.seed(seed)


@njit(cache=True)
def act(agent: Any, seen: Array, reward: float, age: int, ended: bool, explore: float) -> int:
    """Choose for the episode's step `age`. A row of `trail` is a step's tiles, then its action."""
    settings, low, scale, offsets, weights, trail = agent
    rate, trace, discount, tiles = settings
    now, tilings = trail[age % _TRAIL], len(offsets)
    values = 1e-9 * np.random.random(weights.shape[1])
    for tiling in range(tilings):
        code = tiling
        for axis in range(len(seen)):
            place = min(max((seen[axis] - low[axis]) * scale[axis], 0), tiles)
            code = (code * 40_503 + int(place + offsets[tiling, axis])) % 2_147_483_647
        now[tiling] = row = code * 48_271 % 2_147_483_647 % _ROWS
        for action in range(len(values)):
            values[action] += weights[row, action]
    now[-1] = np.random.randint(len(values)) if np.random.random() < explore else values.argmax()
    if age:
        before = trail[(age - 1) % _TRAIL]
        error = reward + (0 if ended else discount * values[now[-1]])
        for tiling in range(tilings):
            error -= weights[before[tiling], before[-1]]
        change = rate * error / tilings
        for back in range(1, min(age, _TRAIL - 1) + 1 if trace else 2):
            step, after = trail[(age - back) % _TRAIL], trail[(age - back + 1) % _TRAIL]
            for tiling in range(tilings):
                # A tile that stays on for some steps has its trace replaced, not added to.
                if back == 1 or step[tiling] != after[tiling] or step[-1] != after[-1]:
                    weights[step[tiling], step[-1]] += change
            change *= discount * trace
    return int(now[-1])
