import numpy as np
import pytest
from PIL import Image

import neurochip
from neurochip.flow.proof import prove
from tests.generators.pictures import digits, random_pixels

EVERYTHING = {"height": 5, "width": 6, "levels": [80, 170], "edge": 20, "tint": 40, "window": 3}


def encoder(**keys):
    return neurochip.parse({"name": "eye", "encoder": {"type": "pixels"} | keys})


@pytest.mark.parametrize("seed", range(6))
def test_random_encoders_match_the_model(seed):
    spec = random_pixels(np.random.default_rng(seed))
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=900)
    assert (report.first_mismatch, report.ticks) == (None, 900)


def test_the_default_stimulus_leaves_nothing_unverified():
    report = neurochip.cosimulate(encoder(**EVERYTHING), simulator="icarus")
    assert report.first_mismatch is None and not report.not_verified


def test_every_claim_is_proved_by_induction():
    report = prove(encoder(**EVERYTHING))
    assert report.passed and len(report.proved) == 5
    assert {(v.method, v.cover_depth is not None) for v in report.proved} == {("induction", True)}


def test_a_picture_file_is_a_stimulus(cli, tmp_path):
    Image.fromarray(digits(1, 0)[0][0]).save(tmp_path / "zero.png")
    spec = tmp_path / "chip.toml"
    spec.write_text('name = "eye"\n[encoder]\ntype = "pixels"\nheight = 9\nwidth = 7\nwindow = 3\n')
    outcome = cli("cosim", spec, tmp_path / "zero.png", "--sim", "icarus", "--json")
    assert (outcome.status, outcome.json["ticks"], outcome.json["mismatches"]) == (0, 63, 0)
