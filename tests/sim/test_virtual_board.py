"""The real driver, through a pseudo-terminal and the real UART logic."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tomli_w

import neurochip
from neurochip.golden_model.chain import model_of
from neurochip.sim.virtual_board import VirtualBoard
from tests.generators.samples import assert_same
from tests.generators.tiny_specs import (
    CORES,
    apply,
    part,
    spec_file,
    steps_of,
    table_of,
    tiny,
    words_of,
)


@pytest.mark.parametrize("core", CORES)
def test_a_board_serves_every_call_like_the_model(core):
    spec = tiny(core)
    model = model_of(spec)
    with VirtualBoard(spec) as board, neurochip.open(spec, port=board.port) as chip:
        for step in steps_of(spec, 400 if core != "controller" else 120):
            assert_same(apply(chip.engine, step), apply(model, step))


@pytest.mark.parametrize("core", CORES)
def test_model_then_board_then_model_equals_one_run(core, tmp_path):
    spec = tiny(core)
    words, unbroken = words_of(spec, 150), neurochip.open(spec)
    results, state = unbroken.engine.process(words), None
    with VirtualBoard(spec) as board:
        for leg, port in enumerate([None, board.port, None]):
            span = 50 * leg, 50 * leg + 50
            with neurochip.open(spec, state=state, port=port) as chip:
                assert_same(chip.engine.process(part(words, *span)), part(results, *span))
                chip.save(state := tmp_path / f"leg{leg}.npz")
    unbroken.save(tmp_path / "unbroken.npz")
    assert state.read_bytes() == (tmp_path / "unbroken.npz").read_bytes()
    assert len({(tmp_path / f"leg{leg}.npz").read_bytes() for leg in range(3)}) == 3


def test_a_folded_board_takes_another_network():
    with VirtualBoard(tiny("folded")) as board:
        for core in "folded", "rewired", "folded":
            pulses = np.random.default_rng(0).random((300, 9)) < 0.5
            wanted = np.asarray(neurochip.open(tiny(core)).run(pulses))
            with neurochip.open(tiny(core), port=board.port, force=True) as chip:
                np.testing.assert_array_equal(chip.run(pulses), wanted)
            assert wanted.any()


def test_another_specs_state_stays_on_the_board_until_it_is_given_up(cli):
    spec, pulses = tiny("folded"), np.ones((9, 9))
    Path("other.toml").write_text(tomli_w.dumps(table_of("folded") | {"name": "other"}))
    np.save("film.npy", pulses)
    with VirtualBoard(spec) as board:
        with neurochip.open(spec, port=board.port) as chip:
            chip.run(pulses)
            learned = chip.engine.state()
        run = "run", "other.toml", "film.npy", "--port", board.port
        for command in (*run, "--no-learn"), run:
            outcome = cli(*command)
            assert outcome.status == 2 and "the state of another spec" in outcome.err
        with neurochip.open(spec, port=board.port) as chip:
            assert_same(chip.engine.state(), learned)
        assert cli(*run, "--force").status == 0
        assert cli(*run).status == 0


def test_results_far_longer_than_their_words_all_arrive():
    """Every tick spikes on all outputs, so replies fill up and words are sent again."""
    neurons = [{"name": f"n{k}", "train_at": 0, "synapses": [{"from": "a"}]} for k in range(4)]
    table = table_of("folded")
    spec = neurochip.parse(table | {"network": table["network"] | {"neurons": neurons}})
    with VirtualBoard(tiny("folded")) as board, neurochip.open(spec, port=board.port) as chip:
        chip.forget()
        assert np.asarray(chip.run(np.ones((500, 9)))).all()


@pytest.mark.parametrize(
    ("built", "other"),
    [
        ("automaton", table_of("automaton") | {"seed": 1}),
        ("parallel", table_of("folded")),
        ("folded", {"name": "tiny", "network": table_of("rewired")["network"] | {"capacity": {}}}),
    ],
)
def test_a_board_of_another_spec_is_refused(built, other):
    with VirtualBoard(tiny(built)) as board:
        with pytest.raises(neurochip.InputError, match="built from another spec"):
            neurochip.open(neurochip.parse(other), port=board.port)
        neurochip.open(tiny(built), port=board.port).close()


def test_two_hosts_cannot_share_a_board():
    spec = tiny("parallel")
    with VirtualBoard(spec) as board, neurochip.open(spec, port=board.port):
        with pytest.raises(neurochip.ToolError, match="another program is using it"):
            neurochip.open(spec, port=board.port)


def test_an_unplugged_board_is_an_error():
    spec = tiny("parallel")
    with VirtualBoard(spec) as board, neurochip.open(spec, port=board.port) as chip:
        board.close()
        with pytest.raises(neurochip.ToolError, match="lost the serial port"):
            chip.run(np.ones((5, 9)))


@pytest.mark.parametrize(
    ("port", "message"),
    [
        ("missing", "missing: cannot open it as a serial port: No such file"),
        ("chip.toml", "chip.toml: cannot open it as a serial port"),
        ("missing@fast", "give a baud rate"),
    ],
)
def test_a_bad_port_is_named(cli, port, message):
    outcome = cli("board", spec_file("parallel"), "--port", port)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("core", "commands"),
    [
        ("parallel", [["run", "events.csv"]]),
        ("controller", [["control", "--steps", 60, "--seed", 1]]),
        (
            "automaton",
            [["learn", "text"], ["recall", "--cue", "ab", "--length", 6], ["detect", "text"]],
        ),
    ],
)
def test_commands_give_the_same_with_a_port(cli, core, commands):
    """The board carries its state from one command to the next, as a file does for the model."""
    Path("events.csv").write_text(
        "tick,input\n" + "".join(f"{t},{'ab'[t % 2]}\n" for t in range(40))
    )
    Path("text").write_text("abcdefghi")
    spec, start = spec_file(core), []
    with VirtualBoard(tiny(core)) as board:
        for name, *options in commands:
            wanted = cli(name, spec, *options, *start, "--save", "state.npz", "--json")
            saved, start = Path("state.npz").read_bytes(), ["--state", "state.npz"]
            found = cli(name, spec, *options, "--port", board.port, "--save", "state.npz", "--json")
            assert (found.status, found.out) == (0, wanted.out), found.err
            assert Path("state.npz").read_bytes() == saved


def test_the_virtual_board_command_serves_until_interrupted(cli):
    spec = spec_file("parallel")
    with neurochip.open(spec) as chip:
        chip.save("blank.npz")
        chip.run(np.ones((9, 9)))
        chip.save("learned.npz")
    command = [sys.executable, "-m", "neurochip", "virtual-board", spec, "--link", "port", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            assert json.loads(server.stdout.readline())["port"] == str(Path("port").resolve())
            for change, wanted in (["--state", "learned.npz"], "learned"), (["--blank"], "blank"):
                assert cli("board", spec, "--port", "port@9600", *change).status == 0
                assert cli("board", spec, "--port", "port", "--save", "now.npz").status == 0
                assert Path("now.npz").read_bytes() == Path(f"{wanted}.npz").read_bytes()
        finally:
            server.send_signal(signal.SIGINT)
        assert b"Traceback" not in server.stderr.read()
    assert server.returncode == 0 and not Path("port").is_symlink()


def test_an_image_converts_both_ways_and_a_wrong_one_is_refused(cli):
    spec = spec_file("automaton")
    with neurochip.open(spec) as chip:
        chip.learn("abcabc")
        chip.save("learned.npz")
    assert cli("image", spec, "image.bin", "--state", "learned.npz").status == 0
    assert cli("image", spec, "image.bin", "--save", "back.npz").status == 0
    assert Path("back.npz").read_bytes() == Path("learned.npz").read_bytes()

    assert "will not be overwritten" in cli("image", spec, "learned.npz").err
    size = Path("image.bin").stat().st_size
    for content, message in (
        (bytes(size - 4), "bytes, but an image"),
        (b"\xff" * size, "no state of"),
    ):
        Path("image.bin").write_bytes(content)
        outcome = cli("image", spec, "image.bin", "--save", "back.npz")
        assert outcome.status == 2 and message in outcome.err
