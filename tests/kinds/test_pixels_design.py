import numpy as np
import pytest
from PIL import Image

import neurochip
from neurochip.formats.examples import Examples
from neurochip.kinds.classifier.design import design
from tests.generators.pictures import digits


def taught(x, y, device="ecp5-25f"):
    spec = design(Examples.of(x, y), device).spec
    assert neurochip.estimate(spec, device, "quick").fits
    chip = neurochip.open(spec)
    chip.learn(x, y)
    return chip


def test_dark_ink_on_oblong_pages_for_a_small_device():
    drawn = {"size": (24, 18), "ink": 30, "paper": 220}
    chip = taught(*digits(200, 0, **drawn), "ice40-up5k")
    assert (chip.spec.encoder.height, chip.spec.encoder.width) == (24, 18)
    assert not chip.spec.encoder.colour
    assert chip.classify(*digits(100, 1, **drawn)).accuracy >= 0.85
    larger = drawn | {"size": (64, 64), "ink": (30, 30, 30), "paper": (220, 220, 220)}
    assert chip.classify(*digits(100, 1, **larger)).accuracy >= 0.85


def test_classes_that_differ_only_in_colour():
    def inks(seed):
        x = [digits(20, seed, (10, 10), ink)[0] for ink in [(255, 0, 0), (0, 130, 0)]]
        return np.concatenate(x), np.repeat(["red", "green"], 20)

    chip = taught(*inks(0))
    assert chip.spec.encoder.colour and chip.classify(*inks(1)).accuracy == 1


def test_faint_marks_on_any_background_are_found_by_their_edges():
    def faint(count, seed):
        x, y = digits(count, seed, ink=20)
        return x + np.random.default_rng(seed).integers(230, size=(count, 1, 1), dtype="u1"), y

    chip = taught(*faint(200, 0))
    assert chip.spec.encoder.edge is not None and chip.classify(*faint(100, 1)).accuracy >= 0.85


@pytest.mark.parametrize("size", [(1, 1), (2, 700)])
def test_one_plain_picture_of_each_class_at_an_odd_size(size):
    x = np.stack([np.full(size, shade, np.uint8) for shade in (0, 255)])
    assert taught(x, ["night", "day"]).classify(x).predicted == ["night", "day"]


def test_the_example_does_what_its_comments_say(cli, tmp_path):
    assert cli("new", "digits", tmp_path).status == 0
    spec, state = tmp_path / "chip.toml", tmp_path / "digits.state"
    assert cli("learn", spec, tmp_path / "train.npz", "--save", state).status == 0
    tested, seven = (
        cli("classify", spec, tmp_path / name, "--state", state, "--json").json
        for name in ("test.npz", "seven.png")
    )
    assert tested["accuracy"] >= 0.9 and seven["examples"][0]["predicted"] == "7"
    assert neurochip.estimate(neurochip.load(spec), "ice40-up5k", "quick").fits

    # Whatever came before, even in the middle of a row, a picture gets the same answer.
    chip = neurochip.open(spec, state=state)
    [words] = chip.words([np.asarray(Image.open(tmp_path / "seven.png"))], learn=False)
    alone = chip.engine.process(words)["lead"][-1]
    white = {name: field[-37:] for name, field in words.items()} | {"pixel": np.full(37, 255)}
    chip.engine.process(white)
    assert chip.engine.process(words)["lead"][-1] == alone > 0
