"""`bitstream`, on a tiny core. benchmarks/boards.py builds the examples."""

import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import tomli_w

import neurochip
from neurochip.boards import board_named, gowin
from neurochip.boards.bitstream import Bitstream, _route, build_bitstream, program
from neurochip.boards.pins import TOP
from neurochip.toolchain.devices import DEVICES
from neurochip.toolchain.synthesis import SYNTHESIS
from neurochip.toolchain.tools import run_yosys
from tests.generators.tiny_specs import spec_file, table_of


@pytest.mark.parametrize(
    ("board", "clock_mhz", "preamble", "pin"),
    [
        ("iCEBreaker", 12, b"\x7e\xaa\x99\x7e", None),
        ("ulx3s-12f", 40, b"Part: LFE5U-12F", "!gpio0:0+"),
        ("tang_nano_9k", 36, b"1010010111000011", "pin:25"),
    ],
)
def test_a_bitstream_meets_the_clock_of_its_board(cli, board, clock_mhz, preamble, pin):
    """With a pin to sample, the clock is a PLL's."""
    pins = {"tick_hz": 1000, "inputs": {"a": pin, "b": "button1"}, "outputs": {"ab": "led1"}}
    table = table_of("parallel") | ({"board": pins | {"clock_mhz": clock_mhz}} if pin else {})
    Path("chip.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
    found = cli("bitstream", "chip.toml", "--board", board, "-o", "a b", "--json").json
    assert (found["pll"], found["rate_hz"]) == ((True, 1000) if pin else (False, None))
    assert found["fmax_mhz"] > found["clock_mhz"] == clock_mhz
    assert preamble in Path(found["bitstream"]).read_bytes()[:1000]
    assert found["used"]["ram_blocks"] == 1


def test_missed_timing_is_an_error_and_leaves_no_bitstream(cli):
    outcome = cli("bitstream", spec_file("parallel"), "--board", "icebreaker", "--clock-mhz", 240)
    assert outcome.status == 1 and "misses timing" in outcome.err and "240 MHz" in outcome.err
    assert re.search(
        r"Critical path.*\n +(ip|commands|frames|\w+er)\S* +\d+\.\d\d ns",
        outcome.err,
    )
    assert {path.name for path in Path("build").glob("tiny*")} == {
        "tiny.synthesis.log",
        "tiny.route.log",
    }
    routed = Path("build/tiny.route.log").read_text()
    assert "Max frequency" in routed and re.search(r"Derived .* of 240\.\d MHz", routed)


def test_a_misfit_names_the_resource(cli, monkeypatch):
    monkeypatch.setitem(DEVICES, "ice40-up5k", replace(DEVICES["ice40-up5k"], ram_blocks=0))
    outcome = cli("bitstream", spec_file("parallel"), "--board", "icebreaker")
    assert outcome.status == 1 and "needs 1 RAM blocks" in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--board", "arty"], "unknown board 'arty'; choose from icebreaker"),
        (["--board", "icebreaker", "--baud", 2_200_000], "cannot make 2200000 baud"),
        (["--board", "icebreaker", "--baud", 0], "cannot make 0 baud"),
        (["--board", "icebreaker", "--clock-mhz", 14.5], "the nearest clock is 16.125 MHz"),
    ],
)
def test_bad_options_are_refused(cli, options, message):
    outcome = cli("bitstream", spec_file("parallel"), *options)
    assert outcome.status == 2 and message in outcome.err


def test_program_hands_over_to_the_loader(cli, monkeypatch):
    arguments = (
        "bitstream",
        spec_file("parallel"),
        "--board",
        "icebreaker",
        "-o",
        "a b",
        "--program",
    )
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "which", lambda name: None)
        outcome = cli(*arguments)
    assert outcome.status == 2 and "install" in outcome.err and not Path("a b").exists()

    loader = Path("openFPGALoader")
    loader.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\" > given\n")
    loader.chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")
    outcome = cli(*arguments)
    assert outcome.status == 0 and "programmed the board's flash" in outcome.out
    given = Path("given").read_text().splitlines()
    assert given == ["-b", "ice40_generic", str(Path("a b/tiny.bin").resolve())]

    loader.write_text("#!/bin/sh\necho unable to open ftdi device; exit 1\n")
    outcome = cli(*arguments)
    assert outcome.status == 2 and "unable to open ftdi device" in outcome.err


