"""The images that have formed, by what they stand for and what they promise."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from neurochip.chip_spec.controller.forming.grids import Axis
from neurochip.chip_spec.controller.forming.spec import FormingSpec
from neurochip.chip_spec.encoder.sensors.spec import Sensor, SensorsSpec
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.controller.forming.reference import locate, scatter
from neurochip.kinds.controller.knowledge import range_text


@dataclass(frozen=True)
class Image:
    """A cell of `grid` that has recurred. `promises` is what it adds to each action's total."""

    meaning: str
    grid: int
    strength: int
    promises: dict[str, float]

    @property
    def favours(self) -> str:
        return max(self.promises, key=self.promises.__getitem__)

    def __str__(self) -> str:
        *_, second, first = sorted(self.promises.values())
        lead = f"{self.favours} promises {first - second:.3g} more than any other"
        return f"under {self.meaning}, action {lead}"


class Images:
    """What a forming controller in `state` knows. Promises are in the environment's reward."""

    def __init__(self, spec: Spec, state: State) -> None:
        stage, self._sensors = spec.stage(FormingSpec), spec.table(SensorsSpec).sensors
        self.controller, self._state = stage.table, state[stage.name]
        self.actions, self._regions = tuple(stage.table.actions), stage.table.regions(stage.feed)
        self._firsts = [region.first for region in self._regions]

    def __len__(self) -> int:
        return int(self._state["formed"][0])

    def __iter__(self) -> Iterator[Image]:
        """Every image, from those that favour one action most clearly."""
        rows = np.flatnonzero(self._state["established"])
        ranked = np.sort(self._state["promises"][rows], axis=1)
        return self._at(rows[np.argsort(ranked[:, -2] - ranked[:, -1], kind="stable")].tolist())

    def surest(self, count: int) -> list[Image]:
        return list(islice(self, count))

    def recognised(self, levels: list[int]) -> list[Image]:
        """The images that are present at these levels of the sensors."""
        state, cells = self._state, (locate(region, levels) for region in self._regions)
        rows = (row for row, key in cells if state["established"][row] and state["key"][row] == key)
        return list(self._at(rows))

    def by_grid(self) -> list[int]:
        """How many images each grid has."""
        counts = np.add.reduceat(self._state["established"].astype(int), self._firsts)
        return [int(count) for count in counts]

    def _at(self, rows: Iterable[int]) -> Iterator[Image]:
        for row in rows:
            grid = int(np.searchsorted(self._firsts, row, side="right")) - 1
            region, key = self._regions[grid], int(self._state["key"][row])
            low = ((row - region.first) ^ scatter(key)) % (1 << region.place_bits)
            cell = key << region.place_bits | low
            bands = (_band_text(self._sensors[axis.sensor], axis, cell) for axis in region.axes)
            promises = (self._state["promises"][row] / self.controller.reward_scale).tolist()
            yield Image(
                meaning=", ".join(filter(None, bands)) or "any state",
                grid=grid,
                strength=int(self._state["strength"][row]),
                promises=dict(zip(self.actions, promises, strict=True)),
            )


def _band_text(sensor: Sensor, axis: Axis, cell: int) -> str:
    """The measurements in the cell's band on this axis, or nothing if that is all of them."""
    band, last = cell >> axis.position & (1 << axis.bits) - 1, (1 << axis.bits) - 1
    first = (band << axis.shift) - axis.offset if band else 0
    beyond = (band + 1 << axis.shift) - axis.offset if band < last else sensor.levels
    first, beyond = min(first, sensor.levels - 1), min(beyond, sensor.levels)
    if not sensor.edges and beyond - first == 1:
        return f"{sensor.name} = {sensor.start_of(first):.0f}"
    low = sensor.start_of(first) if first else -math.inf
    high = sensor.start_of(beyond) if beyond < sensor.levels else math.inf
    return "" if (low, high) == (-math.inf, math.inf) else range_text(sensor.name, low, high)
