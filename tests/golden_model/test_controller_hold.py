"""Worth is discounted by steps, so how long an action is held does not change what it is worth."""

import math
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.controller.discount import discount_factors
from tests.generators.controller_specs import long_holds, plain

FORMAT_1 = Path(__file__).parents[1] / "states" / "format1"
A, B = [1, 0, 0], [0, 1, 0]


def idle_or_work(idle, work):
    """Going left stays put, so it is held. Going right changes the image on every step."""
    states = {
        f"{here}_{how}": {
            "output": here,
            "reward": reward,
            "transitions": [{"input": "left", "to": f"{here}_idle"}, {"to": f"{there}_work"}],
        }
        for here, there in ("ab", "ba")
        for how, reward in (("idle", idle), ("work", work))
    }
    moore = {"inputs": ["left", "right"], "initial": "a_idle", "states": states}
    return {"episode_steps": 200, "moore": moore}


@pytest.mark.parametrize("hold", [1, 2, 32, 150, 65_535])
@pytest.mark.parametrize(("idle", "work"), [(1, 5), (5, 4), (-4, -5), (-5, -4), (120, 110)])
def test_hold_does_not_change_the_best_policy(hold, idle, work):
    spec = plain("ab", idle_or_work(idle, work), hold=hold, hope=4000, reward_bits=8)
    assert neurochip.open(spec).control(4000).mean_return(5) == 200 * max(idle, work)


@pytest.mark.parametrize("horizon", [1, 4, 32, 4096])
@pytest.mark.parametrize("steps", [1, 2, 7, 45, 300])
def test_a_held_action_promises_its_discounted_rewards_and_what_follows(horizon, steps):
    chip = neurochip.open(
        plain(hold=300, horizon=horizon, look_ahead=0, hope=900, law={"A": "left"})
    )
    rewards = np.random.default_rng(steps).integers(1, 1000, steps).tolist()
    chip.step(A, start=True)
    for reward in rewards[:-1]:
        chip.step(A, reward)
    chip.step(B, rewards[-1])
    exact = sum(r * (1 - 1 / horizon) ** t for t, r in enumerate([*rewards, 900]))
    assert chip.engine.stages["controller"].promises(0)[0] / 256 == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize("horizon", [1 << bits for bits in range(13)])
def test_every_discount_is_within_half_a_percent_of_what_it_takes_away(horizon):
    steps = np.arange(1 << 16)
    factors = discount_factors(horizon, 16)
    ours = math.prod(
        np.where(steps & mask, 1 + sign / 2**shift, 1) for mask, sign, shift in factors
    )
    exact = (1 - 1 / horizon) ** steps
    assert np.all(abs(ours - exact) <= 0.005 * (1 - exact))


def test_a_hold_that_a_new_episode_cuts_short_is_remembered_as_far_as_it_went():
    chip = neurochip.open(plain(hold=9, horizon=2, images_at_once=1, law={"A": "left"}))
    chip.step(A, start=True)
    for _ in range(3):
        chip.step(A, 1)
    chip.step(B, 50, start=True)
    knowledge = chip.knowledge()
    assert [str(s) for s in knowledge.statements()] == ["under A, left keeps it, 1 of 1 times"]
    assert knowledge.mean_gain(0, 0) == 1 + 1 / 2 + 1 / 4


@pytest.mark.parametrize(("hold", "horizon"), [(2, 1), (13, 4), (40, 16), (65_535, 4096)])
def test_the_verilog_discounts_as_the_model_does(hold, horizon):
    sizes = {"images_at_once": 1, "memory": 2, "look_ahead": 1, "reward_bits": 4}
    spec = plain(hold=hold, horizon=horizon, **sizes)
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=80, stimulus=long_holds)
    assert (report.ticks, report.first_mismatch) == (80, None)


def test_a_file_of_format_1_opens_whole_and_its_outcomes_count_as_one_step():
    """The files in format1/ are never made again: users have files like them."""
    chip = neurochip.open(FORMAT_1 / "controller.toml", state=FORMAT_1 / "controller.npz")
    stages, saved = chip.engine.state(), np.load(FORMAT_1 / "controller.npz")
    state = stages["network"] | stages["controller"]
    names = set(saved.files) - {"neurochip.json"}
    assert saved["tries"].any() and all(np.array_equal(state[n], saved[n]) for n in names)
    assert not any(state[name].any() for name in state.keys() - names)

    # What the release that saved the file found.
    promises = [[-264, -244], [-474, -314], [-73, -8192], [-132, -293], [-444, 164]]
    assert [
        chip.engine.stages["controller"].promises(image).tolist() for image in range(5)
    ] == promises


def test_a_gain_that_its_steps_could_not_gather_is_refused():
    model = neurochip.open(plain(hold=8, reward_bits=4)).engine.stages["controller"]
    state = model.state()
    state["gains"][0, 0, 0] = 20
    with pytest.raises(neurochip.InputError, match="gains"):
        model.restore(state)
    state["extra_steps"][0, 0, 0] = 2
    model.restore(state)