@pytest.mark.parametrize(
    ("board", "printed", "written"),
    [
        ("icebreaker", "Wait for CDONE DONE", "flash"),
        ("icebreaker", "Wait for CDONE FAIL", None),
        ("ulx3s", "Disable configuration: DONE", "SRAM"),
        ("tangnano9k", "Load SRAM DONE\nCRC check: Success", "SRAM"),
        ("tangnano9k", "Load SRAM \x1b[32mFAIL\x1b[0m", None),
        ("tangnano9k", "Load SRAM DONE\nCRC check : FAIL", None),
    ],
)
def test_a_loader_that_exits_with_0_is_judged_by_what_it_prints(
    board, printed, written, tmp_path, monkeypatch
):
    loader = tmp_path / "openFPGALoader"
    loader.write_text(f"#!/bin/sh\necho \"$3\"\necho '{printed}' >&2\n")
    loader.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    built = Bitstream(tmp_path / "failsafe.bin", board, 0, 0, 0, None, {}, {})
    if written:
        assert program(built) == written
    else:
        with pytest.raises(neurochip.ToolError, match=r"(?s)not programmed.*FAIL"):
            program(built)


def test_a_bitstream_takes_a_state_file_and_spares_a_file_of_the_user(cli):
    spec = neurochip.load(spec_file("parallel"))
    with pytest.raises(neurochip.InputError, match=r"absent\.npz: cannot read"):
        build_bitstream(spec, "icebreaker", ".", state="absent.npz")
    Path("tiny.bin").write_bytes(b"mine")
    outcome = cli("bitstream", spec_file("parallel"), "--board", "icebreaker", "-o", ".")
    assert (outcome.status, Path("tiny.bin").read_bytes()) == (2, b"mine")


# The longest path by far is a chain of small LUTs from a RAM block to the data of a LUT RAM.
_SLOW_PATH = f"""
module {TOP}(input clk, input i, output reg o);
  reg [31:0] s;
  (* no_rw_check *) reg [7:0] block[0:1023];
  reg [7:0] q;
  reg [3:0] small_ram[0:15];
  wire [20:0] chain;
  assign chain[0] = ^q[1:0];
  genvar k;
  for (k = 0; k < 20; k = k + 1) LUT2 #(.INIT(4'h6)) x(.I0(chain[k]), .I1(s[k]), .F(chain[k + 1]));
  always @(posedge clk) begin
    s <= {{s, i}};
    if (s[31]) block[s[9:0]] <= s[17:10];
    q <= block[s[29:20]];
    if (s[30]) small_ram[s[3:0]] <= {{q[2:0], chain[20]}};
    o <= ^small_ram[s[7:4]];
  end
endmodule
"""


def test_a_gowin_clock_covers_small_luts_and_both_kinds_of_ram(tmp_path):
    (tmp_path / "slow.v").write_text(_SLOW_PATH)
    (tmp_path / f"{TOP}.cst").write_text('IO_LOC "clk" 52;\nIO_LOC "i" 18;\nIO_LOC "o" 17;\n')
    synthesis = gowin.with_timed_rams(SYNTHESIS["gowin"].format(top=TOP), tmp_path)
    synthesis = synthesis.replace(" -noiopads", "")
    run_yosys(f"read_verilog slow.v\n{synthesis}\nwrite_json netlist", tmp_path)
    fmax = _route("slow", board_named("tangnano9k"), 1, tmp_path)
    (reported,) = json.loads((tmp_path / "report").read_bytes())["fmax"].values()
    assert 20 < fmax < 100 < reported["achieved"]
    delays = (tmp_path / "delays").read_text()
    cells = set(re.findall(r'CELLTYPE "(\w+)"', delays))
    assert {"SDP", "RAM16SDP4"} <= cells and not cells & {"DP", "LUT1", "LUT2", "LUT3"}
    assert "(IOPATH CLKB DO" in delays


@pytest.mark.parametrize(
    ("kind", "table"), [("LUT1", "01"), ("LUT2", "0010"), ("LUT3", "11001010")]
)
def test_a_widened_lut_ignores_its_open_inputs(kind, table, tmp_path):
    cell = {"type": kind, "parameters": {"INIT": table}}
    (path := tmp_path / "netlist").write_text(
        json.dumps({"modules": {"m": {"cells": {"c": cell}}}})
    )
    gowin.widen_luts(path, "m")
    wide = json.loads(path.read_bytes())["modules"]["m"]["cells"]["c"]["parameters"]["INIT"]
    assert all(int(wide, 2) >> n & 1 == int(table, 2) >> n % len(table) & 1 for n in range(16))
