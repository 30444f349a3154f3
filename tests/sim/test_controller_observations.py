"""Observations match by name, or follow a stated order, or get a message."""

from collections import namedtuple

import numpy as np
import pytest
from gymnasium import spaces

import neurochip
from neurochip.sim.environments.observation import flatten
from tests.generators.controller_specs import plain

NAMES = "angle", "rate"
NUMBER, PAIR = spaces.Box(-9, 9, ()), spaces.Box(-9, 9, (2,))


class Frame:
    """What the data frame libraries share: named columns, and an array in column order."""

    def __init__(self, **columns):
        self.columns, self._values = list(columns), columns

    def __getitem__(self, column):
        return self._values[column]

    def __array__(self, dtype=None, copy=None):
        return np.array(list(self._values.values()), dtype).T


@pytest.mark.parametrize(
    ("observation", "space"),
    [
        ({"rate": 2, "angle": 5, "note": "calm"}, None),
        ({"gyro": {"rate": 2}, "angle": np.array([5])}, None),
        (namedtuple("Seen", "rate angle")(2, 5), None),
        (namedtuple("Seen", "theta omega")(5, 2), None),
        (np.array([(2, 5)], [("rate", float), ("angle", float)])[0], None),
        (Frame(rate=[2], angle=[5]), None),
        ({"both": [5, 2]}, None),
        ({"b": 2, "a": 5}, spaces.Dict(a=NUMBER, b=NUMBER)),
        ({"a": 2, "b": 5}, spaces.Dict([("b", NUMBER), ("a", NUMBER)])),
        (({"b": 2, "a": 5},), spaces.Tuple([spaces.Dict(a=NUMBER, b=NUMBER)])),
        ({"rate": 2, "angle": 5}, spaces.Dict([("rate", NUMBER), ("angle", NUMBER)])),
    ],
)
def test_each_number_reaches_its_own_measurement(observation, space):
    assert flatten(observation, NAMES, space).tolist() == [5, 2]


@pytest.mark.parametrize(
    ("observation", "space", "message"),
    [
        ({"Rate": 2, "angle": 5}, None, "does not match by name: its keys are .'Rate', 'angle'"),
        ({"a": 5, "b": 2}, None, "does not match by name"),
        (Frame(speed=[2], angle=[5]), None, "does not match by name"),
        (Frame(rate=[2, 2], angle=[5, 5]), None, "'angle' has 2 numbers, not 1"),
        (namedtuple("Seen", "omega angle")(2, 5), None, "'angle' would be read as another"),
        ({"Rate": 2, "angle": 5}, spaces.Dict(Rate=NUMBER, angle=NUMBER), "'Rate' would be read"),
        ({"b": [5, 2]}, spaces.Dict(a=PAIR), "but its space has"),
    ],
)
def test_what_could_swap_two_sensors_is_refused(observation, space, message):
    with pytest.raises(neurochip.InputError, match=message):
        flatten(observation, NAMES, space)


class CopyTheFirstBit:
    """Builds its dictionary in another order than its space's, and pays in arrays."""

    observation_space = spaces.Dict(bits=spaces.MultiBinary(2), noise=spaces.MultiBinary(1))

    def reset(self, seed=None):
        self.rng = np.random.default_rng(seed or 1)
        return self.look(), {}

    def look(self):
        self.bits = self.rng.integers(0, 2, 3)
        return {"noise": self.bits[2:], "bits": self.bits[:2]}

    def step(self, action):
        reward = np.array([float(action == self.bits[0])])
        return self.look(), reward, False, False, {}


def test_the_loop_follows_the_space_and_takes_an_array_as_a_reward():
    environment = {"measurements": ["a", "b", "c"], "episode_steps": 50}
    chip = neurochip.open(plain("a", environment, reliable=4))
    assert chip.control(2000, environment=CopyTheFirstBit).mean_return(5) == 50
    seen, space = {"noise": [0], "bits": [1, 0]}, CopyTheFirstBit.observation_space
    assert chip.step(seen, space=space).images == ("A",)


def test_a_reward_is_one_number_however_it_is_wrapped():
    chip = neurochip.open(plain())
    for reward in np.array([3.0]), np.array([[3]]), np.float32(3), [3]:
        assert chip.step([1, 0, 0], reward, end=True).quality == 3
    for reward in np.array([1.0, 2.0]), [], None:
        with pytest.raises(neurochip.InputError, match="is not a number"):
            chip.step([1, 0, 0], reward)
