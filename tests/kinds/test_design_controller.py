"""`design controller`, and the controllers that it writes."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import neurochip
from neurochip.kinds.controller.forming.design import design_controller
from neurochip.sim.environments.commands import commands_for

TANK = '''
import numpy as np
from gymnasium import spaces


class Tank:
    """Keep the level near 1,000.6, or 1,000.3 in mode 2. A key is awkward text."""

    action_space = spaces.Box(-1, 1, (1,))
    observation_space = spaces.Dict(
        {'level <b>"': spaces.Box(1000, 1001, (), float), "mode": spaces.Discrete(2, start=1)}
    )

    def reset(self, seed=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.level, self.mode, self.age = self.rng.uniform(1000, 1001), self.rng.integers(1, 3), 0
        return self.seen(), {}

    def seen(self):
        return {"mode": self.mode, 'level <b>"': self.level}

    def step(self, flow):
        self.level = min(max(self.level + 0.03 * float(flow[0]), 1000), 1001)
        self.age += 1
        near = abs(self.level - 1000.9 + 0.3 * self.mode) < 0.05
        return self.seen(), 0.001 * near, False, self.age == 50, {}
'''


class Corridor:
    """The prize is at the far end. It counts its steps, and declares no observation space."""

    action_space = spaces.Discrete(2, start=-1)
    steps, prize = 0, 5.0

    def reset(self, seed=None):
        self.place = 0
        return self.seen(), {}

    def seen(self):
        return self.place % 3, self.place // 3

    def step(self, action):
        self.steps += 1
        self.place = max(self.place + 2 * action + 1, 0)
        return self.seen(), self.prize if self.place == 8 else -1.0, self.place == 8, False, {}


def test_a_users_plant_is_learned_explained_and_reported(cli):
    Path("tank.py").write_text(TANK)
    made = cli("design", "controller", "tank.py:Tank", "-o", "tank.toml", "--json").json
    assert (made["sensors"], made["actions"], made["probe_steps"]) == (2, 3, 3000)
    run = "control", "tank.toml", "--environment", "tank.py:Tank", "--json"
    learned = cli(*run, "--steps", 6000, "--save", "s", "--report", "r.html").json
    returns = [episode["return"] for episode in learned["episodes"]]
    assert np.mean(returns[-20:]) > 0.036  # About 0.042 is the most, and chance gets 0.005.
    counts = [point["images"] for point in learned["formed"]]
    assert counts[0] == 0 and 100 < counts[-1] <= made["places"]
    assert "mode = " in learned["why"]["text"] and "promises" in learned["why"]["text"]
    page = Path("r.html").read_text()
    assert "How images formed" in page and "level &lt;b&gt;" in page and "level <b>" not in page

    frozen = cli(*run, "--steps", 1000, "--state", "s", "--no-learn").json
    assert np.mean([episode["return"] for episode in frozen["episodes"]]) > 0.036
    assert {point["images"] for point in frozen["formed"]} == {counts[-1]}


@pytest.mark.parametrize(
    ("task", "steps", "level"),
    [("Taxi", 14_000, 7), ("Pendulum-v1", 16_000, -250), ("FrozenLake-v1", 16_000, 0.55)],
)
def test_gymnasiums_tasks_are_learned(task, steps, level):
    design = design_controller(task)
    assert neurochip.parse(tomllib.loads(design.text)) == design.spec
    assert neurochip.open(design.spec).control(steps).late_return(0.75 * steps) > level


def test_a_tuple_of_whole_numbers_gets_an_image_a_state_within_the_probes_steps():
    plant = Corridor()
    chip = neurochip.open(design_controller(plant).spec)
    assert plant.steps == 3000
    assert chip.control(600, environment=plant).episodes[-1].total == -2
    assert "x0 = 1, x1 = 2" in {image.meaning for image in chip.knowledge()}


def test_a_reward_far_beyond_those_probed_counts_as_the_limit(caplog):
    plant = Corridor()
    chip = neurochip.open(design_controller(plant).spec)
    plant.prize = 1e9
    assert chip.control(600, environment=plant).episodes[-1].total == 1e9 - 7
    assert caplog.text.count("Counted as the limit") == 1


def test_a_small_device_gets_a_small_controller():
    large, small = (design_controller("pilot", device=d) for d in ("ecp5-25f", "ice40-up5k"))
    assert small.facts["places"] < large.facts["places"]
    assert neurochip.estimate(small.spec, "ice40-up5k", "quick").fits


def test_many_continuous_actions_move_one_at_a_time():
    assert commands_for(spaces.Box(-0.1, 0.1, (1,)), 3) == [[-0.1], [0], [0.1]]
    assert len(commands_for(spaces.MultiDiscrete([2, 3]), 3)) == 6
    commands = np.array(commands_for(spaces.Box(-1, 1, (4,)), 3))
    assert commands.shape == (9, 4) and np.count_nonzero(commands, axis=1).max() == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"action_space": None}, "needs an action_space"),
        ({"action_space": spaces.Discrete(100)}, "has 100 actions"),
        ({"action_space": spaces.Box(-np.inf, np.inf)}, "no bounds"),
        ({"seen": lambda self: np.zeros((96, 96))}, "has 9,216 numbers"),
        ({"seen": lambda self: [np.nan]}, "not finite"),
        ({"seen": lambda self: {" ": self.place}}, "printable characters"),
        ({"prize": np.inf}, "reward inf is not finite"),
    ],
)
def test_a_plant_that_does_not_suit_is_named(change, message):
    with pytest.raises(neurochip.InputError, match=message):
        design_controller(type("Odd", (Corridor,), change))


def test_an_unknown_task_is_named():
    with pytest.raises(neurochip.InputError, match="CartPool"):
        design_controller("CartPool-v1")
