"""The plants, and the way from their observations to the core."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import neurochip
from neurochip.sim.environments import make_environment
from neurochip.sim.environments.senses import Pulses
from tests.generators.controller_specs import GARDEN, MAZE, plain

PLANTS = {"garden": (["dry", "wet", "rot"], GARDEN), "maze": ("abc", MAZE)}


def pilot(**keys):
    return make_environment(plain(["angle", "rate"], {"pilot": keys}, actions=3))


@pytest.mark.filterwarnings("ignore:.*Box observation space")
@pytest.mark.parametrize("name", ["garden", "maze", "pilot"])
def test_gymnasium_accepts_the_plant(name):
    environment = pilot() if name == "pilot" else make_environment(plain(*PLANTS[name]))
    check_env(environment, skip_render_check=True)


@pytest.mark.parametrize(("name", "target"), [("garden", "wet"), ("maze", "b")])
def test_a_move_is_drawn_with_its_probability(name, target):
    environment = make_environment(plain(*PLANTS[name]))
    environment.reset(seed=0)
    states = [(environment.reset(), environment.step(0))[1][4]["state"] for _ in range(4000)]
    assert states.count(target) / 4000 == pytest.approx(0.25, abs=0.025)


def test_the_controller_finds_the_best_law_of_a_moore_automaton():
    chip = neurochip.open(plain(*PLANTS["garden"], actions=["wait", "water"], memory=64))
    chip.control(2000)
    law = [chip.step(seen, start=True, learn=False).action for seen in ([1, 0, 0], [0, 1, 0])]
    assert law == ["water", "wait"]


def test_pilot_obeys_its_thrusters_until_they_are_swapped():
    still = {"disturbance": 0, "start_angle": 0, "start_rate": 0}
    environment = pilot(**still, faults=[{"at": 10, "thrusters": "swapped"}])
    environment.reset(seed=1)
    steps = [environment.step(2) for _ in range(120)]
    assert steps[9][0] == pytest.approx([0.5, 1]) and steps[19][0] == pytest.approx([1, 0])
    # From there the angle is 1 - t^2 / 2, which passes -2 at 2.45 s and -30 at 7.87 s.
    assert sum(step[1] for step in steps) == 20 + 24
    assert [step[2] for step in steps].index(True) == 19 + 79


def test_a_time_limit_is_not_remembered_as_an_end():
    chip = neurochip.open(plain(PLANTS["garden"][0], GARDEN | {"episode_steps": 5}))
    assert [episode.end_step for episode in chip.control(21).episodes] == [5, 10, 15, 20]
    knowledge = chip.knowledge()
    assert knowledge.tries.sum() == 21
    assert not any("the end" in str(statement) for statement in knowledge.statements())


def senses_of(levels, environment):
    neurons = [{"template": "grid", "name": "g", "axes": [level["column"] for level in levels]}]
    table = {"name": "s", "network": {"levels": levels, "neurons": neurons}}
    return Pulses(neurochip.parse(table | {"controller": {"actions": 2}} | environment))


LEVELS = [{"column": "x", "edges": [0, 2]}, {"column": "y", "edges": [1]}]


@pytest.mark.parametrize(
    ("observation", "environment"),
    [
        ([2, 0.5], {}),
        ((np.float32(2), np.array([0.5])), {}),
        ({"y": 0.5, "x": 2, "z": 9}, {}),
        ([7, 0.5, 2], {"environment": {"measurements": ["z", "y", "x"]}}),
        (np.int64(4), {"environment": {"digits": [3, 2]}}),
    ],
)
def test_every_form_of_observation_gives_the_same_pulses(observation, environment):
    senses = senses_of(LEVELS, environment)
    assert senses.word(senses.measure(observation))["pulses"].tolist() == [[0, 0, 1, 1, 0]]


def test_a_level_needs_its_measurement():
    with pytest.raises(neurochip.InputError, match=r'levels\[1\].column = "y": is no measurement'):
        senses_of(LEVELS, {"environment": {"measurements": ["x", "why"]}})


@pytest.mark.parametrize(
    ("observation", "reward", "message"),
    [
        ([1, 0], 0, "has 2 numbers, not 3"),
        ([1, 0, np.nan], 0, "not finite"),
        ("abc", 0, "not numbers"),
        ([1, 0, 0], 1e9, "raise controller.reward_bits"),
        ([1, 0, 0], np.nan, "nan is outside"),
        ([1, 0, 0], None, "not a number"),
    ],
)
def test_what_cannot_be_sensed_is_refused(observation, reward, message):
    with pytest.raises(neurochip.InputError, match=message):
        neurochip.open(plain()).step(observation, reward)


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"gymnasium": "CartPol-v1"}, "CartPole"),
        ({"gymnasium": "Pendulum-v1"}, "must be Discrete"),
        ({"gymnasium": "CartPole-v1", "options": {"wind": 1}}, "wind"),
        ({"gymnasium": "CartPole-v1"}, "has 4 numbers"),
        ({}, "names no plant"),
    ],
)
def test_a_plant_that_does_not_suit_is_refused(environment, message):
    with pytest.raises(neurochip.InputError, match=message):
        neurochip.open(plain(environment=environment)).control(5)


def test_the_returns_are_those_that_gymnasium_records():
    spec = neurochip.load(neurochip.__path__[0] + "/examples/frozenlake/chip.toml")
    recorded = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("FrozenLake-v1"), 1000)
    run = neurochip.open(spec).control(3000, seed=4, environment=recorded)
    ends = np.cumsum(recorded.length_queue)
    assert run.episodes == list(zip(ends, recorded.return_queue, strict=True))
    assert run.episodes == neurochip.open(spec).control(3000, seed=4).episodes


def test_images_left_out_are_reported(caplog):
    crowd = {"inputs": ["x", "y"], "initial": "s"}
    crowd["states"] = {"s": {"output": ["a", "b", "c"], "transitions": [{"to": "s"}]}}
    run = neurochip.open(plain("abc", {"moore": crowd}, images_at_once=2)).control(9)
    assert run.crowded_steps == 9 and "images_at_once" in caplog.text
