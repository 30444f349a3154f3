"""The four Gymnasium tasks on which the controller and its baselines are measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

SEEDS = range(10)
GIVE_UP_STEPS = 60_000
"""A run that has not reached the level by then counts as this many steps."""


@dataclass(frozen=True)
class Task:
    """Reach a mean return of `level` over `window` episodes within `steps`; then hold `keep`."""

    example: str
    level: float
    window: int
    steps: int
    keep: float

    def reached_at(self, episodes: Sequence[tuple[int, float]]) -> int | None:
        """The step at which the mean return first reached the level."""
        sums = np.cumsum([0, *(total for _, total in episodes)])
        means = (sums[self.window :] - sums[: max(len(sums) - self.window, 0)]) / self.window
        hits = np.flatnonzero(means >= self.level)
        return episodes[hits[0] + self.window - 1][0] if len(hits) else None


TASKS = (
    Task("cartpole", 475, 20, 15_000, 450),
    Task("taxi", 7, 100, 6_000, 7),
    Task("frozenlake", 0.7, 100, 15_000, 0.7),
    Task("mountaincar", -160, 20, 10_000, -160),
)
