"""From what a probe saw to sensors, and from sensors to grids. No rule here knows any task."""

import math
from typing import Any

import numpy as np

from neurochip.chip_spec.controller.forming.grids import MAX_CELL_BITS
from neurochip.chip_spec.encoder.sensors.spec import MAX_SAMPLE_BITS, Sensor
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.words import levels
from neurochip.kinds.controller.forming.probe import Bounds, Floats, Probe

LEVELS = 128
_MOST_BARE_STATES = 1024
_OUTLIERS, _ROOM = 0.005, 0.5
"""The share of readings left out at each end, and the part of their span that is added there."""
_BY_QUANTILE, _NEAR_ZERO, _ZERO_ZONE = 0.3, 0.25, 0.03
"""The shares of the edges that follow the readings, and that crowd within this part of the range
around zero, where set points usually lie. The others are evenly spaced."""
_AXES, _CELL_BITS, _MOST_BAND_BITS = range(2, 6), range(5, 13), 5


def sensors_for(probe: Probe) -> list[Sensor]:
    # A lone whole number with no space to describe it is most likely the number of a state.
    most = _MOST_BARE_STATES if probe.bounds is None and len(probe.names) == 1 else LEVELS
    bounds = probe.bounds or [Bounds()] * len(probe.names)
    return [_sensor(*each, most) for each in zip(probe.names, probe.seen.T, bounds, strict=True)]


def _sensor(name: str, seen: Floats, bounds: Bounds, most_whole: int) -> Sensor:
    low, high = min(bounds.low, seen.min()), max(bounds.high, seen.max())
    if bounds.label:
        if high - low >= 1 << MAX_SAMPLE_BITS:
            limit = f"a sensor tells up to {1 << MAX_SAMPLE_BITS:,} apart; give its parts instead"
            raise InputError(f"the observation's {name} has {high - low + 1:,.0f} values; {limit}")
        return Sensor(name=name, range=(float(low), float(max(high, low + 1))))
    if not (seen % 1).any() and (np.ptp(seen) or (low, high) == (0, 1)):
        first, last = low, high
        if high - low >= most_whole:
            room = math.ceil(_ROOM * np.ptp(seen))
            first = max(low, seen.min() - room, 0 if seen.min() >= 0 else -math.inf)
            last = min(high, seen.max() + room)
        if last - first < most_whole:
            return Sensor(name=name, range=(float(math.ceil(first)), float(math.floor(last))))
    return _with_edges(name, seen, low, high)


def _with_edges(name: str, seen: Floats, least: float, most: float) -> Sensor:
    low, high = np.quantile(seen, [_OUTLIERS, 1 - _OUTLIERS])
    if low == high:
        low, high = seen.min(), seen.max()
    room = _ROOM * (high - low)
    if high - low <= 1e-9 * abs(high):  # It never moved, so only its bounds say anything.
        room = most - least if 0 < most - least < 1e9 else max(abs(high), 1)
    elif least == -most and min(-low, high) > max(-low, high) / 4:
        high = max(-low, high)
        low, seen = -high, np.r_[seen, -seen]
    if least < most:
        low, high = max(low - room, least), min(high + room, most)
    else:
        low, high = low - room, high + room

    points = np.linspace(low, high, 8 * LEVELS + 1)
    zoom = np.arcsinh(points / (_ZERO_ZONE * (high - low))) if low <= 0 <= high else points
    ranks = np.searchsorted(np.sort(seen), points)
    shares = _BY_QUANTILE * _rising(ranks) + _NEAR_ZERO * _rising(zoom)
    shares += (1 - _BY_QUANTILE - _NEAR_ZERO) * _rising(points)
    marks = np.interp(np.linspace(0, 1, LEVELS + 1), _rising(shares), points)
    digits = 4 - math.floor(math.log10(high - low))
    first, *edges, last = sorted({round(mark, digits) + 0.0 for mark in marks.tolist()})
    return Sensor(name=name, range=(first, last), edges=tuple(edges))


def _rising(values: Any) -> Floats:
    """Stretched to run from 0 to 1."""
    return np.asarray((values - values[0]) / (values[-1] - values[0] or 1), np.float64)


def whole_state(sensors: list[Sensor]) -> dict[str, Any] | None:
    """The grid that tells every state apart, if all measurements are whole and it is in reach."""
    bits = {sensor.name: levels(sensor.levels) for sensor in sensors}
    if any(sensor.edges for sensor in sensors) or sum(bits.values()) > MAX_CELL_BITS:
        return None
    return {"bands": {name: 1 << count for name, count in bits.items()}}


def mixed_grids(sensors: list[Sensor], count: int, seed: int) -> list[dict[str, Any]]:
    """From coarse grids, whose images form at once and generalise, to fine ones."""
    rng, uses, grids = np.random.default_rng(seed), np.zeros(len(sensors)), []
    most = np.array([levels(sensor.levels) for sensor in sensors])
    for number in range(count):
        # The sensors take turns. One that has only two levels says little, so it waits longer.
        chosen = np.argsort(uses + 3 * rng.random(len(uses)))[: rng.choice(_AXES)]
        uses[chosen] += np.where(most[chosen] > 1, 1, 4)
        bits, wanted = (
            dict.fromkeys(chosen.tolist(), 1),
            _CELL_BITS[len(_CELL_BITS) * number // count],
        )
        for sensor in chosen.tolist() * _MOST_BAND_BITS:
            if sum(bits.values()) < wanted and bits[sensor] < min(most[sensor], _MOST_BAND_BITS):
                bits[sensor] += 1
        # Neighbouring whole numbers may have nothing in common, so half the grids keep them apart.
        for sensor in bits if number % 2 else ():
            if not sensors[sensor].edges and sum(bits.values()) + most[sensor] <= MAX_CELL_BITS:
                bits[sensor] = int(most[sensor])
        bands, offsets = {}, {}
        for sensor in sorted(bits):
            name, width = sensors[sensor].name, 1 << int(most[sensor]) - bits[sensor]
            bands[name] = 1 << bits[sensor]
            if offset := int(rng.integers(width)) - width // 2:
                offsets[name] = offset
        grids.append({"bands": bands} | ({"offsets": offsets} if offsets else {}))
    if whole := whole_state(sensors):
        grids[-(count // 4) :] = [whole] * (count // 4)
    return grids


def placed(grids: list[dict[str, Any]], places: int) -> list[dict[str, Any]]:
    """The grids with at most that many places in all. The largest give way first."""
    rows = [math.prod(grid["bands"].values()) for grid in grids]
    while sum(rows) > places:
        rows[rows.index(max(rows))] //= 2
    return [grid | {"places": count} for grid, count in zip(grids, rows, strict=True)]
