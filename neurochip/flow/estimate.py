"""What a spec costs on a device."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.flow import quick
from neurochip.toolchain.cells import Resources
from neurochip.toolchain.devices import DEFAULT_DEVICE, Device, device_named

if TYPE_CHECKING:  # The quick method must not wait for numpy or Amaranth to load.
    from neurochip.chip_spec.engine import State

METHODS = ("quick", "synth", "route")
_HOPELESS_LUTS, _HOPELESS_RAM_BLOCKS = 150_000, 400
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
    state: "State | PathLike | None" = None,
    seed: int = 1,
) -> Estimate:
    """Count from the spec ("quick"), synthesise ("synth"), or also place and route if it fits."""
    part = device_named(device)
    versions = tools_for(part, method)
    if state is not None:
        from neurochip.golden_model.state_file import state_of

        state = state_of(state, spec)
    if method != "quick" and _is_hopeless(spec, part):
        return estimate(spec, device, "quick", state=state)

    if method == "quick":
        tally = quick.tally_of(spec, part.family, with_state=state is not None)
        used = asdict(quick.resources_of(tally))
        clocks, latency = tally.clocks_per_tick, tally.latency_cycles
    else:
        from neurochip.rtl.top import Top
        from neurochip.toolchain.export import export_top
        from neurochip.toolchain.synthesis import route, synthesise

        top, verilog = Top(ChipPlan(spec)), export_top(spec, state=state)
        used = asdict(synthesise(verilog, part.family))
        clocks, latency = top.plan.clocks_per_tick, top.latency_cycles
    available = available_on(part)
    fits = all(used[key] <= limit for key, limit in available.items())
    result = Estimate(
        **used,
        device=part.name,
        method=method,
        available=available,
        fits=fits,
        fmax_mhz=route(verilog, part, seed) if fits and method == "route" else None,
        clocks_per_tick=clocks,
        latency_cycles=latency,
        tools=versions,
    )
    return result if fits else replace(result, folded=_as_folded(spec, part, method))


def _is_hopeless(spec: Spec, device: Device) -> bool:
    """So far past every device that Yosys would run for minutes, or out of memory, to say so."""
    if device.family not in quick.FAMILIES:
        return False
    rough = quick.resources_of(quick.tally_of(spec, device.family))
    return rough.luts > _HOPELESS_LUTS or rough.ram_blocks > _HOPELESS_RAM_BLOCKS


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


def _as_folded(spec: Spec, device: Device, method: str) -> Estimate | None:
    if spec.network is None or spec.network.architecture == "folded":
        return None
    network = spec.network.replace(architecture="folded")
    try:
        return estimate(
            spec.replace(network=network), device.name, method.replace("route", "synth")
        )
    except InputError:  # Past the folded core's limits: there is nothing to offer.
        return None
