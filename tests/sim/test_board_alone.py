"""Boards that work from their own pins, and share their core with a host."""

import numpy as np
import pytest
import soundfile

import neurochip
from benchmarks.harness import EXAMPLES, example
from neurochip.chip_spec import registers
from neurochip.chip_spec.board_plan import BoardPlan
from neurochip.chip_spec.chain import ChipPlan
from neurochip.sim.compiled_board import CompiledBoard
from neurochip.sim.virtual_board import VirtualBoard
from tests.generators.samples import assert_same
from tests.generators.tiny_specs import AWKWARD, tiny

INPUTS = {"a": "pin:1", "b": "!pin:2", AWKWARD: "pin:3", "learn": "pin:4"}
OUTPUTS = {"ab": "pin:5", "нейрон": "pin:6"}
I2S = {"type": "i2s", "clock": "pin:1", "select": "pin:2", "data": "pin:3"}
SPEECH = EXAMPLES / "speech"


@pytest.fixture(scope="module")
def ticking():
    """A folded network that samples its pins 1,000 times a second."""
    outputs = OUTPUTS | {"slow": "led0"}
    board = {"tick_hz": 1000, "inputs": INPUTS | {"h": "button0"}, "outputs": outputs}
    return tiny("folded").replace(board=board)


def film_of(ticks, seed=0):
    film = np.zeros((ticks, 9), np.uint8)
    film[:, [0, 1, 8]] = np.random.default_rng(seed).random((ticks, 3)) < 0.5
    return film


def show(board, film):
    """Each row for a millisecond. Returns what the pins show half a tick after each."""
    shown = []
    board.drive("pin:4")
    for row in film:
        for pin, column in ("pin:1", 0), ("pin:2", 1), ("pin:3", 8):
            board.drive(pin, row[column])
        board.wait(0.001)
        shown.append([pin in board.active for pin in OUTPUTS.values()])
    for pin in "pin:1", "pin:2", "pin:3":
        board.drive(pin, False)
    return np.array(shown)


def test_pins_are_ticks_of_the_model(ticking):
    board, film = CompiledBoard(ticking, clock_hz=400_000), film_of(200)
    board.wait(0.0105)
    wanted = np.asarray(neurochip.open(ticking).run(film))[:, :2]
    np.testing.assert_array_equal(show(board, film), wanted)
    assert wanted.any(axis=0).all()


def test_a_button_does_not_bounce_and_an_led_stays_on_to_be_seen(ticking):
    board = CompiledBoard(ticking, clock_hz=400_000)
    for active, seconds in (True, 0.1), (False, 0.3015):  # The neuron forms, and the LED fades.
        board.drive("button0", active)
        board.drive("pin:4", active)
        board.wait(seconds)
    assert len(board.changes()) == 2
    for bounce in range(8):  # Between two glances.
        board.drive("button0", bounce % 2 == 0)
        board.wait(0.001)
    board.wait(0.02)
    assert board.changes() == []
    board.drive("button0")
    board.wait(0.01)
    board.drive("button0", False)
    board.wait(0.3)
    on, off = board.changes()
    assert (on.pin, on.active) == ("led0", True) and 0.1 < off.seconds - on.seconds < 0.17


def test_a_host_has_the_core_to_itself_until_it_closes(ticking):
    model, film = neurochip.open(ticking), film_of(100, seed=1)
    with VirtualBoard(ticking, clock_hz=400_000) as virtual:
        with neurochip.open(ticking, port=virtual.port) as chip:
            chip.forget()
            chip.reset()
            for half in film[:50], film[50:]:
                with virtual.pins() as board:
                    assert not show(board, film_of(30)).any()
                np.testing.assert_array_equal(chip.run(half), model.run(half))
            assert_same(chip.engine.state(), model.engine.state())
        with virtual.pins() as board:
            assert show(board, film_of(30)).any()

        # A load that is cut off leaves the pins waiting, even though the host has closed.
        with neurochip.open(ticking, port=virtual.port) as chip:
            chip.engine._write(registers.TAG, [0xFFFF_FFFF])
        with virtual.pins() as board:
            board.changes()
            show(board, film_of(30))
            assert board.changes() == []
        with neurochip.open(ticking, port=virtual.port) as chip:
            chip.engine.restore(model.engine.state())
        with virtual.pins() as board:
            assert show(board, film_of(30)).any()


def test_a_tick_pin_gives_one_symbol_for_each_edge():
    inputs = {"symbol": ["pin:1", "pin:2"], "start": "pin:3", "learn": True}
    outputs = {"predicted": ["pin:5", "pin:6"], "predicted.c": "pin:7"}
    spec = tiny("error rule").replace(board={"tick": "pin:4", "inputs": inputs, "outputs": outputs})
    symbols = np.array([0, 1, 2, 2, 1] * 8)
    never = np.zeros(len(symbols), np.uint8)
    words = {"symbol": symbols, "start": np.r_[1, never[1:]], "replay": never, "learn": 1 - never}
    wanted = neurochip.open(spec).engine.process(words)["predicted"]
    board = CompiledBoard(spec)
    board.wait(0.001)
    board.drive("pin:3")  # It is held, and yet starts only one sequence.
    for symbol, predicted in zip(symbols, wanted, strict=True):
        board.drive("pin:1", symbol & 1)
        board.drive("pin:2", symbol & 2)
        for level in True, False:
            board.drive("pin:4", level)
            board.wait(0.0001)
        assert board.active == [set(), {"pin:5"}, {"pin:6", "pin:7"}][predicted]
    assert len(set(wanted)) == 3


