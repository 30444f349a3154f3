"""The overwrite rule, and what else keeps work from being lost."""

import io
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip import InputError
from neurochip.chip_spec import outputs
from neurochip.chip_spec.files import read_lines
from neurochip.cli import cli as commands
from neurochip.cli.new import EXAMPLES
from neurochip.html.figures import Figure

WORD = EXAMPLES / "word/chip.toml", EXAMPLES / "word/input.txt"
NAMES = ["a.v", "a.core", "a.html", "a.vcd", "a.csv", "a.bin", "no suffix"]


@pytest.mark.parametrize("name", NAMES)
def test_only_an_unedited_file_of_this_chip_is_overwritten(tmp_path, name):
    outputs.write(tmp_path / "here" / name, "first\n", "one")
    path = (tmp_path / "here").rename(tmp_path / "there") / name
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    outputs.write(path, "second\n", "one")
    ours = path.read_bytes()
    assert ours.startswith(b"second\n")
    for content, chip, reason in [
        (ours, "two", "another chip, one"),
        (b"x" + ours, "one", "has changed"),
        (ours + b"x\n", "one", "has changed"),
        (b"my own\n", "one", "will not be overwritten"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=reason):
            outputs.write(path, "third\n", chip)
        outputs.remove(path, chip)
        assert path.read_bytes() == content
    outputs.write(path, "third\n", "two", force=True)
    outputs.remove(path, "two")
    assert not path.exists()


def test_a_set_is_written_whole_or_not_at_all(tmp_path):
    (tmp_path / "b.h").write_text("mine")
    with pytest.raises(InputError, match=r"b\.h"):
        outputs.write_all({tmp_path / "a.json": "{}", tmp_path / "b.h": "b"}, "one")
    assert [path.name for path in tmp_path.iterdir()] == ["b.h"]


def test_a_copy_of_an_output_has_one_mark(tmp_path):
    first = outputs.write(tmp_path / "a.v", "module", "one").read_bytes()
    assert outputs.write(tmp_path / "b.v", first, "one").read_bytes() == first


def test_not_even_force_replaces_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        outputs.write(tmp_path / "pipe", "text", "one", force=True)


def test_a_marked_png_is_sound_and_can_be_drawn_again(tmp_path):
    from PIL import Image

    for height in 1, 2:
        Figure(height).save(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        image.verify()
        assert image.height == 300


def test_save_keeps_specs_and_other_chips_states(cli):
    chip = neurochip.open(WORD[0])
    neurochip.write_spec(chip.spec, "written.toml")
    shutil.copy(WORD[0], "chip.toml")
    neurochip.open(chip.spec.replace(name="other")).save("other.state")
    for name in "written.toml", "chip.toml", "other.state":
        before = Path(name).read_bytes()
        with pytest.raises(InputError, match="will not be overwritten"):
            chip.save(name)
        outcome = cli("run", *WORD, "--save", name)
        assert (outcome.status, outcome.out, Path(name).read_bytes()) == (2, "", before)
    assert cli("run", *WORD, "--save", "chip.toml", "--force").status == 0
    assert cli("run", *WORD, "--save", "written.toml").status == 2
    assert cli("run", *WORD, "--state", "other.state", "--save", "other.state").status == 0


def test_a_state_without_a_mark_belongs_to_the_spec_that_opens_it(tmp_path):
    old = Path(__file__).parents[1] / "states" / "format1"
    path = shutil.copy(old / "parallel.npz", tmp_path)
    with pytest.raises(InputError, match="will not be overwritten"):
        neurochip.open(WORD[0]).save(path)
    neurochip.open(old / "parallel.toml").save(path)
    assert b"neurochip wrote" in zipfile.ZipFile(io.BytesIO(Path(path).read_bytes())).comment


def test_a_dump_is_not_replaced_by_a_blank_image(cli):
    assert cli("image", WORD[0], "blank.bin").status == 0
    dump = b"\1" + Path("blank.bin").read_bytes()[1:]
    for name in "dump.bin", "blank.bin":
        Path(name).write_bytes(dump)
        assert (cli("image", WORD[0], name).status, Path(name).read_bytes()) == (2, dump)


def test_one_file_cannot_be_two_outputs(cli):
    for command in ["construct", WORD[1]], ["prune", *WORD]:
        assert "two outputs" in cli(*command, "-o", "both", "--save", "both").err
    assert not Path("both").exists()


def test_new_keeps_an_edited_example(cli):
    assert cli("new", "word", ".").status == cli("new", "word", ".").status == 0
    Path("input.txt").write_text("mine")
    assert (cli("new", "word", ".").status, Path("input.txt").read_text()) == (2, "mine")
    assert cli("new", "word", ".", "--force").status == 0


def test_every_command_with_an_output_takes_force():
    written = {"save", "output", "report", "folder", "waveform", "image_path"}
    for name, command in commands.commands.items():
        given = {param.name for param in command.params}
        assert "force" in given or not given & written, name


def test_save_survives_a_closed_pipe(cli):
    Path("chip.toml").write_text(
        'name = "one"\n[network]\ninputs = ["a"]\n'
        'neurons = [{ name = "n", train_at = 3, synapses = [{ from = "a" }] }]\n'
    )
    np.save("film.npy", np.ones((300_000, 1), np.uint8))
    run = ["run", "chip.toml", "film.npy", "--save"]
    assert cli(*run, "whole").status == 0
    command = [sys.executable, "-m", "neurochip", *run, "piped"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0 and Path("piped").read_bytes() == Path("whole").read_bytes()


def test_a_second_signal_lets_the_first_clear_up():
    code = f"""
import signal, sys
from neurochip.cli import cli, main
@cli.command()
def wait():
    try:
        signal.raise_signal({signal.SIGINT:d})
    finally:
        signal.raise_signal({signal.SIGTERM:d})
        print("cleared up")
sys.argv[1:] = ["wait"]
main()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (130, "cleared up\n")
    assert done.stderr.strip() == "Error: interrupted"


def test_a_kernel_compiles_with_nowhere_to_cache_it(monkeypatch):
    from numba.core.caching import CacheImpl

    from neurochip.golden_model.jit import compiled

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert compiled()(lambda word: word + 1)(1) == 2


def test_a_stray_byte_in_a_pipe_has_its_line_named():
    source, sink = os.pipe()
    os.write(sink, "é\n".encode() * 5000 + b"caf\xe9\n")
    os.close(sink)
    with pytest.raises(InputError, match=r"line 5001: not UTF-8 text \(byte 0xe9\)"):
        list(read_lines(f"/dev/fd/{source}"))
    os.close(source)
