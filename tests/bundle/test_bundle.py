"""`build`, and what users do with its bundle."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

import neurochip
from neurochip.bundle.build import build
from neurochip.sim import cosim
from neurochip.toolchain.cells import count_resources
from neurochip.toolchain.devices import DEVICES
from neurochip.toolchain.export import Verilog, export_top
from neurochip.toolchain.tools import run_yowasp
from tests.generators.tiny_specs import AWKWARD, spec_file, tiny, words_of

CASES = {
    "parallel": ("parallel", None),
    "folded": ("folded", {}),
    "automaton": ("automaton", {"own_clock": True}),
    "controller": ("controller", {}),
    "wishbone": ("folded", {"protocol": "wishbone"}),
}
QUICK = "--ticks", 40, "--device", "ice40-up5k"


def run(*command, folder="."):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module", params=CASES)
def bundle(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle") / "a folder"
    done = build(tiny(*CASES[request.param]), folder, ticks=40, device="ice40-up5k")
    assert done.passed and done.bench_passed
    return folder


@pytest.fixture
def fusesoc(bundle, tmp_path, monkeypatch):
    for kind in "CONFIG", "CACHE", "DATA":
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path))
    command = sys.executable, "-m", "fusesoc.main", "--cores-root", bundle, "run", "--target"
    return lambda target: run(*command, target, "neurochip:cores:tiny", folder=tmp_path)


def test_fusesoc_runs_the_bench(fusesoc):
    done = fusesoc("sim")
    assert done.returncode == 0 and "PASS" in done.stdout, done.stdout + done.stderr


@pytest.mark.verilator
def test_fusesoc_lints_with_every_warning_on(fusesoc):
    done = fusesoc("lint")
    assert done.returncode == 0 and "%Warning" not in done.stderr, done.stdout + done.stderr


@pytest.mark.verilator
def test_a_fusesoc_parent_gets_the_waivers(bundle, fusesoc, tmp_path):
    (tmp_path / "parent.core").write_text(
        "CAPI=2:\nname: ::parent:1\nfilesets: {rtl: {depend: ['neurochip:cores:tiny']}}\n"
        "targets: {lint: {filesets: [rtl], toplevel: tiny, flow: lint,\n"
        "  flow_options: {tool: verilator, verilator_options: [-Wall]}}}\n"
    )
    roots = "--cores-root", bundle, "--cores-root", tmp_path
    command = sys.executable, "-m", "fusesoc.main", *roots, "run", "--target", "lint", "::parent"
    done = run(*command, folder=tmp_path)
    assert done.returncode == 0 and "%Warning" not in done.stderr, done.stdout + done.stderr


def test_the_bundles_script_gives_the_datasheets_resources(tmp_path):
    done = build(tiny("parallel"), tmp_path, ticks=40)
    run_yowasp("yosys", ["-q", "-s", "tiny.ys"], tmp_path)
    used = count_resources(
        json.loads((tmp_path / "tiny.json").read_text())["modules"]["tiny"], "ecp5"
    )
    assert (used.luts, used.flip_flops) == (done.estimate.luts, done.estimate.flip_flops)
    assert "-nowidelut" in (tmp_path / "tiny.ys").read_text() and "vivado" not in done.files


def test_the_bench_fails_on_a_wrong_result(bundle, tmp_path):
    def flipped(match):
        return f"{match[1]}{int(match[2], 16) ^ 1:x};"

    bench = re.sub(r"(golden\[7\] = \d+'h)(\w+);", flipped, (bundle / "tiny_tb.v").read_text())
    (tmp_path / "tb.v").write_text(bench)
    assert run("iverilog", "-g2012", "tb.v", bundle / "tiny.v", folder=tmp_path).returncode == 0
    done = run("vvp", "a.out", folder=tmp_path)
    assert done.returncode != 0 and "in the model" in done.stdout and "PASS" not in done.stdout


def test_the_instance_template_compiles_without_warnings(bundle, tmp_path):
    (tmp_path / "user.v").write_text('module user;\n`include "tiny_instance.vh"\nendmodule\n')
    done = run("iverilog", "-Wportbind", "-I", bundle, "user.v", bundle / "tiny.v", folder=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("language", [("c", "-std=c99"), ("c++", "-std=c++11")], ids=["c", "c++"])
def test_the_header_compiles(bundle, language, tmp_path):
    uses = "TINY_IN_LEARN_LSB < TINY_IN_WIDTH"
    if re.search("aclk|wb_clk", (bundle / "tiny.sdc").read_text()):
        uses += " && TINY_ID_VALUE == 0x4E434850 && TINY_STATE_DATA_OFFSET == 0x2C"
    (tmp_path / "user").write_text(f'#include "tiny.h"\ntypedef char holds[{uses} ? 1 : -1];\n')
    flags = "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-I", bundle
    done = run("c++", "-x", *language, *flags, "user", folder=tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_datasheet_is_whole_and_keeps_names_as_text(bundle):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((bundle / "tiny.html").read_text(encoding="utf-8"))
    assert [tag for tag, _ in tags].count("svg") == 2
    assert not [tag for tag, keys in tags if tag == "script" or {"src", "href"} & set(keys)]
    assert {"Block diagram", "Ports", "Timing", "Resources", "Verification", "yosys"} <= set(texts)
    stages = [found[1] for text in texts if (found := re.fullmatch(r"(\w+) core(, .*)?", text))]
    assert stages in (["network"], ["automaton"], ["network", "controller"])
    assert AWKWARD in texts or stages != ["network"]


def test_an_unchanged_rebuild_runs_no_model_and_touches_no_file(cli):
    spec = spec_file("parallel")
    with neurochip.open(spec) as chip:
        chip.engine.process(words_of(chip.spec, 400))
        chip.save("learned.npz")
    arguments = ["build", spec, "-o", "out", "--state", "learned.npz", "--json", *map(str, QUICK)]
    first = cli(*arguments)
    assert first.status == 0 and first.json["passed"] and first.json["cosim"]["ticks"] == 40
    assert Path("out/tiny.v").read_text() != export_top(tiny("parallel")).text
    dates = {path: path.stat().st_mtime_ns for path in Path("out").iterdir()}
    assert sorted(map(str, dates)) == sorted(first.json["files"].values())

    barred = "import sys; sys.modules['numba'] = None; from neurochip.cli import main; main()"
    again = run(sys.executable, "-c", barred, *arguments)
    assert (json.loads(again.stdout), again.stderr) == (first.json, "")
    assert dates == {path: path.stat().st_mtime_ns for path in Path("out").iterdir()}


def test_a_hand_written_file_in_the_folder_is_kept_unless_forced(cli):
    Path("build").mkdir()
    Path("build/tiny.v").write_text("module tiny; endmodule")
    refused = cli("build", spec_file("parallel"), *QUICK)
    assert refused.status == 2 and "tiny.v" in refused.err and "--force" in refused.err
    assert [path.read_text() for path in Path("build").iterdir()] == ["module tiny; endmodule"]
    assert cli("build", "chip.toml", *QUICK, "--force").status == 0
    assert cli("build", "chip.toml", *QUICK, "--clock-mhz", 30).status == 0


@pytest.fixture
def own_results(monkeypatch):
    """A test that tampers with a step must neither use nor leave cached results."""

    serial = itertools.count()

    def uncached(kind, key, fill):
        (folder := Path(f"{kind}-{next(serial)}").resolve()).mkdir()
        fill(folder)
        return folder

    monkeypatch.setattr("neurochip.bundle.build.cached", uncached)


def test_a_mismatch_fails_the_build_and_the_datasheet_says_so(cli, own_results, monkeypatch):
    spec = tiny("parallel")
    stuck = re.sub(r"assign done = [^;]+;", "assign done = 0;", export_top(spec).text)
    with monkeypatch.context() as patch:
        patch.setattr(cosim, "export_top", lambda *_, **__: Verilog("tiny", stuck))
        outcome = cli("build", spec_file("parallel"), *QUICK)
    assert outcome.status == 1 and "First mismatch at tick 0" in outcome.out
    assert "First mismatch" in Path("build/tiny.html").read_text(encoding="utf-8")
    assert Path("build/tiny.mismatch.vcd").stat().st_size

    assert cli("build", "chip.toml", *QUICK).status == 0
    assert not Path("build/tiny.mismatch.vcd").exists()


def test_a_misfit_fails_the_build(cli, own_results, monkeypatch):
    monkeypatch.setitem(DEVICES, "ice40-up5k", replace(DEVICES["ice40-up5k"], luts=10))
    outcome = cli("build", spec_file("automaton", CASES["automaton"][1]), *QUICK)
    assert outcome.status == 1 and "DOES NOT FIT" in outcome.out
    assert "does not fit" in Path("build/tiny.html").read_text(encoding="utf-8")


def test_the_constraint_follows_the_routed_clock(cli):
    routed = "build", spec_file("parallel"), *QUICK, "--method", "route"
    found = cli(*routed, "--json").json
    period = float(re.search(r"-period (\S+)", Path("build/tiny.sdc").read_text())[1])
    assert 0.85 < 1000 / period / found["estimate"]["fmax_mhz"] <= 0.9
    missed = cli(*routed, "--clock-mhz", 900)
    assert missed.status == 1 and "MISSES the clock of 900 MHz" in missed.out
    assert re.search(r"Critical path.*\n +\S+ +\d\.\d\d ns", missed.out)
    assert "<h3>Critical path" in Path("build/tiny.html").read_text(encoding="utf-8")
    assert "Max frequency" in Path("build/tiny.route.log").read_text()
    assert "SYNTH_ICE40" in Path("build/tiny.synthesis.log").read_text()
    assert cli(*routed).status == 0 and not Path("build/tiny.route.log").exists()


@pytest.mark.parametrize("death", ["kill -KILL $$", "exit 0"], ids=["SIGKILL", "SIGTERM"])
def test_a_killed_bench_is_an_error_and_is_not_cached(cli, tmp_path, monkeypatch, death):
    """The real vvp answers SIGTERM by finishing with status 0."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/vvp").write_text(
        f'#!/bin/sh\n[ "$2" = bench.vvp ] && {death}\nexec "{shutil.which("vvp")}" "$@"\n'
    )
    (tmp_path / "bin/vvp").chmod(0o755)
    unseen_clock = 1 + time.time() % 1000
    arguments = "build", spec_file("parallel"), *QUICK, "--clock-mhz", unseen_clock, "--json"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        killed = cli(*arguments)
    assert killed.status == 2 and "vvp" in killed.err
    assert cli(*arguments).json["bench_passed"] is True