def say(board, path, noise, button=None):
    """A recording in a noisy room. Returns the LEDs that are lit a while after it."""
    samples, rate = soundfile.read(path)
    sound = np.r_[0.1 * samples, np.zeros(rate * 3 // 10)]
    sound += 0.05 + noise.normal(0, 1e-4, len(sound))  # With a microphone's offset.
    if button:
        board.drive(button)
    board.play(sound[: len(samples) // 2], rate)
    if button:
        board.drive(button, False)
    board.play(sound[len(samples) // 2 :], rate)
    return board.active


def test_speech_names_words_and_is_taught_with_no_host():
    spec, noise = example("speech"), np.random.default_rng(0)
    leds = {name: set(pins) for name, pins in spec.board.outputs.items()}
    model = neurochip.open(spec)
    model.learn(neurochip.Examples.read(SPEECH / "train"))
    with VirtualBoard(spec, state=model.engine.state()) as virtual:
        with virtual.pins() as board:
            board.play(0.05 + noise.normal(0, 1e-4, 2400), 8000)
            assert board.changes() == []
            assert say(board, SPEECH / "test/left/m4.wav", noise) == leds["left"]
            # Half a word, and then a host: that must leave no trace in the host's examples.
            board.play(0.05 + 0.1 * soundfile.read(SPEECH / "test/go/f3.wav")[0][:1500], 8000)
            assert board.active == leds["listening"]
        with neurochip.open(spec, port=virtual.port) as chip:
            nothing = dict.fromkeys(("sample", "pause", "label", "learn"), np.zeros(1, int))
            words = nothing | {"end": np.ones(1, int)}
            assert_same(chip.engine.process(words), model.engine.process(words))
            chip.forget()
        with virtual.pins() as board:
            for name in "go", "right":
                word = SPEECH / "train" / name / "m1.wav"
                assert say(board, word, noise, spec.board.teach[name]) == set()
            assert say(board, word, noise) == leds["right"]


def test_a_pdm_microphone_feeds_a_network_from_the_command_line(cli, tmp_path):
    (tmp_path / "ear.toml").write_text("""
name = "ear"
encoder = { type = "crossings", rising = "up", tick_rate = 8000, band_hz = [200, 1500] }
[[network.neurons]]
name = "hz500"
train_at = 0
synapses = [{ from = "up" }, { from = "up", delay = 15, stretch = 3 }]
[board]
microphone = { type = "pdm", clock = "pmod0:1", data = "pmod0:2", channel = "right" }
outputs = { hz500 = "led1" }
""")
    for hz in 500, 330:
        soundfile.write(f"{hz}.wav", 0.1 * np.sin(np.arange(2205) * 2 * np.pi * hz / 44100), 44100)
    changes = cli("virtual-board", "ear.toml", "--sound", "500.wav", "--json").json["changes"]
    assert [(row["output"], row["active"]) for row in changes] == [("hz500", 1), ("hz500", 0)]
    assert cli("virtual-board", "ear.toml", "--sound", "330.wav").out == "No output pin changed\n"
    assert "no input pin" in cli("virtual-board", "ear.toml", "--seconds", 0, "--press", "x").err


def test_a_board_table_is_no_part_of_the_chip(ticking, tmp_path):
    plain = tiny("folded")
    assert ticking.digest == plain.digest
    assert registers.constants(ChipPlan(ticking)) == registers.constants(ChipPlan(plain))
    for name, spec in ("tied", ticking), ("plain", plain):
        neurochip.open(spec).save(tmp_path / name)
    assert (tmp_path / "tied").read_bytes() == (tmp_path / "plain").read_bytes()


@pytest.mark.parametrize(
    ("name", "board", "message"),
    [
        ("word", {"inputs": {"a": "pin:1"}}, "needs tick_hz, tick or a microphone"),
        ("word", {"tick_hz": 1, "tick": "pin:1"}, "cannot go with tick"),
        ("word", {"tick": "pin:1; set_io"}, "must be a pin, such as"),
        ("word", {"tick": "pin:1", "inputs": {"lern": 1}}, "did you mean 'learn'"),
        ("word", {"tick": "pin:1", "inputs": {"a": "!pin:1"}}, "pin:1 is used twice"),
        ("word", {"tick_hz": 1, "inputs": {"a": ["pin:1", "pin:2"]}}, "2 pins for 1 bits"),
        ("word", {"tick_hz": 1, "outputs": {"cats": "led0"}}, "did you mean 'cat'"),
        ("word", {"tick_hz": 1, "teach": {"cat": "button0"}}, "needs a \\[classifier\\]"),
        ("word", {"microphone": I2S}, "needs an \\[encoder\\]"),
        ("pilot", {"tick_hz": 1, "inputs": {"reward": 8}}, "must be from -8 to 7"),
        ("gesture", {"tick_hz": 1, "inputs": {"samples": {"x": "pin:1"}}}, "end: is required"),
        ("speech", {"microphone": I2S | {"type": "pdm"}}, "is for I2S"),
        ("speech", {"microphone": I2S | {"gain": 3}}, "power of two"),
        ("speech", {"microphone": I2S, "inputs": {"learn": "button0"}}, "needs `label` too"),
        ("speech", {"microphone": I2S, "teach": {"og": "button0"}}, "is no class"),
    ],
)
def test_a_wrong_table_is_refused(name, board, message):
    table = neurochip.chip_spec.loading.read_table(EXAMPLES / name / "chip.toml")
    with pytest.raises(neurochip.InputError, match=message):
        BoardPlan(ChipPlan(neurochip.parse(table | {"board": board}, folder=EXAMPLES / name)))
