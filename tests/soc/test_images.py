"""Images of another chip, and those that release 0.1.0 wrote."""

from pathlib import Path

import pytest

import neurochip
from neurochip.golden_model.state_file import load_state
from neurochip.host.dump import read_dump, write_dump
from tests.generators.samples import assert_same
from tests.generators.tiny_specs import spec_file, tiny

STATES = Path(__file__).parents[1] / "states"


@pytest.mark.parametrize("name", ["parallel", "printed", "hashed", "controller_hold_1"])
def test_a_released_image_holds_the_state_that_it_was_made_from(name):
    stem = STATES / "format1" / name
    spec = neurochip.load(f"{stem}.toml")
    assert_same(read_dump(f"{stem}.bin", spec), load_state(f"{stem}.npz", spec))


@pytest.mark.parametrize("name", ["format1/controller", "format1_rewired/successions"])
def test_a_released_image_of_another_layout_is_refused_whatever_its_size(name, tmp_path):
    spec, same_size = neurochip.load(STATES / f"{name}.toml"), tmp_path / "image.bin"
    write_dump(same_size, spec)
    read_dump(same_size, spec)
    same_size.write_bytes(same_size.read_bytes()[:-8])
    for path in STATES / f"{name}.bin", same_size:
        with pytest.raises(neurochip.InputError, match=r"`image --save` of 0\.1\.0"):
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
