import json
import resource
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurochip
from benchmarks.fuzz import damaged_bytes
from tests.generators.samples import PAIR, SMALL, assert_same, words_for, write_pair

STATES = Path(__file__).parents[1] / "states"
FORMAT_1 = STATES / "format1"


@pytest.mark.parametrize("name", SMALL)
def test_a_run_continues_bit_for_bit_through_a_file_and_the_verilog(name, tmp_path):
    spec = SMALL[name]
    unbroken, chip = neurochip.open(spec), neurochip.open(spec)
    for leg, engine in enumerate(["cxxrtl", "model", "cxxrtl"]):
        words = words_for(spec, 101, leg)
        assert_same(chip.engine.process(words), unbroken.engine.process(words))
        chip.save(tmp_path / "state")
        chip = neurochip.open(spec, engine, state=tmp_path / "state")
    for call in "reset", "forget":
        assert_same(chip.engine.state(), unbroken.engine.state())
        getattr(chip, call)()
        getattr(unbroken, call)()
    assert_same(chip.engine.state(), unbroken.engine.state())


@pytest.mark.parametrize(
    "name", ["format1/parallel", "format1/printed", "format1/hashed", "format2/controller"]
)
def test_a_file_of_each_format_opens_whole_and_goes_on_as_it_did(name):
    """The files in states/ are never made again: users have files like them."""
    chip = neurochip.open(STATES / f"{name}.toml", state=STATES / f"{name}.npz")
    record = json.loads((STATES / f"{name}.json").read_text())
    words = {field: np.array(values) for field, values in record["words"].items()}
    assert_same(chip.engine.process(words), record["results"])


def test_a_file_from_another_spec_is_refused_with_the_difference(tmp_path):
    neurochip.open(write_pair(tmp_path)).save(tmp_path / "state")
    with pytest.raises(neurochip.InputError, match=r"holds the state of \[network\]"):
        neurochip.open(SMALL["printed"], state=tmp_path / "state")
    other = write_pair(tmp_path, PAIR.replace("delay = 2", "delay = 5"))
    with pytest.raises(
        neurochip.InputError, match=r"\[0\].delay is 2 in the file and 5 in the spec"
    ):
        neurochip.open(other, state=tmp_path / "state")


@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_a_damaged_file_never_loads_as_another_state(tmp_path, random):
    spec, good = FORMAT_1 / "parallel.toml", FORMAT_1 / "parallel.npz"
    (tmp_path / "damaged").write_bytes(damaged_bytes(good.read_bytes(), random))
    try:
        chip = neurochip.open(spec, state=tmp_path / "damaged")
    except neurochip.InputError as error:
        assert str(error).startswith(str(tmp_path / "damaged"))
    else:
        assert_same(chip.engine.state(), neurochip.open(spec, state=good).engine.state())


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (np.array([3]), "out of range"),
        (np.array([{}], object), "is object"),
        (np.zeros(2, int), "needs"),
    ],
)
def test_a_forged_array_is_refused_and_never_unpickled(tmp_path, counts, message):
    neurochip.open(write_pair(tmp_path)).save(tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in set(good.namelist()) - {"network/counts.npy"}:
            bad.writestr(name, good.read(name))
        with bad.open("network/counts.npy", "w") as member:
            np.save(member, counts)
    with pytest.raises(neurochip.InputError, match=message):
        neurochip.open(tmp_path / "chip.toml", state=tmp_path / "bad")


@pytest.mark.parametrize("damage", [(b"(1,)", b"((1,"), (b"'<i4'", b"',i4'")])
def test_an_array_with_a_broken_header_is_refused(tmp_path, damage):
    neurochip.open(write_pair(tmp_path)).save(tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(*damage))
    with pytest.raises(neurochip.InputError, match="damaged"):
        neurochip.open(tmp_path / "chip.toml", state=tmp_path / "bad")


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    chip = neurochip.open(SMALL["printed"])
    (tmp_path / "state").write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(neurochip.InputError, match="cannot write"):
            chip.save(tmp_path / "state", force=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_kill_during_a_save_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "state").write_bytes(b"old")
    code = (
        "import os; from neurochip.chip_spec.files import replacing\n"
        "with replacing('state') as file: file.write(b'ne'); file.flush(); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGKILL
    assert (tmp_path / "state").read_bytes() == b"old"


def test_save_does_not_overwrite_a_file_of_another_kind(cli, tmp_path):
    write_pair(tmp_path)
    (tmp_path / "events.csv").write_text("tick,input\n0,a\n")
    outcome = cli("run", "chip.toml", "events.csv", "--save", "chip.toml")
    assert (outcome.status, (tmp_path / "chip.toml").read_text()) == (2, PAIR)
