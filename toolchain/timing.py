"""The slowest path of a routed design."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

OUTSIDE = "(outside)"
_SUFFIX = re.compile(r"(_[A-Z]{2}|\$).*")  # What synthesis adds to the name of a wire.


@dataclass(frozen=True)
class PathStep:
    """The part of a path that lies in one block, and the first `net` that it drives there."""

    block: str
    net: str
    logic_ns: float
    routing_ns: float


def critical_path(report: dict[str, Any], owners: Mapping[str, str]) -> list[PathStep]:
    """From nextpnr's report, and the block of each cell of the netlist that it was given."""
    slowest = min(report["fmax"], key=lambda clock: report["fmax"][clock]["achieved"])
    paths = (
        path["path"]
        for path in report["critical_paths"]
        if all(path[end].endswith(f" {slowest}") for end in ("from", "to"))
    )
    hops: list[dict[str, Any]] = max(paths, key=_delay, default=[])
    placed, block = [], OUTSIDE
    for hop in hops:
        cell = hop["from" if hop["type"] == "routing" else "to"]["cell"]
        block = block if cell.startswith("$nextpnr") else _owner(cell, owners)
        placed.append((block, hop))
    steps = []
    for block, group in groupby(placed, lambda each: each[0]):
        inside = [hop for _, hop in group]
        routed = [hop for hop in inside if hop["type"] == "routing"]
        name = routed[0]["net"] if routed else inside[0]["to"]["cell"]
        logic, routing = _delay(inside) - _delay(routed), _delay(routed)
        net = _SUFFIX.sub("", name.partition(".")[2])
        steps.append(PathStep(block, net, round(logic, 2), round(routing, 2)))
    return steps


def _owner(cell: str, owners: Mapping[str, str]) -> str:
    """nextpnr adds to a cell's name when it packs or splits it."""
    while cell and cell not in owners:
        cell = cell[: max(cell.rfind("_"), cell.rfind("$"), 0)]
    return owners.get(cell, OUTSIDE)


def _delay(hops: Any) -> float:
    return float(sum(hop["delay"] for hop in hops))


def describe_path(steps: list[PathStep]) -> list[str]:
    width = max([11, *(len(step.block) for step in steps)]) + 2
    lines = [f"  {'Critical path':{width + 2}}{'logic':>9}{'routing':>11}  near"]
    lines += [
        f"    {step.block:{width}}{step.logic_ns:6.2f} ns{step.routing_ns:8.2f} ns  {step.net}"
        for step in steps
    ]
    return lines
