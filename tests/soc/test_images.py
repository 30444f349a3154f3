"""Images of another chip, and those that release 0.1.0 wrote."""

from pathlib import Path

import pytest

import neurochip
from neurochip.golden_model.state_file import load_state
from neurochip.host.dump import read_dump, write_dump
from tests.generators.samples import assert_same
from tests.generators.tiny_specs import spec_file, tiny

STATES = Path(__file__).parents[1] / "states"


@pytest.mark.parametrize("path", sorted(STATES.glob("format1*/*.bin")), ids=lambda path: path.stem)
def test_a_released_image_holds_the_state_that_it_was_made_from(path):
    spec = neurochip.load(path.with_suffix(".toml"))
    assert_same(read_dump(path, spec), load_state(path.with_suffix(".npz"), spec))


def test_an_image_that_is_cut_short_is_refused(tmp_path):
    spec, path = tiny("controller"), tmp_path / "image.bin"
    write_dump(path, spec)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(neurochip.InputError, match="an image of this spec has"):
        read_dump(path, spec)


@pytest.mark.parametrize(
    ("own", "other", "cause"),
    [
        ("automaton", tiny("automaton").replace(seed=1), "SHAPE_HASH"),
        ("parallel", tiny("controller"), "SHAPE_HASH"),
        ("folded", tiny("rewired"), "of its network"),
    ],
)
def test_another_chips_image_is_refused(cli, own, other, cause):
    write_dump("image.bin", other)
    outcome = cli("image", spec_file(own), "image.bin", "--save", "state.npz")
    assert outcome.status == 2 and "another chip" in outcome.err and cause in outcome.err
    assert not Path("state.npz").exists()


def test_a_stamp_does_not_vouch_for_the_values(tmp_path):
    spec, path = tiny("automaton"), tmp_path / "image.bin"
    write_dump(path, spec)
    path.write_bytes(path.read_bytes()[-8:].rjust(path.stat().st_size, b"\xff"))
    with pytest.raises(neurochip.InputError, match="holds values"):
        read_dump(path, spec)
