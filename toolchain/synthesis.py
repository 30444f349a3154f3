"""Yosys and nextpnr on any exported Verilog. Results are cached."""

import json
import logging
from dataclasses import asdict
from pathlib import Path

from neurochip.chip_spec.errors import CheckFailed, InputError, ToolError
from neurochip.rtl.harness import Harness
from neurochip.toolchain.cache import cached
from neurochip.toolchain.cells import COSTS, Resources, count_resources
from neurochip.toolchain.devices import NO_LUT_RAM, Device, Family
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.tools import run_yosys, run_yowasp, tool_version
from neurochip.toolchain.verilog import to_rtlil

SYNTHESIS = {
    "ice40": "synth_ice40 -top {top}",
    "ecp5": "synth_ecp5 -nowidelut -top {top}",
    "xilinx": "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf -top {top}",
    "gowin": "synth_gowin -nowidelut -noiopads -top {top}",
}
HARNESS = "neurochip_harness"
_TARGET_MHZ = 400  # Out of reach, so that nextpnr never stops short of its best.

log = logging.getLogger(__name__)


def synthesise(verilog: Verilog, family: Family) -> Resources:
    """What the design takes after synthesis."""
    return Resources(**json.loads((netlist_folder(verilog, family) / "used.json").read_text()))


def check_ram_style(verilog: Verilog, family: Family) -> None:
    if family == "ice40" and 'ram_style = "distributed"' in verilog.text:
        raise InputError(NO_LUT_RAM)


def netlist_folder(verilog: Verilog, family: Family) -> Path:
    """A cache entry with the design as `netlist.json`, and its resources as `used.json`."""
    check_ram_style(verilog, family)
    synthesis = SYNTHESIS[family].format(top=verilog.name)
    script = f"read_verilog top.v\n{synthesis}\nwrite_json netlist.json"

    def build(work: Path) -> None:
        log.info("Synthesising %s for %s", verilog.name, family)
        (work / "top.v").write_bytes(verilog.text.encode())
        run_yosys(script, work)
        (work / "top.v").unlink()
        module = json.loads((work / "netlist.json").read_bytes())["modules"][verilog.name]
        (work / "used.json").write_text(json.dumps(asdict(count_resources(module, family))))

    return cached("synthesis", (verilog, script, COSTS[family], tool_version("yosys")), build)


def route(verilog: Verilog, device: Device, seed: int = 1) -> float:
    """The highest clock in MHz that the placed and routed design meets."""
    report = json.loads((route_folder(verilog, device, seed) / "report.json").read_bytes())
    return round(float(min(clock["achieved"] for clock in report["fmax"].values())), 1)


def route_folder(verilog: Verilog, device: Device, seed: int) -> Path:
    """A cache entry with nextpnr's `report.json` and `route.log`."""
    package = f"nextpnr-{device.family}"
    arguments = [*device.nextpnr, "--json", "routable.json", "--report", "report.json"]
    arguments += ["--seed", str(seed), "--freq", str(_TARGET_MHZ), "--timing-allow-fail"]
    netlist = netlist_folder(verilog, device.family)

    def build(work: Path) -> None:
        log.info("Placing and routing %s on %s", verilog.name, device.name)
        _add_harness(verilog.name, netlist / "netlist.json", device.family, work)
        try:
            run_yowasp(package, [*arguments, "--log", "route.log"], work)
        except ToolError as error:
            if "Unable to" in str(error):
                raise CheckFailed(f"{verilog.name} cannot be placed on {device.name}") from error
            raise
        (work / "routable.json").unlink()

    return cached("route", (netlist.name, arguments, tool_version(package)), build)


def _add_harness(name: str, netlist: Path, family: Family, work: Path) -> None:
    """Synthesise the harness around a black box, then put the finished netlist in its place."""
    module = json.loads(netlist.read_bytes())["modules"][name]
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
