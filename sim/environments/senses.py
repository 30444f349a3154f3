"""From an observation and a reward to the core's input word."""

import logging
import math
import sys
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.controller.spec import ControllerSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.network.levels import Ranges
from neurochip.sim.environments.observation import flatten, reward_of

log = logging.getLogger(__name__)
_JUDGED_REWARDS = 16
_FLAGS = np.zeros(1, np.uint8), np.ones(1, np.uint8)


class Senses:
    """An observation is a row of measurements, which the network's levels find by name.

    An input that belongs to no level is on while the measurement of its name is at least a half.
    """

    def __init__(self, spec: Spec) -> None:
        self.controller, network = spec.table(ControllerSpec), spec.table(NetworkSpec)
        self.names, self.digits = spec.plant.measurement_names(network), spec.plant.digits
        sensors = {name: (name, (0.5, math.inf)) for name in network.inputs}
        for level in network.levels:
            sensors |= {name: (level.column, bounds) for name, bounds in level.ranges.items()}
        place = {name: index for index, name in enumerate(self.names)}
        self._columns = np.array([place[column] for column, _ in sensors.values()])
        self._bounds = np.array([bounds for _, bounds in sensors.values()])
        self._ranges = Ranges(self._bounds)
        self._first_rewards: list[float] = []

    def measure(self, observation: Any, space: Any = None) -> NDArray[np.float64]:
        """The observation's numbers, in the order of `names`. `space` is the environment's."""
        numbers = flatten(observation, self.names, space)
        if self.digits:
            numbers = self._split(numbers)
        if len(numbers) != len(self.names):
            expected = f"{len(self.names)}: {', '.join(self.names)[:200]}"
            raise InputError(f"the observation has {len(numbers)} numbers, not {expected}")
        if not all(map(math.isfinite, numbers.tolist())):
            raise InputError(f"the observation {observation!r:.80} is not finite")
        return numbers

    def _split(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        limit = math.prod(self.digits)
        if len(numbers) != 1 or not 0 <= numbers[0] < limit or numbers[0] % 1:
            wanted = f"one whole number below {limit:,}"
            raise InputError(f"environment.digits needs {wanted}, not {numbers.tolist()!s:.80}")
        return np.array(np.unravel_index(int(numbers[0]), self.digits), np.float64)

    def pulses(self, measurements: NDArray[np.float64]) -> NDArray[np.uint8]:
        """The sensors' bits for (rows, measurements)."""
        return self._ranges.contain(measurements.T.take(self._columns, axis=0)).T.view(np.uint8)

    @cached_property
    def edges(self) -> list[NDArray[np.float64]]:
        """For each measurement, the values at which some sensor changes, in rising order."""
        own = (np.unique(self._bounds[self._columns == n]) for n in range(len(self.names)))
        return [values[np.isfinite(values)] for values in own]

    def random_pulses(self, rows: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        """Bits that the sensors could give, with every band of a measurement equally likely."""
        columns = [rng.choice([-sys.float_info.max, *edges], rows) for edges in self.edges]
        return self.pulses(np.stack(columns, axis=1))

    def word(
        self,
        measurements: NDArray[np.float64],
        reward: Any = 0.0,
        *,
        start: bool = False,
        end: bool = False,
        learn: bool = True,
    ) -> Words:
        return {
            "pulses": self.pulses(measurements[None]),
            "reward": np.array([self._sense(reward)]),
            "start": _FLAGS[bool(start)],
            "end": _FLAGS[bool(end)],
            "learn": _FLAGS[bool(learn)],
        }

    def _sense(self, reward: Any) -> int:
        reward = reward_of(reward)
        if not abs(reward) <= (largest := self.controller.largest_reward):
            raise InputError(
                f"a reward of {reward:g} is outside the ±{largest:g} that the core can sense; "
                "raise controller.reward_bits or lower controller.reward_scale"
            )
        if reward and len(self._first_rewards) < _JUDGED_REWARDS:
            self._judge_scale(reward)
        return self.controller.sensed(reward)

    def _judge_scale(self, reward: float) -> None:
        """Say once if rounding loses much of the first rewards."""
        rewards, scale = self._first_rewards, self.controller.reward_scale
        rewards.append(reward)
        if len(rewards) == _JUDGED_REWARDS:
            lost = sum(abs(r - self.controller.sensed(r) / scale) for r in rewards)
            if lost > sum(map(abs, rewards)) / 4:
                log.warning("Rewards are rounded to steps of %g; raise reward_scale", 1 / scale)
