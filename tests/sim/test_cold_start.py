"""Starting from random flip-flops and RAM, and on an iCE40 whose RAM wakes late."""

import random
import re
import subprocess

import pytest

import neurochip
from neurochip.bundle.sources import Constraint, write_sources
from neurochip.bundle.vectors import golden_vectors
from neurochip.chip_spec.chain import ChipPlan
from neurochip.flow.gate_level import netlist_of
from neurochip.rtl.cores import core_of
from neurochip.rtl.top import Top
from neurochip.toolchain.devices import DEVICES
from neurochip.toolchain.export import Verilog, export_top
from neurochip.toolchain.verilog import to_verilog
from tests.generators.samples import SMALL, words_for
from tests.generators.tiny_specs import spec_file, tiny, words_of


def learned(spec, words):
    chip = neurochip.open(spec)
    chip.engine.process(words)
    return chip.engine.state()


@pytest.mark.parametrize("name", SMALL)
def test_every_core_starts_cold(name):
    simulator = "cxxrtl" if name == "folded" else "icarus"  # A register of it is a whole port.
    report = neurochip.cosimulate(SMALL[name], simulator=simulator, ticks=60, cold_start=True)
    assert (report.first_mismatch, report.ticks) == (None, 60)
    assert report.coverage["cold starts"] >= 2


def test_wiring_and_learned_state_are_loaded_over_the_bus():
    spec = tiny("folded", {"own_clock": True})
    state = learned(spec, words_of(spec, 200))
    report = neurochip.cosimulate(spec, ticks=40, state=state, cold_start=True)
    assert report.first_mismatch is None and report.coverage["words loaded through the bus"]


@pytest.mark.parametrize("simulator", ["icarus", "cxxrtl"])
def test_a_register_that_needs_its_power_up_value_is_caught(simulator):
    spec = tiny("parallel")
    stuck = (
        r"reg stuck;\n  initial stuck = 0;\n  always @(posedge clk) stuck <= stuck;\n  \1~stuck & "
    )
    text, changes = re.subn("(assign ready = )", stuck, export_top(spec).text)
    options = {"simulator": simulator, "ticks": 40, "verilog": Verilog("tiny", text)}
    assert changes == 1 and neurochip.cosimulate(spec, **options).first_mismatch is None
    assert neurochip.cosimulate(spec, cold_start=True, **options).mismatches


def test_what_a_cold_start_cannot_do_is_refused(cli):
    neurochip.open(spec_file("parallel")).save("learned.npz")
    for option, cause in (["--state", "learned.npz"], "[bus]"), (["--gate-level"], "netlist"):
        outcome = cli("cosim", "chip.toml", "--cold-start", *option)
        assert outcome.status == 2 and cause in outcome.err


def test_a_core_waits_for_ram_that_wakes_late():
    spec = SMALL["printed"].replace(automaton=SMALL["printed"].automaton.replace(ram="block"))
    state = learned(spec, words_for(spec, 200))
    hasty = Verilog(spec.name, to_verilog(core_of(spec, state=state), spec.name))
    for verilog, is_right in (None, True), (hasty, False):
        options = {"verilog": netlist_of(spec, state, verilog), "compare_state": False}
        report = neurochip.cosimulate(spec, ticks=30, state=state, **options)
        assert (report.first_mismatch is None) == is_right


@pytest.mark.parametrize("half_period_ns", [1.1, 3.7, 23])
def test_one_clock_of_reset_starts_the_crossing_from_any_state(half_period_ns, tmp_path):
    top = Top(ChipPlan(tiny("parallel", {"own_clock": True})))
    vectors = golden_vectors(top.plan, None)
    write_sources(top, vectors, Constraint(25, ""), DEVICES["ecp5-25f"], tmp_path)
    bench = (tmp_path / "tiny_tb.v").read_text()
    for old, new in [
        ("#3.7", f"#{half_period_ns}"),
        ("repeat (3) @(negedge aclk);", "@(posedge aclk) @(negedge aclk);"),
        (
            "    for (step = 0; step < STEPS;",
            "control(FORGET); control(RESET); for (step = 0; step < 9;",
        ),
        ("checked != RESULTS", "finished != taken"),
    ]:
        assert old in bench
        bench = bench.replace(old, new)
    (tmp_path / "bench.v").write_text(bench)
    noise = random.Random(half_period_ns)
    for _ in range(6):
        text = re.sub(
            r"(initial \w+ = (\d+))'[hb]\w+;",
            lambda found: f"{found[1]}'h{noise.getrandbits(int(found[2])):x};",
            export_top(top.plan.spec).text,
        )
        (tmp_path / "cold.v").write_text(text)
        subprocess.run(["iverilog", "bench.v", "cold.v"], cwd=tmp_path, check=True)
        done = subprocess.run(["vvp", "a.out"], cwd=tmp_path, capture_output=True, text=True)
        assert "PASS" in done.stdout, done.stdout
