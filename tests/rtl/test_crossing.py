"""The clock crossing, as synthesis and the bundle's constraints see it."""

import json
import re

from neurochip.bundle.sources import Constraint, write_sources
from neurochip.bundle.vectors import golden_vectors
from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.bus.crossing import PATHS
from neurochip.rtl.top import Top
from neurochip.toolchain.devices import DEVICES
from neurochip.toolchain.export import export_top
from neurochip.toolchain.hierarchy import declarations
from neurochip.toolchain.synthesis import netlist_folder
from tests.generators.tiny_specs import tiny

SPEC = tiny("parallel", {"own_clock": True})


def test_only_constrained_flip_flops_hear_the_other_clock_after_xilinx_synthesis():
    verilog = export_top(SPEC)
    netlist = json.loads((netlist_folder(verilog, "xilinx") / "netlist.json").read_text())
    module = netlist["modules"]["tiny"]
    pins = [
        (cell["type"], cell["connections"], cell["port_directions"])
        for cell in module["cells"].values()
    ]
    drivers = {
        bit: (kind, wires, ways)
        for kind, wires, ways in pins
        for port, way in ways.items()
        if way == "output"
        for bit in wires[port]
    }

    def clocks_behind(bits):
        """Those of the flip-flops that reach these bits other than through a RAM."""
        clocks, seen, waiting = set(), set(), list(bits)
        while waiting:
            if (bit := waiting.pop()) in drivers and bit not in seen:
                seen.add(bit)
                kind, wires, ways = drivers[bit]
                if kind.startswith("FD"):
                    clocks.add(wires["C"][0])
                elif not kind.startswith("RAM"):
                    waiting += [b for port in wires if ways[port] == "input" for b in wires[port]]
        return clocks

    def bits_of(path):
        (name,) = (name for name in module["netnames"] if name.endswith(".".join(("", *path))))
        return set(module["netnames"][name]["bits"])

    crossing = {
        wires["Q"][0]
        for kind, wires, ways in pins
        if kind.startswith("FD")
        and clocks_behind(b for p in wires if p not in "CQ" for b in wires[p]) - {wires["C"][0]}
    }
    assert crossing == set().union(*(bits_of(path.sink) for path in PATHS if path.kind != "ram"))
    declared = {(*d.path[1:], d.name) for d in declarations(verilog.text, "tiny") if d.is_register}
    for path in PATHS:
        assert {path.source, path.sink} <= declared
        if path.kind in ("pointer", "flag"):  # No logic, which could glitch, lies between.
            assert {drivers[bit][1]["D"][0] for bit in bits_of(path.sink)} <= bits_of(path.source)

    stages = [d for d in declarations(verilog.text, "tiny") if d.name.startswith("cdc_stage")]
    assert len(stages) >= 20
    for stage in stages:
        assert {drivers[bit][0][:2] for bit in bits_of((*stage.path[1:], stage.name))} == {"FD"}
    marked = re.findall(r'ASYNC_REG = "TRUE".*\n +reg .*?(cdc_stage\d)', verilog.text)
    assert len(marked) == len(re.findall(r"reg .*cdc_stage\d", verilog.text))


def test_the_constraints_bound_each_pointers_skew_and_lift_no_bound(tmp_path):
    top = Top(ChipPlan(SPEC))
    vectors = golden_vectors(top.plan, None)
    write_sources(top, vectors, Constraint(50, ""), DEVICES["xc7-a35t"], tmp_path)
    sdc, xdc, quartus = (
        re.sub("#.*", "", (tmp_path / name).read_text())
        for name in ("tiny.sdc", "tiny.xdc", "tiny_quartus.sdc")
    )
    assert "set_clock_groups" not in sdc + xdc + quartus
    assert len(re.findall(r"set_max_delay .* 20.000\n", sdc)) == 2
    assert len(re.findall(r"set_bus_skew .*_gray_reg.*/cdc_stage0_reg", xdc)) == 8
    assert len(re.findall(r"tiny_bound .*_gray.*cdc_stage0\*} 1\n", quartus)) == 8
