"""The forming controller: the fast model against the reference, and how images form."""

import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus.forming import noise
from tests.generators.forming import counter, random_spec, random_table


@pytest.mark.parametrize("seed", range(30))
def test_the_fast_model_is_the_reference(seed):
    spec, rng = random_spec(seed), np.random.default_rng(seed)
    fast, reference, plan = model_of(spec), model_of(spec, part="reference"), ChipPlan(spec)
    for between in "state", "reset", "state", "forget", "state":
        words = noise(spec, 30, rng)
        np.testing.assert_equal(fast.process(words), reference.process(words))
        np.testing.assert_equal(fast.state(), reference.state())
        fast = model_of(spec, plan.unpack(plan.pack(fast.state())))
        getattr(fast, between)()
        getattr(reference, between)()


def show(chip, *states):
    for state in states:
        chip.step([state])
    return sorted(image.meaning for image in chip.knowledge())


def test_a_cell_becomes_an_image_only_when_it_has_recurred():
    chip = neurochip.open(counter([{"bands": {"n": 16}}], form_at=3))
    assert show(chip, 5, 9, 5, 9, 2) == []
    assert show(chip, 5) == ["n = 5"]
    chip.step([9], learn=False)
    assert show(chip, 2) == ["n = 5"]


def test_an_image_outlasts_rare_rivals_and_yields_to_a_frequent_one():
    chip = neurochip.open(counter([{"bands": {"n": 16}, "places": 1}], form_at=2))
    assert show(chip, *[3] * 6, 1, 2, 3, 4, 5, 3) == ["n = 3"]
    assert show(chip, *[7] * 6) == ["n = 7"]


@pytest.mark.parametrize("seed", range(12))
def test_an_image_stands_for_the_measurements_under_which_it_is_recognised(seed):
    table = random_table(seed)
    table["encoder"]["sample_bits"] = 12
    chip, rng = neurochip.open(neurochip.parse(table)), np.random.default_rng(seed)
    for _ in range(8):
        values = {
            s["name"]: int(rng.integers(-1, s["range"][1] + 1))
            if "edges" not in s
            else int(rng.integers(-120, 120)) / 100 + 0.005
            for s in table["encoder"]["sensors"]
        }
        for _ in range(20):
            chip.step(values)
        images = chip.step(values, why=True).images
        assert len(images) == len(table["controller"]["grids"])
        for condition in (part for image in images for part in image.split(", ")):
            assert condition == "any state" or eval(condition.replace(" = ", " == "), {}, values)


def test_a_promise_comes_to_the_discounted_reward():
    spec = counter([{"bands": {"n": 16}}], horizon=4, explore=1, halvings=0, share=False, trace=1)
    chip = neurochip.open(spec)
    for _ in range(60):
        chip.step([0], start=True)
        chip.step([2])
        chip.step([1], 8, end=True)
    qualities = [chip.step([state], learn=False).quality for state in (0, 2)]
    assert qualities == pytest.approx([6, 8], abs=0.05)


@pytest.mark.parametrize(
    ("name", "value"), [("formed", 1), ("key", 1), ("promises", 1), ("levels", 16), ("random", 0)]
)
def test_an_impossible_state_is_refused(name, value):
    model = model_of(counter([{"bands": {"n": 16}}]))
    state = model.state()
    state["controller"][name][:] = value
    with pytest.raises(neurochip.InputError, match=f"{name} holds a value out of range"):
        model.restore(state)


@pytest.mark.parametrize(
    ("grid", "keys", "message"),
    [
        ({"bands": {"m": 2}}, {}, r"grids\[0\].bands.m: is no sensor"),
        ({"bands": {"n": 32}}, {}, "must not exceed 16"),
        ({"bands": {"n": 6}}, {}, "power of two"),
        ({"bands": {"n": 4}, "offsets": {"n": 4}}, {}, "smaller than a band"),
        ({"bands": {"n": 4}, "offsets": {"m": 1}}, {}, "is not in bands"),
        ({"bands": {"n": 4}, "places": 8}, {}, "the grid's 4 cells"),
        ({"bands": {"n": 4}}, {"hope": 1e6}, "raise promise_bits"),
        ({"bands": {"n": 4}}, {"actions": {"a": [0, 1], "b": 2}}, "must be one output"),
        ({"bands": {"n": 4}}, {"type": "formed"}, 'must be "forming"'),
    ],
)
def test_a_wrong_table_is_named(grid, keys, message):
    with pytest.raises(neurochip.InputError, match=message):
        counter([grid], **keys)


def test_only_a_controller_takes_the_levels_of_sensors():
    table = random_table(0)
    del table["controller"]
    table["network"] = {"neurons": [{"name": "n", "synapses": [{"from": "m0"}]}]}
    with pytest.raises(neurochip.InputError, match="network: cannot take the levels"):
        neurochip.parse(table)
