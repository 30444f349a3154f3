import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

import neurochip
from neurochip.flow.gate_level import netlist_of
from neurochip.sim import cocotb_runner, simulators
from neurochip.sim.stimulus import default_stimulus
from neurochip.toolchain import cache
from neurochip.toolchain.cache import cached
from neurochip.toolchain.export import Verilog, export_top
from neurochip.toolchain.tools import ToolKilled, run_program
from tests.generators.samples import SMALL, words_for, write_pair
from tests.generators.tiny_specs import tiny


@pytest.fixture
def exported(cli, tmp_path):
    assert cli("verilog", write_pair(tmp_path), "-o", ".").status == 0
    return tmp_path / "pair.v"


@pytest.mark.parametrize(
    "simulator", ["icarus", pytest.param("verilator", marks=pytest.mark.verilator), "cxxrtl"]
)
def test_a_right_file_passes_and_the_report_says_what_was_covered(cli, exported, simulator):
    outcome = cli(
        "cosim", "chip.toml", "--sim", simulator, "--verilog", exported, "--ticks", 500, "--json"
    )
    assert (outcome.status, outcome.json["ticks"], outcome.json["mismatches"]) == (0, 500, 0)
    for what in "neurons trained", "spikes", "idle gaps", "resets", "forgets", "state comparisons":
        assert outcome.json["coverage"][what] > 0


@pytest.mark.verilator
@pytest.mark.parametrize("name", ["folded", "printed"])
def test_cores_with_ram_run_in_verilator(name):
    report = neurochip.cosimulate(SMALL[name], simulator="verilator", ticks=300)
    assert (report.first_mismatch, report.ticks) == (None, 300)


@pytest.mark.parametrize(
    ("pattern", "broken", "simulator", "message"),
    [
        ("assign spikes = ", "assign spikes = ~", "icarus", r"spikes\[a_then_b\] is 1 .* 0"),
        ("assign spikes = ", "assign spikes = ~", "cxxrtl", r"spikes\[a_then_b\] is 1 .* 0"),
        ("assign spikes = .*;", "assign spikes = 1'bx;", "icarus", "o_payload is X"),
        ("assign done = .*;", "assign done = ticks[2];", "icarus", "latency of o_valid is 3"),
        ("assign done = .*;", "assign done = 0;", "icarus", "o_valid is 0"),
        ("assign ready = .*;", "assign ready = 0;", "cxxrtl", "i_ready is 0"),
        (r"= forget \?", "= 1'b0 ?", "icarus", r"the state network.counts\[0\] is 2 .* 0"),
    ],
)
def test_a_broken_file_fails_at_its_first_tick(cli, exported, pattern, broken, simulator, message):
    text, changes = re.subn(pattern, broken, exported.read_text())
    assert changes
    exported.write_text(text)
    outcome = cli("cosim", "chip.toml", "--sim", simulator, "--verilog", exported, "--ticks", 300)
    assert outcome.status == 1
    assert re.search(rf"tick \d+: .*{message}", outcome.out)
    assert "$scope module model" in Path("pair.mismatch.vcd").read_text()


@pytest.mark.parametrize("simulator", ["icarus", "cxxrtl"])
def test_a_file_that_is_not_this_core_is_bad_input(cli, exported, simulator):
    exported.write_text("module pair(input clk); endmodule")
    outcome = cli("cosim", "chip.toml", "--sim", simulator, "--verilog", exported)
    assert (outcome.status, "port rst" in outcome.err) == (2, True)


@pytest.mark.parametrize("name", ["folded", "printed", "controller"])
def test_the_ice40_netlist_matches_the_model(name):
    spec = SMALL[name]
    if spec.automaton:
        spec = spec.replace(automaton=spec.automaton.replace(ram="block"))
    netlist = netlist_of(spec)
    assert "  SB_RAM40_4K #(" in netlist.text.partition(f"module {name}(")[2]
    report = neurochip.cosimulate(spec, ticks=60, verilog=netlist, compare_state=False)
    assert (report.first_mismatch, report.ticks) == (None, 60)


@pytest.mark.parametrize("name", ["folded", "hashed", "wide rows"])
def test_the_ecp5_netlist_matches_the_model(name):
    spec = SMALL[name] if name in SMALL else tiny("automaton")  # Its blocks are 36 bits wide.
    if spec.automaton:
        spec = spec.replace(automaton=spec.automaton.replace(ram="block"))
    chip = neurochip.open(spec)
    chip.engine.process(words_for(spec, 200))
    state = chip.engine.state()
    netlist = netlist_of(spec, state, family="ecp5")
    cell = "DP16KD" if spec.automaton else "TRELLIS_DPR16X4"
    assert f"  {cell} #(" in netlist.text.partition(f"module {spec.name}(")[2]
    report = neurochip.cosimulate(spec, ticks=40, state=state, verilog=netlist, compare_state=False)
    assert (report.first_mismatch, report.ticks) == (None, 40)


