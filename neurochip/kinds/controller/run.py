"""What happened in one run of the loop."""

from collections import deque
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from neurochip.sim.environments.loop import Step

TRAIL_STEPS = 2000


class Episode(NamedTuple):
    """`total` is the episode's return, as the environment gave it."""

    end_step: int
    total: float


@dataclass
class Run:
    """`episodes` are the finished ones; `open_return` is the reward since the last of them.

    `trail` keeps the last measurements, each with whether it closed an episode.
    """

    steps: int = 0
    episodes: list[Episode] = field(default_factory=list)
    open_return: float = 0.0
    crowded_steps: int = 0
    why: str | None = None
    why_step: int | None = None
    trail: deque[tuple[Any, bool]] = field(default_factory=lambda: deque(maxlen=TRAIL_STEPS))

    def add(self, step: Step) -> None:
        self.steps += 1
        self.open_return += step.reward
        self.crowded_steps += int(step.result["crowded"][0])
        self.trail.append((step.measurements, step.last))
        if step.last:
            self.episodes.append(Episode(self.steps, self.open_return))
            self.open_return = 0.0

    def mean_return(self, last: int) -> float | None:
        """Over the last finished episodes, or None if there is none."""
        return fmean(episode.total for episode in self.episodes[-last:]) if self.episodes else None
