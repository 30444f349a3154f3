"""The bundle's text files, other than the Verilog and the datasheet."""

import json
import math
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import jinja2

from neurochip.bundle import vectors
from neurochip.bundle.c_interface import CInterface
from neurochip.chip_spec import registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import ToolError
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import lanes
from neurochip.rtl.bus import crossing
from neurochip.rtl.header import timing_of
from neurochip.rtl.top import Top
from neurochip.toolchain.devices import Device
from neurochip.toolchain.synthesis import synthesis_script
from neurochip.toolchain.tools import run_program, tool_version

_UNROUTED_MHZ = 25.0
_MARGIN = 0.9


@dataclass(frozen=True)
class BundleFile:
    """The file `NAME + ending`."""

    ending: str
    note: str
    only_own_clock: bool = False


FILES = {
    "verilog": BundleFile(".v", "The design in Verilog-2005, a module for each block"),
    "datasheet": BundleFile(".html", "This datasheet"),
    "instance": BundleFile("_instance.vh", "An instantiation to copy into your design"),
    "constraint": BundleFile(".sdc", "The clock constraint"),
    "vivado": BundleFile(".xdc", "Vivado's constraints for the clock crossing", True),
    "quartus": BundleFile("_quartus.sdc", "Quartus's constraints for the clock crossing", True),
    "synthesis": BundleFile(".ys", "The Yosys script that gives the resources above"),
    "header": BundleFile(".h", "Names, fields, registers and calls for C and C++"),
    "bench": BundleFile("_tb.v", "A self-checking bench that holds its golden vectors"),
    "waivers": BundleFile(".vlt", "Verilator's lint waivers, each with its reason"),
    "fusesoc": BundleFile(".core", "A FuseSoC core, with the targets lint and sim"),
}


def files_of(spec: Spec) -> dict[str, str]:
    """The name of each file that this spec's bundle has, by role."""
    own_clock = spec.bus and spec.bus.own_clock
    wanted = {role: file for role, file in FILES.items() if own_clock or not file.only_own_clock}
    return {role: spec.name + file.ending for role, file in wanted.items()}


@dataclass(frozen=True)
class Constraint:
    """The clock that the bundle asks for, and why that one."""

    mhz: float
    reason: str

    @classmethod
    def chosen(cls, asked_mhz: float | None, fmax_mhz: float | None) -> Self:
        if asked_mhz is not None:
            return cls(asked_mhz, "as given with --clock-mhz")
        if fmax_mhz is not None:
            return cls(max(1, math.floor(_MARGIN * fmax_mhz)), "90% of the routed design's highest")
        return cls(
            _UNROUTED_MHZ, "a placeholder, as the design was not routed; set it with --clock-mhz"
        )


def facts_of(top: Top) -> dict[str, Any]:
    """What every template may use."""
    plan = top.plan
    return {
        "top": top,
        "plan": plan,
        "name": plan.spec.name,
        "release": metadata.version("neurochip"),
        "timing": timing_of(top),
        "files": files_of(plan.spec),
        "registers": {register.name: register for register in top.registers},
        "constants": registers.constants(plan),
        "lanes": lanes,
    }


def write_sources(
    top: Top, golden: vectors.Vectors, clock: Constraint, device: Device, folder: Path
) -> None:
    environment = _environment()
    facts: dict[str, Any] = facts_of(top) | {"golden": golden, "actions": vectors, "clock": clock}
    facts |= {"crossings": crossing.PATHS, "device": device, "yosys": tool_version("yosys")}
    facts["script"] = synthesis_script(facts["name"], device.family)
    for role in facts["files"].keys() - {"verilog", "datasheet"}:
        text = environment.get_template(f"{role}.j2").render(facts)
        (folder / facts["files"][role]).write_bytes(text.encode())


def c_header(spec: Spec) -> str:
    """The bundle's C header alone."""
    return _environment().get_template("header.j2").render(facts_of(Top(ChipPlan(spec))))


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("neurochip.bundle"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = _comment
    environment.tests["clock"] = lambda port: port.endswith("clk")
    environment.filters["c_interface"] = CInterface
    return environment


def _comment(text: str) -> str:
    """A note may quote a user's names. As ASCII without a `*`, it cannot leave a /* comment */."""
    return (
        json.dumps(text)[1:-1].replace("*", "\\u002a").replace("??", "?\\u003f").replace('\\"', '"')
    )


def run_bench(name: str, folder: Path) -> bool:
    """Whether the bundle's own bench passes in Icarus."""
    sources = [name + FILES[role].ending for role in ("bench", "verilog")]
    run_program(["iverilog", "-g2005", "-o", "bench.vvp", *sources], folder)
    output = run_program(["vvp", "-n", "bench.vvp"], folder, check=False)
    (folder / "bench.vvp").unlink()
    if "FAIL: " not in output and "PASS: " not in output:  # vvp exits with 0 after a SIGTERM.
        raise ToolError(f"vvp stopped before the bundle's bench had a verdict\n{output}".strip())
    return "FAIL: " not in output
