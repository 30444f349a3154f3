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

    `trail` keeps the last measurements, each with whether it closed an episode. A controller
    that forms its images has in `formed` their number after some of the steps, and after the last.
    """

    steps: int = 0
    episodes: list[Episode] = field(default_factory=list)
    open_return: float = 0.0
    crowded_steps: int = 0
    formed: list[tuple[int, int]] = field(default_factory=list)
    why: str | None = None
    why_step: int | None = None
    trail: deque[tuple[Any, bool]] = field(default_factory=lambda: deque(maxlen=TRAIL_STEPS))

    def add(self, step: Step) -> None:
        self.steps += 1
        self.open_return += step.reward
        if "formed" in step.result:
            self._count(int(step.result["formed"][0]))
        else:
            self.crowded_steps += int(step.result["crowded"][0])
        self.trail.append((step.measurements, step.last))
        if step.last:
            self.episodes.append(Episode(self.steps, self.open_return))
            self.open_return = 0.0

    def _count(self, images: int) -> None:
        """The latest count replaces the one before, unless that is 2% of the run further on."""
        if len(self.formed) > 1 and self.formed[-1][0] < 1.02 * self.formed[-2][0]:
            self.formed.pop()
        self.formed.append((self.steps, images))

    def late_return(self, since: float) -> float:
        """The mean of the episodes that ended after that step, or else of the unfinished one."""
        late = [total for end, total in self.episodes if end > since]
        return fmean(late) if late else self.open_return

    def mean_return(self, last: int) -> float | None:
        """Over the last finished episodes, or None if there is none."""
        return fmean(episode.total for episode in self.episodes[-last:]) if self.episodes else None
