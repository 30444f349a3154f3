"""What a spec costs on a device."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from neurochip.chip_spec.bus import QUEUE_CYCLES
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.flow import quick
from neurochip.golden_model.state_file import state_of
from neurochip.toolchain.cells import Resources
from neurochip.toolchain.devices import DEFAULT_DEVICE, Device, device_named

METHODS = ("quick", "synth", "route")
_HOPELESS = {"luts": 150_000, "ram_blocks": 400}
PROVENANCE = {
    "quick": "estimated without synthesis",
    "synth": "after synthesis, not routed",
    "route": "placed and routed",
}
LABELS = {
    "logic_cells": "logic cells",
    "luts": "LUTs",
    "flip_flops": "flip-flops",
    "carry_cells": "carry cells",
    "lut_rams": "LUT RAMs",
    "ram_blocks": "RAM blocks",
    "dsp_blocks": "DSP blocks",
}


@dataclass(frozen=True, kw_only=True)
class Estimate(Resources):
    """Resources used, beside those `available`. `fmax_mhz` is known only after routing."""

    device: str
    method: str
    available: dict[str, int]
    fits: bool
    fmax_mhz: float | None
    clocks_per_tick: int
    latency_cycles: int
    tools: dict[str, str]
    folded: "Estimate | None" = None
    """For a parallel network that does not fit: the same network, folded."""

    @property
    def provenance(self) -> str:
        """How the figures were found. A design that does not fit is never routed."""
        unrouted = self.method == "route" and self.fmax_mhz is None
        return PROVENANCE["synth" if unrouted else self.method]

    def rows(self) -> list[tuple[str, int, int]]:
        """Label, used and available for each resource."""
        return [(LABELS[key], getattr(self, key), limit) for key, limit in self.available.items()]


def estimate(
    spec: Spec,
    device: str = DEFAULT_DEVICE,
    method: str = "synth",
    *,
    state: State | PathLike | None = None,
    seed: int = 1,
) -> Estimate:
    """Count from the spec ("quick"), synthesise ("synth"), or also place and route if it fits."""
    found = cost_on(spec, device, method, state_of(state, spec), seed)
    return found if found.fits else replace(found, folded=_as_folded(spec, device, method))


def cost_on(
    spec: Spec,
    device: str,
    method: str,
    state: State | None = None,
    seed: int = 1,
    limits: Mapping[str, int] = _HOPELESS,
) -> Estimate:
    """A design past `limits` gets the quick estimate, whatever the method: Yosys could take
    minutes and all the memory to say the same.
    """
    part, plan = device_named(device), ChipPlan(spec)
    versions, available = tools_for(part, method), available_on(part)

    def report(used: Resources, method: str, tools: dict[str, str]) -> Estimate:
        return Estimate(
            **asdict(used),
            device=part.name,
            method=method,
            available=available,
            fits=all(getattr(used, key) <= limit for key, limit in available.items()),
            fmax_mhz=None,
            clocks_per_tick=plan.clocks_per_tick,
            latency_cycles=plan.latency_cycles + QUEUE_CYCLES * (spec.bus is not None),
            tools=tools,
        )

    if part.family in quick.FAMILIES:
        tally = quick.tally_of(plan, part.family, with_state=state is not None)
        rough = report(quick.resources_of(tally), "quick", {})
        if method == "quick" or any(getattr(rough, key) > most for key, most in limits.items()):
            return rough

    # The quick method must not wait for Amaranth to load.
    from neurochip.toolchain.export import export_top
    from neurochip.toolchain.synthesis import route, synthesise

    verilog = export_top(spec, state=state)
    found = report(synthesise(verilog, part.family), method, versions)
    routed = found.fits and method == "route"
    return replace(found, fmax_mhz=route(verilog, part, seed)) if routed else found


def tools_for(device: Device, method: str) -> dict[str, str]:
    """The version of each tool that a method needs on a device."""
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "quick":
        if device.family not in quick.FAMILIES:
            raise InputError(f"{device.name} has no quick estimate; use the method synth")
        return {}
    from neurochip.toolchain.tools import tool_version

    tools = ["yosys"]
    if method == "route":
        if not device.nextpnr:
            raise InputError(f"{device.name} has synthesis counts only; use the method synth")
        tools.append(f"nextpnr-{device.family}")
    return {tool: tool_version(tool) for tool in tools}


def available_on(device: Device) -> dict[str, int]:
    """How much a device has of each resource that a design must fit in."""
    cells = {"logic_cells": device.luts} if device.family == "ice40" else {}
    limits = {key: getattr(device, key, None) for key in LABELS}
    return cells | {key: limit for key, limit in limits.items() if limit is not None}


def _as_folded(spec: Spec, device: str, method: str) -> Estimate | None:
    """The cost with every stage folded that has that choice."""
    tables = {
        stage.name: stage.table.replace(architecture="folded")
        for stage in spec.stages
        if getattr(stage.table, "architecture", None) == "parallel"
    }
    if not tables:
        return None
    try:
        return cost_on(spec.replace(**tables), device, method.replace("route", "synth"))
    except InputError:  # Past the folded core's limits: there is nothing to offer.
        return None
