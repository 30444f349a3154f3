import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus.encoder.pixels import words
from tests.generators.pictures import random_pixels


def encoder(**keys):
    table = {"type": "pixels", "height": 3, "width": 3} | keys
    return neurochip.parse({"name": "eye", "encoder": table})


def results(spec, pixel, part="model"):
    zeros = np.zeros(len(pixel), bool)
    return model_of(spec, part=part).process({"pixel": pixel, "end": zeros, "learn": zeros})


@pytest.mark.parametrize("part", ["model", "reference"])
def test_the_worked_example(part):
    spec = encoder(levels=[100], edge=50, window=2)
    given = results(spec, np.array([0, 200, 150, 101, 100, 0, 0, 0, 255]), part)
    names = np.array(spec.encoder.pulses)
    assert [" ".join(names[row != 0]) for row in given["pulses"][:6]] == [
        "",
        "over_100.0 over_left.0",
        "over_100.0",
        "over_100.0 over_above.0",
        "under_above.0 over_100.1 over_left.1",
        "under_left.0 under_above.0 over_100.1",
    ]
    assert given["part"].tolist() == [4, 4, 4, 4, 0, 1, 4, 2, 3]


@pytest.mark.parametrize("part", ["model", "reference"])
def test_tints_compare_red_and_blue_with_green(part):
    spec = encoder(levels=[63], tint=30)
    pixel = np.array([[255, 0, 0], [0, 128, 0], [0, 0, 255], [90, 90, 59], [120, 90, 60]])
    assert spec.encoder.pulses == ("over_63.0", "red.0", "green.0", "blue.0", "yellow.0")
    assert results(spec, pixel, part)["pulses"].tolist() == [
        [0, 1, 0, 0, 0],
        [1, 0, 1, 0, 1],
        [0, 0, 0, 1, 0],
        [1, 0, 0, 0, 1],
        [1, 0, 0, 0, 0],
    ]


@pytest.mark.parametrize("seed", range(60))
def test_the_model_follows_the_reference_in_results_and_state(seed):
    rng = np.random.default_rng(seed)
    spec = random_pixels(rng)
    model, reference = model_of(spec), model_of(spec, part="reference")
    plan = ChipPlan(spec)
    for count in rng.integers(300, size=4):
        batch = words(spec, count, rng)
        np.testing.assert_equal(model.process(batch), reference.process(batch))
        state = reference.state()
        np.testing.assert_equal(model.state(), state)
        np.testing.assert_equal(plan.unpack(plan.pack(state)), state)
        if rng.random() < 0.5:
            model = model_of(spec, state)
        else:
            reference = model_of(spec, state, "reference")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"width": 1}, "width.*from 2 to 256"),
        ({"levels": [9, 9]}, "levels.*must rise"),
        ({"levels": [255]}, "from 0 to 254"),
        ({"levels": []}, "only if there is an edge or a tint"),
        ({"window": [4, 1]}, r"window.*within the picture, which is \[3, 3\]"),
        ({"window": [1, 1, 1]}, r"window.*\[rows, columns\]"),
        ({"window": 2, "regions": 3}, r"regions.*places of the window, which are \[2, 2\]"),
        ({"window": 2, "regions": 1}, "regions.*two parts or more"),
    ],
)
def test_a_wrong_table_is_refused(keys, message):
    with pytest.raises(neurochip.InputError, match=message):
        encoder(**keys)


def test_wrong_pixels_and_states_are_refused():
    spec = encoder(window=2)
    with pytest.raises(neurochip.InputError, match="from 0 to 255"):
        results(spec, np.array([256]))
    with pytest.raises(neurochip.InputError, match=r"must be \(words,\)"):
        results(spec, np.zeros((2, 3), np.uint8))
    state = model_of(spec).state()
    state["encoder"]["position"][1] = 3
    with pytest.raises(neurochip.InputError, match="position holds a value out of range"):
        model_of(spec, state)
