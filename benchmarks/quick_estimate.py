"""How near the quick estimate comes to synthesis, on specs that it was not fitted on.

`python -m benchmarks.quick_estimate --fit` refits its coefficients, after a change to the RTL.
"""

import json
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import EXAMPLES, Figure, main
from benchmarks.quick_specs import SORTS, sample
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.spec import Spec
from neurochip.flow import quick
from neurochip.flow.quick.tally import Tally
from neurochip.toolchain.cells import Resources
from neurochip.toolchain.devices import Family
from neurochip.toolchain.export import export_top
from neurochip.toolchain.synthesis import synthesise

# The sorts that vary most and synthesise fastest get more seeds.
FITTED = dict.fromkeys(SORTS, 24) | {"parallel": 60, "loops": 120, "sensors": 80, "printed": 36}
_SLOWEST = "folded", "layer", "controller", "forming", "classifier"
CHECKED = dict.fromkeys(SORTS, 20) | dict.fromkeys(_SLOWEST, 12) | {"loops": 60}
FIRST_CHECKED = 30_000
TOLERANCE = 0.15

# How far a design's count is expected to stray, and a part's: in all families, and in one alone.
_DESIGN_SPREAD, _PART_SPREAD, _FAMILY_SPREAD = 0.04, 0.15, 0.08
_LEAST_SCALE = 40  # A tiny design strays by a LUT or two, whatever share of it that is.
_EXACT = {"memory.lut_ram"}

Case = tuple[Tally, Resources]


def case(spec: Spec, family: Family) -> Case:
    return quick.tally_of(ChipPlan(spec), family), synthesise(export_top(spec), family)


def drawn(sort: str, seeds: range) -> list[Case]:
    """Even seeds go to an iCE40, and odd ones to an ECP5."""
    return [case(sample(sort, seed), quick.FAMILIES[seed % 2]) for seed in seeds]


def designed() -> Iterator[Case]:
    """The examples and the specs that `design` wrote, on the two families in turn."""
    files = [*EXAMPLES.glob("*/chip.toml"), *Path(__file__).parent.glob("*/specs/*.toml")]
    for index, file in enumerate(sorted(files, key=lambda file: file.parts[-3:])):
        try:
            yield case(neurochip.load(file), quick.FAMILIES[index % 2])
        except neurochip.InputError:  # It asks for LUT RAM.
            yield case(neurochip.load(file), "ecp5")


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
    scales = np.array([max(scale, _LEAST_SCALE) for *_, scale in rows])
    shares = np.array([[a.get(part, 0) for part in parts] for _, a, *_ in rows]) / scales[:, None]
    missing = np.array([count for *_, count, _ in rows]) / scales - shares.sum(axis=1)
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


def _accuracy(name: str, cases: Iterable[Case]) -> Iterator[Figure]:
    pairs = [(quick.resources_of(tally), truth) for tally, truth in cases]
    found = [errors(*pair) for pair in pairs]
    near = [max(luts, flops) <= TOLERANCE and blocks <= 1 for luts, flops, blocks in found]
    name = f"quick estimate, {name}, {len(found)} designs"
    yield Figure(f"{name}: within tolerance", 100 * statistics.fmean(near), "%", at_least=90)
    luts, flops, blocks = zip(*found, strict=True)
    cells = [abs(g.logic_cells / t.logic_cells - 1) for g, t in pairs if t.logic_cells]
    for label, shares in ("LUT", luts), ("flip-flop", flops), ("logic cell", cells):
        yield Figure(f"{name}: median {label} error", 100 * statistics.median(shares), "%")
        yield Figure(f"{name}: worst {label} error", 100 * max(shares), "%")
    yield Figure(f"{name}: worst RAM error", max(blocks), "blocks")


def figures(data: Path | None) -> Iterator[Figure]:
    for sort, count in CHECKED.items():
        yield from _accuracy(sort, drawn(sort, range(FIRST_CHECKED, FIRST_CHECKED + count)))
    yield from _accuracy("designed", designed())
    for name in "tone", "text", "taxi":
        seconds = _command_seconds(EXAMPLES / name / "chip.toml")
        yield Figure(f"quick estimate of {name}, whole command", seconds, "CPU s", at_most=1)


if __name__ == "__main__":
    if sys.argv[1:] == ["--fit"]:
        fitted = fit([each for sort, count in FITTED.items() for each in drawn(sort, range(count))])
        quick.COEFFICIENTS.write_text(json.dumps(fitted, indent=1) + "\n")
    else:
        main(figures)
