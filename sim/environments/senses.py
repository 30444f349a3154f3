"""From an observation and a reward to the core's input word."""

import logging
import math
import sys
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.controller.base import AnyControllerSpec
from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.encoder.sensors.sampling import Converter
from neurochip.golden_model.network.levels import Ranges
from neurochip.sim.environments.observation import measured, reward_of

log = logging.getLogger(__name__)
_JUDGED_REWARDS = 16
_FLAGS = np.zeros(1, np.uint8), np.ones(1, np.uint8)


class Senses(ABC):
    """An observation is a row of measurements, which the chip's first stage finds by name."""

    def __init__(self, spec: Spec) -> None:
        self.controller = spec.table(AnyControllerSpec)
        self.names = spec.plant.measurement_names(spec.stages[-2].table)
        self.digits = spec.plant.digits
        self._first_rewards: list[float] = []

    @abstractmethod
    def fields(self, measurements: NDArray[np.float64]) -> Words:
        """What the first stage takes for (rows, measurements)."""

    @property
    @abstractmethod
    def edges(self) -> list[NDArray[np.float64]]:
        """For each measurement, the values at which some sensor changes, in rising order."""

    def measure(self, observation: Any, space: Any = None) -> NDArray[np.float64]:
        """The observation's numbers, in the order of `names`. `space` is the environment's."""
        return measured(observation, self.names, space, self.digits)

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
            **self.fields(measurements[None]),
            "reward": np.array([self._sense(reward)]),
            "start": _FLAGS[bool(start)],
            "end": _FLAGS[bool(end)],
            "learn": _FLAGS[bool(learn)],
        }

    def _sense(self, reward: Any) -> int:
        reward = reward_of(reward)
        if not abs(reward) <= self.controller.largest_reward:
            reward = self._beyond(reward)
        if reward and len(self._first_rewards) < _JUDGED_REWARDS:
            self._judge_scale(reward)
        return self.controller.sensed(reward)

    def _beyond(self, reward: float) -> float:
        raise InputError(self._excess(reward))

    def _excess(self, reward: float) -> str:
        return (
            f"a reward of {reward:g} is outside the ±{self.controller.largest_reward:g} that the "
            "core can sense; raise controller.reward_bits or lower controller.reward_scale"
        )

    def _judge_scale(self, reward: float) -> None:
        """Say once if rounding loses much of the first rewards."""
        rewards, scale = self._first_rewards, self.controller.reward_scale
        rewards.append(reward)
        if len(rewards) == _JUDGED_REWARDS:
            lost = sum(abs(r - self.controller.sensed(r) / scale) for r in rewards)
            if lost > sum(map(abs, rewards)) / 4:
                log.warning("Rewards are rounded to steps of %g; raise reward_scale", 1 / scale)


class Pulses(Senses):
    """For a network. An input of no level is on while its measurement is at least a half."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        network = spec.table(NetworkSpec)
        sensors = {name: (name, (0.5, math.inf)) for name in network.inputs}
        for level in network.levels:
            sensors |= {name: (level.column, bounds) for name, bounds in level.ranges.items()}
        place = {name: index for index, name in enumerate(self.names)}
        self._columns = np.array([place[column] for column, _ in sensors.values()])
        self._bounds = np.array([bounds for _, bounds in sensors.values()])
        self._ranges = Ranges(self._bounds)

    def fields(self, measurements: NDArray[np.float64]) -> Words:
        return {"pulses": self.pulses(measurements)}

    def pulses(self, measurements: NDArray[np.float64]) -> NDArray[np.uint8]:
        """The sensors' bits for (rows, measurements)."""
        return self._ranges.contain(measurements.T.take(self._columns, axis=0)).T.view(np.uint8)

    @cached_property
    def edges(self) -> list[NDArray[np.float64]]:
        own = (np.unique(self._bounds[self._columns == n]) for n in range(len(self.names)))
        return [values[np.isfinite(values)] for values in own]

    def random_pulses(self, rows: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        """Bits that the sensors could give, with every band of a measurement equally likely."""
        columns = [rng.choice([-sys.float_info.max, *edges], rows) for edges in self.edges]
        return self.pulses(np.stack(columns, axis=1))


class Samples(Senses):
    """For sensors on the chip. Ranges come from a short probe, so what is beyond saturates."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._table = table = spec.table(SensorsSpec)
        self._columns = np.array([self.names.index(name) for name in table.names])
        self._converter, self._warned = Converter(table), False

    def fields(self, measurements: NDArray[np.float64]) -> Words:
        return {"samples": self._converter.samples(measurements.take(self._columns, axis=1))}

    @cached_property
    def edges(self) -> list[NDArray[np.float64]]:
        starts = {s.name: list(map(s.start_of, range(1, s.levels))) for s in self._table.sensors}
        return [np.array(starts.get(name, [])) for name in self.names]

    def _beyond(self, reward: float) -> float:
        if not math.isfinite(reward):
            raise InputError(f"the reward {reward} is not finite")
        if not self._warned:
            log.warning("Counted as the limit: %s", self._excess(reward))
        self._warned = True
        return math.copysign(self.controller.largest_reward, reward)


def senses_of(spec: Spec) -> Senses:
    if spec.encoder and spec.network:
        raise InputError(
            f'an environment gives measurements, not the samples of a "{spec.encoder.type}" '
            "[encoder]; use network.levels in its place, or give the chip words with `process`"
        )
    return Pulses(spec) if spec.network else Samples(spec)