def test_gate_level_is_an_option_of_cosim(cli, tmp_path):
    outcome = cli("cosim", write_pair(tmp_path), "--gate-level", "--ticks", 200, "--json")
    assert (outcome.status, outcome.json["coverage"]["spikes"] > 0) == (0, True)


def test_without_icarus_cxxrtl_is_used_and_without_a_compiler_the_remedy_is_named(monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "iverilog" else which(name))
    assert simulators.default_simulator() == "cxxrtl"
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(neurochip.ToolError, match=r"run: .*install"):
        simulators.default_simulator()


SLOW = """name = 'slow'
[network]
inputs = ['a', 'b']
architecture = '{architecture}'
neurons = [
  {{name = 'n', train_at = 20000, synapses = [{{from = 'a'}}, {{from = 'b', delay = 3}}]}},
  {more}
]
"""
QUICK_NEURON = "{name = 'quick', synapses = [{from = 'a'}]}"


def write_slow(architecture="parallel", more="", tables=""):
    Path("slow.toml").write_text(SLOW.format(architecture=architecture, more=more) + tables)
    return neurochip.load("slow.toml")


def test_a_run_of_no_ticks_fails(cli, exported):
    Path("none.csv").write_text("tick,input\n")
    outcome = cli("cosim", "chip.toml", "none.csv", "--verilog", exported)
    assert outcome.status != 0 and "passed" not in outcome.out
    with pytest.raises(neurochip.CheckFailed, match="no tick"):
        neurochip.cosimulate(neurochip.load("chip.toml"), ticks=0)


def test_a_run_in_which_no_output_changed_is_inconclusive(cli, exported):
    Path("one.csv").write_text("tick,input\n0,a\n")
    outcome = cli("cosim", "chip.toml", "one.csv", "--verilog", exported)
    assert outcome.status == 1 and "INCONCLUSIVE" in outcome.out
    assert "Not verified: training of a_then_b" in outcome.out


@pytest.mark.parametrize("simulator", ["icarus", "cxxrtl"])
@pytest.mark.parametrize(("more", "ticks"), [("", None), ("", 300), (QUICK_NEURON, None)])
def test_a_silenced_slow_neuron_is_caught(cli, simulator, more, ticks):
    spec = write_slow(more=more)
    driver = "(assign spikes =) "
    text, changes = re.subn(driver, r"\1 2'b10 & ", export_top(spec).text)
    assert changes == 1
    wrong = Verilog("slow", text)
    report = neurochip.cosimulate(spec, simulator=simulator, ticks=ticks, verilog=wrong)
    assert (report.first_mismatch.signal, report.passed) == ("spikes[n]", False)


@pytest.mark.parametrize(
    ("architecture", "tables", "simulator"),
    [
        ("parallel", "[bus]", "icarus"),
        ("folded", "", "icarus"),
        ("folded", "[bus]", "cxxrtl"),
        pytest.param("parallel", "", "verilator", marks=pytest.mark.verilator),
    ],
)
def test_a_slow_neuron_starts_near_training(cli, architecture, tables, simulator):
    spec = write_slow(architecture, QUICK_NEURON, tables)
    stimulus = partial(default_stimulus, go_on=True)
    report = neurochip.cosimulate(spec, simulator=simulator, ticks=300, stimulus=stimulus)
    assert (report.first_mismatch, report.not_verified, report.passed) == (None, [], True)
    assert report.coverage["starts from a preset state"] and report.coverage["neurons trained"] == 2


def test_what_the_ports_alone_cannot_reach_is_not_verified(cli):
    spec = write_slow(more=QUICK_NEURON)
    report = neurochip.cosimulate(spec, simulator="cxxrtl", compare_state=False)
    assert report.passed and report.not_verified == [
        "spikes of n, which never changed",
        "training of n, which never happened",
    ]


