"""The AXI wrapper, as exported."""

import json
import re
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

import neurochip
from neurochip.chip_spec import registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.sim.cocotb_runner import build
from neurochip.toolchain.export import export_core, export_top
from tests.generators.tiny_specs import CORES, spec_file, tiny

OWN_CLOCK = {"own_clock": True}


@pytest.mark.parametrize(
    ("core", "bus", "core_clock_ps"),
    [
        *((core, {}, None) for core in [*CORES, "error rule"]),
        ("parallel", OWN_CLOCK, 1_300),
        ("parallel", OWN_CLOCK, 47_000),
        ("folded", OWN_CLOCK, 9_100),
    ],
)
def test_cocotbext_axi_drives_the_wrapper(core, bus, core_clock_ps, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    results = get_runner("icarus").test(
        test_module="axi_bench",
        hdl_toplevel="tiny",
        hdl_toplevel_lang="verilog",
        build_dir=build(export_top(tiny(core, bus)), "icarus"),
        test_dir=tmp_path,
        extra_env={
            "AXI_CASE": json.dumps([core, bus, core_clock_ps]),
            "COCOTB_REWRITE_ASSERTION_FILES": "",
        },
    )
    assert get_results(results) == (9, 0)


@pytest.mark.parametrize(
    ("core", "bus", "sim"),
    [
        ("folded", {}, "icarus"),
        ("parallel", OWN_CLOCK, "cxxrtl"),
        ("folded", {"protocol": "wishbone"} | OWN_CLOCK, "icarus"),
    ],
)
def test_cosim_checks_the_wrapped_verilog(cli, core, bus, sim):
    outcome = cli("cosim", spec_file(core, bus), "--sim", sim, "--ticks", 100, "--json")
    assert (outcome.status, outcome.json["ticks"], outcome.json["mismatches"]) == (0, 100, 0)
    assert outcome.json["coverage"]["state comparisons"] > 0


def test_cosim_catches_a_wrapper_that_overruns_its_queue(cli):
    cli("verilog", spec_file("parallel", {}), "-o", ".")
    text = Path("tiny.v").read_text()
    broken, count = re.subn(r"(\w*has_credit <=) [^;]+;", r"\1 1'h1;", text)
    assert count
    Path("broken.v").write_text(broken)
    outcome = cli("cosim", "chip.toml", "--verilog", "broken.v", "--ticks", 1000, "--json")
    assert outcome.status == 1 and outcome.json["mismatches"]


def test_cosim_names_the_port_that_a_bare_core_lacks(cli):
    Path("bare.v").write_text(export_top(tiny("parallel")).text)
    outcome = cli("cosim", spec_file("parallel", {}), "--verilog", "bare.v")
    assert outcome.status == 2 and "port aclk" in outcome.err


def test_the_bare_core_has_nothing_of_the_wrapper():
    text = export_core(tiny("parallel")).text
    assert not re.search("axi|credit|queue|state_start", text)


def test_the_wrapper_changes_neither_state_files_nor_identity():
    bare, wrapped = tiny("automaton"), tiny("automaton", OWN_CLOCK)
    assert bare.memory_key() == wrapped.memory_key()
    assert registers.constants(ChipPlan(bare)) == registers.constants(ChipPlan(wrapped))


def test_an_unknown_bus_is_refused():
    with pytest.raises(neurochip.InputError, match=r'bus.protocol = "apb": must be .axi'):
        tiny("parallel", {"protocol": "apb"})
