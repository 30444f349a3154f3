"""What a spec costs on a device."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace

from neurochip.chip_spec.bus import QUEUE_CYCLES
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.flow import quick
from neurochip.golden_model.state_file import state_of
from neurochip.toolchain.cells import Breakdown, Resources
from neurochip.toolchain.devices import DEFAULT_DEVICE, Device, device_named
from neurochip.toolchain.timing import PathStep

METHODS = ("quick", "synth", "route")
_HOPELESS = {"luts": 150_000, "ram_blocks": 400}
_OTHER_ARCHITECTURE = {"parallel": "folded", "folded": "parallel"}
_CLEARLY_SMALLER = 0.8  # The quick estimate cannot tell closer designs apart.
_MOST_UNFOLDED = 256  # Neurons. One folded neuron is always smaller than more parallel ones.
_STAND_IN = "ecp5-85f"  # For a family that has no quick estimate.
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


@dataclass(frozen=True)
class Smaller:
    """The same chip in the other `architecture`, by the quick estimate on `device`."""

    architecture: str
    device: str
    luts: int
    instead_of_luts: int
    flip_flops: int
    ram_blocks: int
    clocks_per_tick: int


@dataclass(frozen=True, kw_only=True)
class Estimate(Resources):
    """Resources used, beside those `available`. `fmax_mhz` is known only after routing."""

    device: str
    method: str
    available: dict[str, int]
    fits: bool
    fmax_mhz: float | None
    clocks_per_tick: int
    overlapped_clocks_per_tick: int | None = None
    """Where words overlap: the clocks of one that need not wait for an earlier one's update."""
    fewest_clocks_per_tick: int | None = None
    """For a folded network with several lanes: the clocks of a tick with few spikes."""
    latency_cycles: int
    tools: dict[str, str]
    folded: "Estimate | None" = None
    """For a parallel network that does not fit: the same network, folded."""
    blocks: Breakdown = field(default_factory=dict)
    critical_path: list[PathStep] = field(default_factory=list)
    smaller: Smaller | None = None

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
    folded = None if found.fits else _cost_as("folded", spec, device, method)
    return replace(found, folded=folded, smaller=None if folded else _smaller(spec, found))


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

    def report(used: Resources, method: str, tools: dict[str, str], blocks: Breakdown) -> Estimate:
        return Estimate(
            **asdict(used),
            device=part.name,
            method=method,
            available=available,
            fits=all(getattr(used, key) <= limit for key, limit in available.items()),
            fmax_mhz=None,
            clocks_per_tick=plan.clocks_per_tick,
            overlapped_clocks_per_tick=plan.overlapped_cycles or None,
            fewest_clocks_per_tick=plan.fewest_clocks_per_tick,
            latency_cycles=plan.latency_cycles + QUEUE_CYCLES * (spec.bus is not None),
            tools=tools,
            blocks=blocks,
        )

    if part.family in quick.FAMILIES:
        tally = quick.tally_of(plan, part.family, with_state=state is not None)
        rough = report(quick.resources_of(tally), "quick", {}, quick.resources_by_block(tally))
        if method == "quick" or any(getattr(rough, key) > most for key, most in limits.items()):
            return rough

    # The quick method must not wait for Amaranth to load.
    from neurochip.toolchain.export import export_top
    from neurochip.toolchain.synthesis import resources_by_block, route, synthesise

    verilog = export_top(spec, state=state)
    used, blocks = synthesise(verilog, part.family), resources_by_block(verilog, part.family)
    found = report(used, method, versions, blocks)
    if not found.fits or method != "route":
        return found
    fmax_mhz, path = route(verilog, part, seed)
    return replace(found, fmax_mhz=fmax_mhz, critical_path=path)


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


def _smaller(spec: Spec, found: Estimate) -> Smaller | None:
    """Both sides are quick estimates: that needs no synthesis, and compares like with like."""
    device = found.device if device_named(found.device).family in quick.FAMILIES else _STAND_IN
    for architecture in _OTHER_ARCHITECTURE:
        if (other := _cost_as(architecture, spec, device, "quick")) and other.fits:
            own = found if found.method == "quick" else cost_on(spec, device, "quick")
            if other.luts < _CLEARLY_SMALLER * own.luts:
                rest = other.flip_flops, other.ram_blocks, other.clocks_per_tick
                return Smaller(architecture, device, other.luts, own.luts, *rest)
    return None


def _cost_as(architecture: str, spec: Spec, device: str, method: str) -> Estimate | None:
    """The cost with that architecture for every stage that has the other one."""
    try:
        tables = {
            stage.name: stage.table.replace(architecture=architecture)
            for stage in spec.stages
            if getattr(stage.table, "architecture", None) == _OTHER_ARCHITECTURE[architecture]
            and (architecture == "folded" or len(stage.table.neurons) <= _MOST_UNFOLDED)
        }
        if not tables:
            return None
        return cost_on(spec.replace(**tables), device, method.replace("route", "synth"))
    except InputError:  # Past that core's limits: there is nothing to offer.
        return None