def test_the_datasheet_names_what_was_not_verified(cli):
    Path("chip.toml").write_text(
        "name = 'half'\n[network]\ninputs = ['a']\nneurons = [\n"
        "{name = 'live', synapses = [{from = 'a'}]},\n"
        "{name = 'dead', synapses = [{from = 'a'}, {from = 'a', invert = true}]}]"
    )
    outcome = cli("build", "chip.toml", "--device", "ice40-up5k")
    assert outcome.status == 0 and "Not verified: spikes of dead" in outcome.out
    page = Path("build/half.html").read_text(encoding="utf-8")
    assert "Not verified:</b> spikes of dead" in page and "passed in part" in page


def test_without_icarus_the_build_uses_cxxrtl(cli, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "iverilog" else which(name))
    found = cli("build", spec_file("parallel"), *QUICK, "--json").json
    assert (found["cosim"]["simulator"], found["passed"]) == ("cxxrtl", True)
    assert found["bench_passed"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--state", "none.npz"], "none.npz: cannot read"),
        (["--clock-mhz", "nan"], "the clock must be"),
    ],
)
def test_bad_options_write_nothing(cli, options, message):
    outcome = cli("build", spec_file("parallel"), *options)
    assert outcome.status == 2 and message in outcome.err and not Path("build").exists()
