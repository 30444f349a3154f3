"""Yosys and nextpnr on any exported Verilog. Results are cached."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from neurochip.chip_spec.errors import CheckFailed, InputError, ToolError
from neurochip.rtl.harness import Harness
from neurochip.toolchain.blocks import Blocks
from neurochip.toolchain.cache import cached
from neurochip.toolchain.cells import COSTS, Breakdown, Resources, count_resources
from neurochip.toolchain.devices import NO_LUT_RAM, Device, Family
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.timing import PathStep, critical_path
from neurochip.toolchain.tools import run_yosys, run_yowasp, tool_version
from neurochip.toolchain.verilog import to_rtlil

SYNTHESIS = {
    "ice40": "synth_ice40 -top {top}",
    "ecp5": "synth_ecp5 -nowidelut -top {top}",
    "xilinx": "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf -top {top}",
    "gowin": "synth_gowin -nowidelut -noiopads -top {top}",
}
HARNESS = "neurochip_harness"
INSTANCE = "design"
"""What the harness, and a board's top module, call the Verilog that they hold."""
SYNTHESIS_LOG, ROUTE_LOG = "synthesis.log", "route.log"
_TARGET_MHZ = 400  # Out of reach, so that nextpnr never stops short of its best.

log = logging.getLogger(__name__)


def synthesise(verilog: Verilog, family: Family) -> Resources:
    """What the design takes after synthesis."""
    return Resources(**json.loads((netlist_folder(verilog, family) / "used.json").read_text()))


def check_ram_style(verilog: Verilog, family: Family) -> None:
    if family == "ice40" and 'ram_style = "distributed"' in verilog.text:
        raise InputError(NO_LUT_RAM)


def synthesis_script(name: str, family: Family) -> str:
    """What is run for every figure, and what a bundle holds: from NAME.v to NAME.json."""
    return f"read_verilog {name}.v\n{SYNTHESIS[family].format(top=name)}\nwrite_json {name}.json\n"


def netlist_folder(verilog: Verilog, family: Family) -> Path:
    """A cache entry with `netlist.json`, `synthesis.log`, and the resources as `used.json`."""
    check_ram_style(verilog, family)
    name, script = verilog.name, synthesis_script(verilog.name, family)

    def build(work: Path) -> None:
        log.info("Synthesising %s for %s", name, family)
        (work / f"{name}.v").write_bytes(verilog.text.encode())
        run_yosys(script, work, log_file=SYNTHESIS_LOG)
        (work / f"{name}.v").unlink()
        netlist = (work / f"{name}.json").rename(work / "netlist.json")
        module = json.loads(netlist.read_bytes())["modules"][name]
        (work / "used.json").write_text(json.dumps(asdict(count_resources(module, family))))
        (work / "blocks.json").write_text(json.dumps(Blocks(verilog).resources(module, family)))

    return cached("synthesis", (verilog, script, COSTS[family], tool_version("yosys")), build)


def resources_by_block(verilog: Verilog, family: Family) -> Breakdown:
    found: Breakdown = json.loads((netlist_folder(verilog, family) / "blocks.json").read_bytes())
    return found


def route(verilog: Verilog, device: Device, seed: int = 1) -> tuple[float, list[PathStep]]:
    """The highest clock in MHz that the placed and routed design meets, and what sets it."""
    routed = route_folder(verilog, device, seed)
    report = json.loads((routed / "report.json").read_bytes())
    fmax = round(float(min(clock["achieved"] for clock in report["fmax"].values())), 1)
    return fmax, [PathStep(**step) for step in json.loads((routed / "path.json").read_bytes())]


def logs_of(verilog: Verilog, device: Device, seed: int = 1) -> list[Path]:
    """What Yosys and nextpnr said of a routed design."""
    synthesised, routed = (
        netlist_folder(verilog, device.family),
        route_folder(verilog, device, seed),
    )
    return [synthesised / SYNTHESIS_LOG, routed / ROUTE_LOG]


def route_folder(verilog: Verilog, device: Device, seed: int) -> Path:
    """A cache entry with nextpnr's `report.json` and `route.log`, and the critical `path.json`."""
    package = f"nextpnr-{device.family}"
    arguments = [*device.nextpnr, "--json", "routable.json", "--report", "report.json"]
    arguments += ["--seed", str(seed), "--freq", str(_TARGET_MHZ), "--timing-allow-fail"]
    netlist = netlist_folder(verilog, device.family)

    def build(work: Path) -> None:
        log.info("Placing and routing %s on %s", verilog.name, device.name)
        module = json.loads((netlist / "netlist.json").read_bytes())["modules"][verilog.name]
        _add_harness(verilog.name, module, device.family, work)
        try:
            run_yowasp(package, [*arguments, "--log", ROUTE_LOG], work)
        except ToolError as error:
            if "Unable to" in str(error):
                raise CheckFailed(f"{verilog.name} cannot be placed on {device.name}") from error
            raise
        (work / "routable.json").unlink()
        owners = Blocks(verilog).owners(module)
        owners = {f"{INSTANCE}.{cell}": block for cell, block in owners.items()}
        path = critical_path(json.loads((work / "report.json").read_bytes()), owners)
        (work / "path.json").write_text(json.dumps(list(map(asdict, path))))

    return cached("route", (netlist.name, arguments, tool_version(package)), build)


def _add_harness(name: str, module: dict[str, Any], family: Family, work: Path) -> None:
    """Synthesise the harness around a black box, then put the finished netlist in its place."""
    box = {"attributes": {"blackbox": 1}, "ports": module["ports"]}
    (work / "box.json").write_text(json.dumps({"modules": {name: box}}))
    (work / "harness.il").write_text(to_rtlil(Harness(name, module["ports"]), HARNESS))
    run_yosys(
        f"read_json box.json\nread_rtlil harness.il\n{SYNTHESIS[family].format(top=HARNESS)}\n"
        "write_json routable.json",
        work,
    )
    routable = json.loads((work / "routable.json").read_bytes())
    module["attributes"].pop("top", None)
    routable["modules"][name] = module
    (work / "routable.json").write_text(json.dumps(routable))
