"""What a sweep found, as a table, JSON, CSV, a plot and a spec."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from neurochip.chip_spec import outputs
from neurochip.chip_spec.plural import count
from neurochip.chip_spec.spec import Spec
from neurochip.exploration.front import Point
from neurochip.exploration.grid import shown_value
from neurochip.flow.estimate import PROVENANCE
from neurochip.formats.columns import csv_cell

if TYPE_CHECKING:
    from neurochip.html.figures import Figure

FILES = {"json": "points.json", "csv": "points.csv", "plot": "front.png", "spec": "best.toml"}
_COSTS = "luts", "logic_cells", "flip_flops", "ram_blocks", "dsp_blocks", "clocks_per_tick"
_HEADINGS = {
    "logic_cells": "cells",
    "luts": "LUTs",
    "flip_flops": "flip-flops",
    "ram_blocks": "RAM",
    "fmax_mhz": "MHz",
    "clocks_per_tick": "clocks/tick",
}
_OTHERS_SHOWN = 30


@dataclass(frozen=True)
class Exploration:
    """`points` are in the order of the sweep, and `front` from the highest quality down."""

    measure: str
    device: str
    method: str
    points: list[Point]
    front: list[Point]
    best: Point | None
    best_spec: Spec | None
    resumed: int
    """How many points were wholly known from an earlier run."""
    files: dict[str, Path]
    chip: str = ""
    """The name of the chip that was varied."""

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        about = "measure", "device", "method", "resumed"
        rows = self._rows()
        return {name: getattr(self, name) for name in about} | {
            "points": list(rows.values()),
            "front": [rows[id(point)] for point in self.front],
            "best": rows.get(id(self.best)),
            "files": {kind: str(path) for kind, path in self.files.items()},
        }

    def _rows(self) -> dict[int, dict[str, Any]]:
        leading, unknown = set(map(id, self.front)), dict.fromkeys(_COSTS)
        return {
            id(point): asdict(point)
            | (unknown if point.error else {})
            | {"pareto": id(point) in leading}
            for point in self.points
        }

    def csv(self) -> str:
        """A row for each point."""
        rows = [row.pop("settings") | row.pop("details") | row for row in self._rows().values()]
        keys = list(max(rows, key=len))
        lines = [keys, *([row.get(key) for key in keys] for row in rows)]
        return "".join(",".join(map(_csv_value, line)) + "\n" for line in lines)

    def figure(self) -> "Figure":
        """Quality against area, RAM and speed."""
        from neurochip.exploration.plot import plot  # Matplotlib is slow to load.

        costed = f"{self.device}, {PROVENANCE[self.method]}"
        figure = plot(self.points, self.front, self.best, self.measure, costed)
        figure.chip = self.chip
        return figure

    def __str__(self) -> str:
        """The front, then the first of the other points."""
        leading = set(map(id, self.front))
        others = [point for point in self.points if id(point) not in leading]
        others.sort(key=lambda p: (p.error is not None, not p.fits, -(p.quality or 0)))
        # Failures come last, so each kind has its own allowance.
        failed = [point for point in others if point.error][:_OTHERS_SHOWN]
        shown = [*self.front, *[p for p in others if not p.error][:_OTHERS_SHOWN], *failed]
        costs = [key for key in _HEADINGS if any(getattr(p, key) is not None for p in shown)]
        headings = [*shown[0].settings, self.measure, *(_HEADINGS[key] for key in costs)]
        rows = [headings, *(_cells(point, costs) for point in shown)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        notes = ["", *(self._note(point, id(point) in leading) for point in shown)]
        lines = [f"{count(len(self.points), 'point')} on {self.device}, {PROVENANCE[self.method]}"]
        for row, note in zip(rows, notes, strict=True):
            lines.append("  ".join([*map(str.rjust, row, widths), note]).rstrip())
        if hidden := len(self.points) - len(shown):
            lines.append(f"and {hidden:,} more, none on the front")
        return "\n".join(lines)

    def _note(self, point: Point, leads: bool) -> str:
        if point.error:
            return "invalid: " + " ".join(point.error.split())
        if leads:
            return "front, BEST" if point is self.best else "front"
        estimated = "" if point.method == self.method else " (quick estimate)"
        return "" if point.fits else f"does not fit{estimated}"


def write_results(
    exploration: Exploration, folder: Path, best_table: dict[str, Any] | None, *, force: bool
) -> None:
    """With no best point, an earlier sweep's best.toml goes, as it would pass for this one's."""
    files = exploration.files
    contents: dict[Path, str | bytes] = {
        files["json"]: json.dumps(exploration.summary(), indent=1) + "\n",
        files["csv"]: exploration.csv(),
        files["plot"]: exploration.figure().drawn("png"),
    }
    if best_table is not None:
        contents[files["spec"]] = tomli_w.dumps(best_table)
    outputs.write_all(contents, exploration.chip, force=force)
    if best_table is None:
        outputs.remove(folder / FILES["spec"], exploration.chip)


def _cells(point: Point, costs: list[str]) -> list[str]:
    figures = [None if point.error else getattr(point, key) for key in costs]
    return [
        *map(shown_value, point.settings.values()),
        "" if point.quality is None else f"{point.quality:.4f}",
        *("" if figure is None else f"{figure:,}" for figure in figures),
    ]


def _csv_value(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else json.dumps(value)
    return csv_cell(" ".join(value.splitlines()) if type(value) is str else shown_value(value))
