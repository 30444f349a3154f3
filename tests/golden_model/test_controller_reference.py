"""The fast model against the readable one, and both against what the release recorded."""

import json
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.controller.base import Reason
from neurochip.chip_spec.controller.spec import ControllerSpec
from neurochip.golden_model.chain import ModelChain, model_of
from neurochip.sim.stimulus.controller import noise
from tests.generators.controller_specs import long_holds, plain, random_spec
from tests.generators.samples import assert_same

FORMAT_1 = Path(__file__).parents[1] / "states" / "format1"
both = pytest.mark.parametrize("part", ["model", "reference"])


def chain(spec, part, state=None):
    """The fast network, feeding that part of the controller."""
    network, controller = spec.stages
    models = network.kind.load("model")(network), controller.kind.load(part)(controller)
    joined = ModelChain(spec.stages, models)
    if state:
        joined.restore(state)
    return joined


def assert_alike(fast, reference, words):
    assert_same(results := fast.process(words), reference.process(words))
    assert_same(fast.state()["controller"], reference.state()["controller"])
    return results


@pytest.mark.parametrize("seed", range(60))
def test_the_kernel_gives_the_results_and_state_of_the_equations(seed):
    spec, rng = random_spec(seed), np.random.default_rng(seed)
    fast, reference = model_of(spec), chain(spec, "reference")
    for call in None, None, "swap", "reset", None, "forget", None:
        assert_alike(fast, reference, noise(spec, 48, rng))
        if call == "swap":
            fast, reference = (
                model_of(spec, reference.state()),
                chain(spec, "reference", fast.state()),
            )
        elif call:
            getattr(fast, call)()
            getattr(reference, call)()


@pytest.mark.parametrize(("hold", "horizon"), [(2, 1), (13, 4), (40, 16), (65_535, 4096)])
def test_they_discount_long_holds_alike(hold, horizon):
    spec = plain(hold=hold, horizon=horizon, memory=2, reward_bits=4)
    words = next(long_holds(spec, 80, np.random.default_rng(hold)))
    results = assert_alike(model_of(spec), chain(spec, "reference"), words)
    assert np.sum(results["reason"] == Reason.HELD) > 30


@both
@pytest.mark.parametrize(("reward", "limit"), [(7, 31), (-8, -32)])
def test_a_gain_saturates(part, reward, limit):
    model = chain(plain(hold=9, horizon=4, reward_bits=4), part)
    word = {"pulses": [[1, 0, 0]], "reward": [reward], "start": [0], "end": [0], "learn": [1]}
    model.process(word)
    state = model.state()
    state["controller"]["gain"][0] = limit
    model.restore(state)
    model.process(word)
    assert model.state()["controller"]["gain"].tolist() == [limit]


@both
def test_no_words_give_no_results(part):
    spec = plain()
    words = {k: v[:0] for k, v in noise(spec, 8, np.random.default_rng(0)).items()}
    slots = spec.table(ControllerSpec).images_at_once
    assert chain(spec, part).process(words)["images"].shape == (0, slots)


@both
def test_a_file_of_format_1_goes_on_as_the_release_did(part):
    """Commit 844d4cb made the state and the record. They are never made again."""
    name = FORMAT_1 / "controller_hold_1"
    chip = neurochip.open(name.with_suffix(".toml"), state=name.with_suffix(".npz"))
    model = chain(chip.spec, part, chip.engine.state())
    record = json.loads(name.with_suffix(".json").read_text())
    words = {field: np.array(values) for field, values in record["words"].items()}
    assert_same(model.process(words), record["results"])
    assert_same(model.state()["network"] | model.state()["controller"], record["state"])
