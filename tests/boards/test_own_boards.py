"""Clocks, and the pins of our boards and of a user's, as far as the constraints."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import neurochip
from benchmarks.harness import example
from neurochip.boards import pll
from neurochip.boards.clock import choose_clock
from neurochip.boards.pins import TOP, Pins
from neurochip.boards.platforms import find_board, platform_of
from neurochip.chip_spec.board_plan import BoardPlan
from neurochip.chip_spec.chain import ChipPlan
from neurochip.toolchain.tools import run_yowasp
from tests.generators.tiny_specs import spec_file, tiny

TABLE = """
device = "{}"
package = "{}"
clock = "20"
clock_mhz = 12
rx = "6"
tx = "9"
pins = {{ led0 = "!11", knock = "!2" }}
"""


def plan_of(spec, **board):
    return BoardPlan(ChipPlan(spec.replace(board=board) if board else spec))


def top_of(board, setting=None, **pins):
    board = find_board(board)
    plan = plan_of(tiny("parallel"), tick_hz=100, **pins)
    files = platform_of(board).prepare(Pins(board, plan, setting), TOP).files
    constraints = next(text for name, text in files.items() if name[-3:] in ("pcf", "lpf", "cst"))
    return files[f"{TOP}.il"], constraints


@pytest.mark.parametrize("mhz", [16.875, 24, 50.25, 240])
def test_ice40_dividers_are_those_of_icepll(mhz, tmp_path):
    printed = run_yowasp("nextpnr-ice40", ["-i", "12", "-o", str(mhz)], tmp_path, "icepll")
    wanted = {key: int(n) for key, n in re.findall(r"(DIV.|FILTER_RANGE): +(\d+)", printed)}
    assert [s.parameters for s in pll.settings("ice40", 12) if s.mhz == mhz] == [wanted]


@pytest.mark.parametrize("mhz", [13.5, 36, 108])
def test_gowin_dividers_are_those_of_apicula(mhz):
    command = [sys.executable, "-m", "apycula.gowin_pll", "-i", "27", "-o", str(mhz)]
    printed = subprocess.check_output(command, text=True)
    wanted = {key: int(n) for key, n in re.findall(r"\.(\w+DIV_SEL)\((\d+)\)", printed)}
    assert [s.parameters for s in pll.settings("gowin", 27) if s.mhz == mhz] == [wanted]


def test_ecp5_dividers_keep_to_the_limits_that_litex_has():
    limits = pytest.importorskip("litex.soc.cores.clock.lattice_ecp5").ECP5PLL
    for setting in pll.settings("ecp5", 25):
        given = setting.parameters
        compared = 25e6 / given["CLKI_DIV"]
        vco = compared * given["CLKFB_DIV"] * given["CLKOP_DIV"]
        assert vco / given["CLKOS_DIV"] == pytest.approx(setting.mhz * 1e6)
        for hz, (low, high) in (
            (compared, limits.pfd_freq_range),
            (vco, limits.vco_freq_range),
            (setting.mhz * 1e6, limits.clko_freq_range),
        ):
            assert low <= hz <= high


def test_the_clock_is_the_oscillator_unless_the_pins_need_another():
    def chosen(plan, family="ice40", oscillator=12, asked=None):
        clock = choose_clock(plan, family, oscillator, asked, 1_000_000)
        return clock.mhz, clock.setting is not None

    speech = plan_of(example("speech"))
    assert chosen(speech) == (16.3125, True)  # 12 MHz gives 8,152 or 7,813 samples a second.
    assert chosen(speech, "ecp5", 25) == (25, False)
    with pytest.raises(neurochip.InputError, match=r"gives 8,152\.2 words a second"):
        chosen(speech, asked=12)

    fast = plan_of(example("pilot"), tick_hz=30_000)
    mhz, _ = chosen(fast)
    assert 0 <= mhz - 30_000 * fast.clocks_needed / 1e6 < 1
    with pytest.raises(neurochip.InputError, match="too slow for 30,000 words a second"):
        chosen(fast, asked=18)


def test_pins_reach_the_balls_that_they_name():
    inputs = {"a": "!pmod1:2", "b": "button3", "c": "pin:4"}
    top, constraints = top_of("icebreaker", inputs=inputs, outputs={"ab": "led0", "slow": "led2"})
    balls = set(re.findall(r"set_io \S+ (\d+)", constraints))
    assert balls == {"38", "18", "4", "11", "26"} | {"35", "6", "9"}
    assert top.count("PULLUP") == 3  # The active-low input, and the serial port's two.


@pytest.mark.parametrize(
    ("device", "package", "primitive", "option"),
    [
        ("ice40-up5k", "sg48", "SB_PLL40_CORE", "sg48"),
        ("ecp5-12f", "CABGA256", "EHXPLLL", "CABGA256"),
        ("gowin-gw1nr9", "QN88P", "rPLL", "GW1NR-LV9QN88PC6/I5"),
    ],
)
def test_a_pin_table_is_a_board(device, package, primitive, option, tmp_path):
    (table := tmp_path / "my board.toml").write_text(TABLE.format(device, package))
    setting = pll.settings(device.partition("-")[0], 12)[-1]
    top, constraints = top_of(str(table), setting, inputs={"a": "knock"})
    assert primitive in top and option in find_board(str(table)).nextpnr
    for ball in "20", "6", "9", "11", "2":
        assert re.search(rf'[ "]{ball}"?;?$', constraints, re.MULTILINE), ball


def test_a_platform_class_is_a_board(tmp_path):
    board = find_board("amaranth_boards.versa_ecp5_5g:VersaECP55GPlatform")
    assert board.nextpnr == ("--um5g-45k", "--package", "CABGA381", "--speed", "8")
    (own := tmp_path / "own.py").write_text(
        "from amaranth_boards.tinyfpga_bx import TinyFPGABXPlatform as Mine"
    )
    with pytest.raises(neurochip.InputError, match="has no serial port"):
        top_of(f"{own}:Mine")
    assert " A2\n" in top_of(f"{own}:Mine", rx="gpio0:1", tx="gpio0:2")[1]


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        ({"inputs": {"a": "buton1"}}, "has no input buton1; did you mean 'button1'"),
        ({"inputs": {"a": "led1"}}, "has no input led1"),
        ({"inputs": {"a": "pmod3:1"}}, "has no connector pmod3"),
        ({"inputs": {"a": "pmod0:5"}}, "pmod0 has no signal pin 5"),
        ({"inputs": {"a": "pin:6"}}, "pin:6 on icebreaker is a pin that is already in use"),
        ({"inputs": {"a": "pmod2:7"}, "outputs": {"ab": "led2"}}, "led2 .* already in use"),
    ],
)
def test_a_pin_that_the_board_lacks_is_named(pins, message):
    with pytest.raises(neurochip.InputError, match=message):
        top_of("icebreaker", **pins)


@pytest.mark.parametrize(
    ("board", "text", "message"),
    [
        ("b.toml", TABLE.format("xc7-a35t", "x"), "device must be one of ice40-up5k"),
        ("b.toml", TABLE.format("ice40-up5k", "sg48").replace('"6"', '"6;\\nx"'), "rx = "),
        ("b.toml", 'device = "ice40-up5k"', "package: is required"),
        ("b.py:Mine", "Mine = 3", "is no Amaranth platform class"),
        ("b.py:Mine", "1 / 0", "cannot load it: ZeroDivisionError"),
        ("amaranth_boards.arty_a7:ArtyA7_35Platform", "", "there is no flow for xc7a35ti"),
    ],
)
def test_a_bad_board_is_refused(cli, board, text, message):
    Path(board.partition(":")[0]).write_text(text)
    outcome = cli("bitstream", spec_file("parallel"), "--board", board)
    assert outcome.status == 2 and message in outcome.err


def test_a_written_spec_keeps_its_board(tmp_path):
    pins = {"tick_hz": 100.0, "inputs": {"a": "!pmod0:1", "learn": True}, "outputs": {"n": "led1"}}
    network = {"inputs": ["a"], "neurons": [{"name": "n", "synapses": [{"from": "a"}]}]}
    spec = neurochip.parse({"name": "knock", "network": network, "board": pins})
    written = neurochip.write_spec(spec, tmp_path / "chip.toml")
    assert neurochip.load(written).board == spec.board