def test_a_waveform_replaces_only_an_earlier_waveform(cli, exported):
    exported.write_text(exported.read_text().replace("assign spikes = ", "assign spikes = ~"))
    arguments = "cosim", "chip.toml", "--verilog", exported, "--ticks", 100
    Path("pair.mismatch.vcd").write_text("mine")
    assert cli(*arguments, "--waveform", exported).status == 2
    found = cli(*arguments, "--json")
    assert (found.status, found.json["waveform"]) == (1, None)
    assert Path("pair.mismatch.vcd").read_text() == "mine"
    assert cli(*arguments, "--force").status == cli(*arguments, "--seed", 5).status == 1
    assert "$scope module model" in Path("pair.mismatch.vcd").read_text()


def test_state_may_be_a_path(cli, tmp_path):
    spec = neurochip.load(write_pair(tmp_path))
    with neurochip.open(spec) as chip:
        state = chip.engine.state()
        state["network"]["counts"][0] = 1
        chip.engine.restore(state)
        chip.save("one.npz")
    assert neurochip.cosimulate(spec, ticks=200, state="one.npz").passed
    assert neurochip.cosimulate(
        spec, ticks=200, state="one.npz", verilog=export_top(spec)
    ).mismatches


def test_without_libpython_cxxrtl_is_used_or_the_remedy_is_named(monkeypatch):
    monkeypatch.setattr(simulators, "has_libpython", lambda: False)
    assert simulators.default_simulator() == "cxxrtl"
    monkeypatch.setattr(simulators, "compiler", lambda: None)
    with pytest.raises(neurochip.ToolError, match=r"shared library.*run: .*install"):
        simulators.simulator_version.__wrapped__(simulators.default_simulator())


@pytest.mark.parametrize("script", ["kill -KILL $$", "sh -c 'kill -KILL $$'; exit $?"])
def test_a_killed_program_is_an_error_even_where_failure_is_a_verdict(tmp_path, script):
    with pytest.raises(ToolKilled, match="killed by SIGKILL"):
        run_program(["sh", "-c", script], tmp_path, check=False)


def test_half_a_simulation_from_a_killed_compiler_is_not_cached(tmp_path, monkeypatch):
    simulators.simulator_version("icarus")
    (tmp_path / "iverilog").write_text("#!/bin/sh\necho half > sim.vvp\nkill -KILL $$\n")
    (tmp_path / "iverilog").chmod(0o755)
    monkeypatch.setenv("NEUROCHIP_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(neurochip.ToolError, match="killed"):
        cocotb_runner.build(Verilog("top", "module top; endmodule"), "icarus")
    assert not list(tmp_path.glob("icarus/*/sim.vvp"))


@pytest.mark.parametrize("planted", [False, True])
def test_with_no_home_the_cache_is_a_private_temporary_folder(tmp_path, monkeypatch, planted):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "file"))
    for name in "NEUROCHIP_CACHE", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(cache, "_homeless_cache", cache._homeless_cache.__wrapped__)
    usual = tmp_path / f"neurochip-cache-{os.getuid()}"
    if planted:
        usual.mkdir()
        usual.chmod(0o777)
    folder = cache.cache_root().parent
    assert (folder.parent, folder.stat().st_mode & 0o777) == (tmp_path, 0o700)
    assert (folder == usual) != planted


def test_two_runs_at_once_build_an_entry_once_and_a_failed_build_leaves_none(tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROCHIP_CACHE", str(tmp_path))
    builds = []

    def build(work):
        builds.append(work)
        (work / "product").write_text("half")
        time.sleep(0.2)
        if len(builds) == 1:
            raise KeyboardInterrupt
        (work / "product").write_text("whole")

    with pytest.raises(KeyboardInterrupt):
        cached("test", "key", build)
    with ThreadPoolExecutor() as pool:
        entries = list(pool.map(lambda _: cached("test", "key", build), range(4)))
    assert len(builds) == 2
    assert {(entry / "product").read_text() for entry in entries} == {"whole"}


def test_ctrl_c_leaves_no_child(tmp_path):
    command = [
        sys.executable,
        "-m",
        "neurochip",
        "cosim",
        write_pair(tmp_path),
        "--ticks",
        "99999999",
    ]
    run = psutil.Popen(
        [*command, "--sim", "icarus"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    )
    simulator = []
    while not simulator:
        assert run.poll() is None
        time.sleep(0.1)
        with suppress(psutil.NoSuchProcess):
            simulator = [child for child in run.children(recursive=True) if child.name() == "vvp"]
    run.send_signal(signal.SIGINT)
    errors = run.communicate(timeout=60)[1]
    assert (run.returncode, "Traceback" in errors) == (130, False)
    assert not psutil.wait_procs(simulator, timeout=10)[1]
