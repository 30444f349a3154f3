"""The closed loop, written once for every engine and for co-simulation."""

from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import Words
from neurochip.sim.environments import Environment
from neurochip.sim.environments.observation import reward_of
from neurochip.sim.environments.senses import Senses


class Step(NamedTuple):
    """One step of the environment: the result that drove it, and what came of that."""

    result: Words
    measurements: NDArray[np.float64]
    reward: float
    last: bool


def closed_loop(
    environment: Environment,
    senses: Senses,
    seed: int,
    learn: bool,
    on_step: Callable[[Step], object],
) -> Generator[Words, Words, None]:
    """Yield a word, be sent its result, apply that to the plant, and so on without end.

    An episode's last observation takes a word too, so that its outcome is remembered. Only a true
    end is flagged: a state in which time merely ran out is worth what it always is.
    """
    first_output = int(getattr(getattr(environment, "action_space", None), "start", 0))
    space = getattr(environment, "observation_space", None)
    observation, _ = environment.reset(seed=seed)
    while True:
        result = yield senses.word(senses.measure(observation, space), start=True, learn=learn)
        last = False
        while not last:
            output = first_output + int(result["output"][0])
            observation, reward, ended, truncated, _ = environment.step(output)
            last = bool(ended or truncated)
            measurements, reward = senses.measure(observation, space), reward_of(reward)
            word = senses.word(measurements, reward, end=bool(ended), learn=learn)
            on_step(Step(result, measurements, reward, last))
            result = yield word
        observation, _ = environment.reset()
