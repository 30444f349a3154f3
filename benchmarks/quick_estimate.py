"""How near the quick estimate comes to synthesis, on specs that it was not fitted on.

`python -m benchmarks.quick_estimate --fit` refits its coefficients, after a change to the RTL.
"""

import json
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import EXAMPLES, Figure, main
from benchmarks.quick_specs import KINDS, sample
from neurochip.chip_spec.chain import ChipPlan
from neurochip.flow import quick
from neurochip.flow.quick.tally import Tally
from neurochip.toolchain.cells import Resources
from neurochip.toolchain.devices import Family
from neurochip.toolchain.export import export_top
from neurochip.toolchain.synthesis import synthesise

Seeds = dict[str, dict[Family, Sequence[int]]]

FITTED: Seeds = {
    "parallel": {
        "ice40": [*range(24), *range(1000, 1024)],
        "ecp5": [*range(32, 56), *range(2000, 2024)],
    },
    "folded": {"ice40": range(8), "ecp5": range(8, 16)},
    "automaton": {
        "ice40": [*range(10), *range(1000, 1016)],
        "ecp5": [*range(32, 42), *range(2000, 2016)],
    },
    "controller": {"ice40": range(8), "ecp5": range(8, 16)},
}
CHECKED: Seeds = {
    "parallel": {"ice40": range(3000, 3020), "ecp5": range(4000, 4020)},
    "folded": {"ice40": range(1000, 1012), "ecp5": range(2000, 2012)},
    "automaton": {"ice40": range(3000, 3012), "ecp5": range(4000, 4012)},
    "controller": {"ice40": range(1000, 1010), "ecp5": range(2000, 2010)},
}
TOLERANCE = 0.15

# How far a design's count is expected to stray, and a part's: in all families, and in one alone.
_DESIGN_SPREAD, _PART_SPREAD, _FAMILY_SPREAD = 0.04, 0.2, 0.08
_EXACT = {"memory.lut_ram", "parallel.control", "parallel.regions"}

Case = tuple[Tally, Resources]


def cases(seeds: Seeds, kind: str) -> Iterator[Case]:
    for family, numbers in seeds[kind].items():
        for seed in numbers:
            spec = sample(kind, seed)
            yield quick.tally_of(ChipPlan(spec), family), synthesise(export_top(spec), family)


def fit(known: Sequence[Case]) -> quick.Coefficients:
    luts = _solve([(t.family, t.luts, r.luts, r.luts) for t, r in known])
    flops = _solve([(t.family, t.flip_flops, r.flip_flops, r.flip_flops) for t, r in known])
    cells = [(t, r.logic_cells - r.luts, r.logic_cells) for t, r in known if r.logic_cells]
    lone = _solve([(t.family, t.lone_cells, *counts) for t, *counts in cells]) if cells else {}
    return {
        family: {"luts": luts[family], "flip_flops": flops[family]}
        | ({"lone_cells": lone[family]} if family in lone else {})
        for family in luts
    }


def _solve(
    rows: Sequence[tuple[Family, Mapping[str, float], int, int]],
) -> dict[str, dict[str, float]]:
    """Ridge regression on relative errors. A row is a family, parts, a count and its scale.

    Each coefficient is 1, plus a share that the families have in common, plus its own.
    """
    families = sorted({family for family, *_ in rows})
    parts = sorted({part for _, amounts, *_ in rows for part in amounts})
    shares = np.array([[a.get(part, 0) / scale for part in parts] for _, a, _, scale in rows])
    missing = np.array([count / scale for *_, count, scale in rows]) - shares.sum(axis=1)
    own = [shares * np.array([[row[0] == family] for row in rows]) for family in families]
    spreads = np.repeat([_PART_SPREAD] + [_FAMILY_SPREAD] * len(families), len(parts))
    spreads[np.tile([part in _EXACT for part in parts], 1 + len(families))] = 1e-6
    design, pulls = np.hstack([shares, *own]), np.diag((_DESIGN_SPREAD / spreads) ** 2)
    weights = np.ones(len(rows))
    for _ in range(20):  # Cauchy's weights, so that one odd design cannot drag the rest.
        solution = np.linalg.solve(
            design.T * weights @ design + pulls, design.T * weights @ missing
        )
        weights = 1 / (1 + ((design @ solution - missing) / (2 * _DESIGN_SPREAD)) ** 2)
    shared, *each = solution.reshape(-1, len(parts))
    return {
        family: dict(zip(parts, np.maximum(1 + shared + mine, 0).round(3).tolist(), strict=True))
        for family, mine in zip(families, each, strict=True)
    }


def errors(guess: Resources, truth: Resources) -> tuple[float, float, int]:
    """In LUTs and flip-flops as shares, and in RAM blocks."""
    luts, flops = guess.luts / truth.luts - 1, guess.flip_flops / truth.flip_flops - 1
    return abs(luts), abs(flops), abs(guess.ram_blocks - truth.ram_blocks)


def _command_seconds(spec: Path) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [sys.executable, "-m", "neurochip", "estimate", str(spec), "--method", "quick"]
    before = spent()
    subprocess.run(command, check=True, capture_output=True)
    return spent() - before


def figures(data: Path | None) -> Iterator[Figure]:
    for kind in KINDS:
        pairs = [(quick.resources_of(tally), truth) for tally, truth in cases(CHECKED, kind)]
        found = [errors(*pair) for pair in pairs]
        near = [max(luts, flops) <= TOLERANCE and blocks <= 1 for luts, flops, blocks in found]
        name = f"quick estimate, {len(found)} {kind} designs"
        yield Figure(f"{name}: within tolerance", 100 * statistics.fmean(near), "%", at_least=90)
        luts, flops, blocks = zip(*found, strict=True)
        cells = [abs(g.logic_cells / t.logic_cells - 1) for g, t in pairs if t.logic_cells]
        for label, shares in ("LUT", luts), ("flip-flop", flops), ("logic cell", cells):
            yield Figure(f"{name}: median {label} error", 100 * statistics.median(shares), "%")
            yield Figure(f"{name}: worst {label} error", 100 * max(shares), "%")
        yield Figure(f"{name}: worst RAM error", max(blocks), "blocks")
    for name in "tone", "text", "taxi":
        seconds = _command_seconds(EXAMPLES / name / "chip.toml")
        yield Figure(f"quick estimate of {name}, whole command", seconds, "CPU s", at_most=1)


if __name__ == "__main__":
    if sys.argv[1:] == ["--fit"]:
        fitted = fit([case for kind in KINDS for case in cases(FITTED, kind)])
        quick.COEFFICIENTS.write_text(json.dumps(fitted, indent=1) + "\n")
    else:
        main(figures)
