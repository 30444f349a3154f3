"""Recall error against load, by formula and measured. Run alone, it redraws the plot in docs/."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import neurochip
from benchmarks.harness import Figure, main
from neurochip.kinds.automaton.capacity import measured_error, predicted_error

PLOT = Path(__file__).parents[2] / "docs" / "img" / "automaton-capacity.png"
MEMORIES: dict[str, tuple[dict[str, Any], list[int]]] = {
    "32 symbols, 7 delays": ({"delays": 7}, [200, 300, 400, 500, 700, 1000]),
    "32 symbols, 16 delays": ({"delays": 16}, [500, 600, 700, 900, 1100, 1400]),
    "32 symbols, 6 hashed taps of 256 rows": (
        {"taps": [{"span": 8, "rows": 256}] * 6},
        [1200, 1800, 2500, 3500, 5000, 7000],
    ),
}


def _spec(table: dict[str, Any]) -> neurochip.Spec:
    return neurochip.parse({"name": "memory", "automaton": {"alphabet": 32} | table})


def figures(data: Path | None) -> Iterator[Figure]:
    for name, (table, loads) in MEMORIES.items():
        spec = _spec(table)
        assert spec.automaton is not None
        gap = max(abs(measured_error(spec, n) - predicted_error(spec.automaton, n)) for n in loads)
        yield Figure(f"capacity, {name}: widest gap to the formula", 100 * gap, "points")


def plot() -> None:
    from matplotlib.figure import Figure as Canvas

    axes = Canvas(figsize=(7, 4), layout="constrained").subplots()
    for name, (table, loads) in MEMORIES.items():
        spec = _spec(table)
        assert spec.automaton is not None
        fine = np.geomspace(0.9 * loads[0], 1.1 * loads[-1], 60).astype(int).tolist()
        [line] = axes.loglog(fine, [predicted_error(spec.automaton, n) for n in fine], label=name)
        axes.loglog(loads, [measured_error(spec, n) for n in loads], "o", color=line.get_color())
    axes.set(xlabel="random symbols stored", ylabel="share of recall steps that are wrong")
    axes.set_title("Capacity of 1-bit memories: formula (lines) and golden model (dots)")
    ticks = [200, 500, 1000, 2000, 5000]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.tick_params(which="minor", labelbottom=False)
    axes.grid(which="both", alpha=0.25)
    axes.legend(loc="lower right", fontsize="small")
    axes.figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    main(figures)
    plot()
