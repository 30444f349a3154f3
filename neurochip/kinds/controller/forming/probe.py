"""Trying a plant with random actions, to see what it measures and how it rewards."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from neurochip.chip_spec.controller.environment import EnvironmentSpec
from neurochip.chip_spec.encoder.sensors.spec import MAX_SENSORS
from neurochip.chip_spec.errors import InputError
from neurochip.sim.environments import Environment
from neurochip.sim.environments.observation import measured, names_of, reward_of

PROBE_STEPS = 3000
_LONGEST_EPISODE = 500  # A plant with no end would drift far from where it is to work.
_HOLDS, _MANNER_STEPS = (1, 4, 16, 64), 100

Floats = NDArray[np.float64]


class Bounds(NamedTuple):
    """What the observation space says of one measurement. `label`: it names a state."""

    low: float = -math.inf
    high: float = math.inf
    label: bool = False


@dataclass(frozen=True)
class Probe:
    """A row for each step: from `before`, `actions` led to `after`, `rewards` and `ends`."""

    names: list[str]
    bounds: list[Bounds] | None
    before: Floats
    actions: Floats
    after: Floats
    rewards: Floats
    ends: NDArray[np.bool_]

    @property
    def seen(self) -> Floats:
        return np.vstack([self.before[:1], self.after])

    @property
    def repeatable(self) -> bool:
        """Whether an action always had the same outcome in the same state."""
        causes = np.column_stack([self.before, self.actions])
        whole = np.column_stack([causes, self.after, self.rewards, self.ends])
        return len(np.unique(causes, axis=0)) == len(np.unique(whole, axis=0))


def probe(plant: Environment, table: EnvironmentSpec, seed: int) -> Probe:
    """Hold random actions for random times: short holds find little of a plant with inertia."""
    rng, space = np.random.default_rng(seed), getattr(plant, "observation_space", None)
    choices: Any = plant.action_space
    observation, _ = plant.reset(seed=seed)
    names = list(table.given_names) or names_of(table.digits or observation, space)
    if not 0 < len(names) <= MAX_SENSORS:
        limit = f"a controller takes from 1 to {MAX_SENSORS}"
        raise InputError(f"the observation has {len(names):,} numbers; {limit}")

    def measure(observation: Any) -> Floats:
        return measured(observation, names, space, table.digits)

    steps, state, age, held = [], measure(observation), 0, 0
    for number in range(PROBE_STEPS):
        if number % _MANNER_STEPS == 0:
            longest = int(rng.choice(_HOLDS))
        if not held:
            action = int(choices.start + rng.integers(choices.n))
            held = int(rng.integers(longest)) + 1
        observation, reward, ended, truncated, _ = plant.step(action)
        steps.append((state, action, measure(observation), reward_of(reward), bool(ended)))
        state, age, held = steps[-1][2], age + 1, held - 1
        if not math.isfinite(steps[-1][3]):
            raise InputError(f"the reward {reward} is not finite")
        if ended or truncated or age == _LONGEST_EPISODE:
            state, age = measure(plant.reset()[0]), 0
    bounds = [Bounds(0, base - 1, True) for base in table.digits] or _bounds(space)
    columns = map(np.array, zip(*steps, strict=True))
    return Probe(names, bounds if len(bounds) == len(names) else None, *columns)


def _bounds(space: Any) -> list[Bounds]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        members = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        return [bounds for member in members for bounds in _bounds(member)]
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
        pairs = zip(np.ravel(space.start).tolist(), np.ravel(counts).tolist(), strict=True)
        return [Bounds(start, start + count - 1, True) for start, count in pairs]
    if isinstance(space, spaces.MultiBinary):
        return [Bounds(0, 1, True)] * math.prod(space.shape)
    if isinstance(space, spaces.Box):
        ends = zip(space.low.flat, space.high.flat, strict=True)
        return [Bounds(float(low), float(high)) for low, high in ends]
    return []
