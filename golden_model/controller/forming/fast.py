"""The forming controller's compiled kernel. `reference.py` is the same in plain Python.

It keeps the rows and keys of every remembered step, which the hardware works out at each visit.
"""

from typing import Any

import numpy as np

from neurochip.chip_spec.controller.base import CHANCE_BITS, Reason
from neurochip.chip_spec.controller.forming.grids import SPREAD
from neurochip.chip_spec.controller.forming.spec import DRAW_BITS, MAX_STRENGTH
from neurochip.golden_model.controller.forming.memory import Array, Images, Past
from neurochip.golden_model.jit import compiled
from neurochip.golden_model.prng import xorshift

SETTINGS = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("form_at", "share", "settle", "halvings", "replays", "replay_steps", "promise_bits"),
            *("total_bits", "hope_promise", "explore_chances", "change_shift", "greatest_age"),
            *("horizon_bits", "trace_bits"),
        )
    ]
)


@compiled()
def locate(levels: Array, regions: Array, axes: Array, cells: Array) -> None:
    """Fill `cells` with the row and the key of each grid's present cell."""
    for grid in range(len(regions)):
        cell = 0
        for index in range(regions[grid, 2]):
            axis = axes[grid, index]
            band = (np.int64(levels[axis[0]]) + axis[1]) >> axis[2]
            cell |= min(max(band, 0), (1 << axis[3]) - 1) << axis[4]
        key = cell >> regions[grid, 1]
        for shift in SPREAD:
            cell ^= key << shift if shift >= 0 else key >> -shift
        cells[grid, 0] = regions[grid, 0] + (cell & ((1 << regions[grid, 1]) - 1))
        cells[grid, 1] = key


@compiled()
def locate_all(levels: Array, regions: Array, axes: Array, cells: Array) -> None:
    for step in range(len(levels)):
        locate(levels[step], regions, axes, cells[step])


@compiled()
def run(
    levels: Array,
    reward: Array,
    start: Array,
    end: Array,
    learn: Array,
    tables: Any,
    arrays: Any,
    results: Array,
) -> None:
    all_settings, regions, axes, outputs, counters, past_cells = tables
    settings, count = all_settings[0], counters[0]
    images = Images(arrays[0], arrays[1], arrays[2], arrays[3])
    past = Past(arrays[4], arrays[5], arrays[6], arrays[7], arrays[8])
    cells, rows = np.empty((len(regions), 2), np.int32), np.empty(len(regions), np.int64)
    totals = np.empty(len(outputs), np.int64)
    for at in range(len(learn)):
        locate(levels[at], regions, axes, cells)
        recognised = _total(settings.hope_promise, images, cells, rows, totals)
        action, reason = _decide(settings, count, totals, end[at], learn[at])
        quality = totals.max()
        if learn[at]:
            count.formed += _notice(settings.form_at, images, cells)
            count.newest = row = (count.newest + 1) & (len(past.end) - 1)
            count.age = min(count.age + 1, settings.greatest_age)
            for sensor in range(levels.shape[1]):
                past.levels[row, sensor] = levels[at, sensor]
            for grid in range(len(cells)):
                past_cells[row, grid, 0], past_cells[row, grid, 1] = cells[grid, 0], cells[grid, 1]
            past.action[row], past.reward[row], past.end[row] = action, reward[at], end[at]
            past.follows[row] = count.linked != 0 and not start[at]
            _replay(settings, count, images, past, past_cells, rows, totals)
        count.linked = learn[at] and not end[at]
        for field, value in enumerate(
            (outputs[action], action, reason, quality, recognised, count.formed)
        ):
            results[field, at] = value


@compiled(inline="always")
def _total(hope: int, images: Images, cells: Array, rows: Array, totals: Array) -> int:
    """List the formed images in `rows`, total their promises, and return how many they are."""
    found = 0
    for grid in range(len(cells)):
        rows[found] = row = cells[grid, 0]
        found += (images.established[row] != 0) & (images.key[row] == cells[grid, 1])
    for action in range(len(totals)):
        total = hope
        for index in range(found):
            total += images.promises[rows[index], action]
        totals[action] = total
    return found


@compiled()
def _halvings(settings: Any, age: int) -> int:
    halvings = 0
    while halvings < settings.halvings and age >= settings.settle << halvings:
        halvings += 1
    return halvings


@compiled()
def _decide(settings: Any, count: Any, totals: Array, end: bool, learn: bool) -> tuple[int, int]:
    count.random = word = xorshift(count.random)
    if end:
        return 0, Reason.ENDED.value
    chances = settings.explore_chances >> _halvings(settings, count.age)
    if learn and (word >> 8) & ((1 << CHANCE_BITS) - 1) < chances:
        return (word >> (32 - DRAW_BITS)) * len(totals) >> DRAW_BITS, Reason.RANDOM.value
    leader = 0
    for action in range(1, len(totals)):
        tied = totals[action] == totals[leader]
        if totals[action] > totals[leader] or (tied and action ^ word < leader ^ word):
            leader = action
    return leader, Reason.WEIGHED.value


@compiled()
def _notice(form_at: int, images: Images, cells: Array) -> int:
    """Returns how many more images are formed than before."""
    gained = 0
    for grid in range(len(cells)):
        row, key = cells[grid, 0], cells[grid, 1]
        was = np.int64(images.established[row])
        if images.key[row] == key:
            images.strength[row] = min(images.strength[row] + 1, MAX_STRENGTH)
        elif was and images.strength[row] > 1:
            images.strength[row] -= 1
        else:
            images.key[row], images.strength[row], images.established[row] = key, 1, 0
            images.promises[row] = 0
        if images.strength[row] >= form_at:
            images.established[row] = 1
        gained += images.established[row] - was
    return gained


@compiled(inline="always")
def _saturated(value: int, bits: int) -> int:
    return min(max(value, -(1 << (bits - 1))), (1 << (bits - 1)) - 1)


@compiled()
def _replay(
    settings: Any, count: Any, images: Images, past: Past, cells: Array, rows: Array, totals: Array
) -> None:
    shift, reach = settings.change_shift + _halvings(settings, count.age), 0
    while reach < count.age:
        reach = 2 * reach + 1
    first, promises, bits = count.newest, images.promises, settings.promise_bits
    for _ in range(settings.replays):
        led, target = False, 0
        for back in range(settings.replay_steps):
            row = (first - back) & (len(past.end) - 1)
            count.random = xorshift(count.random)
            found = _total(settings.hope_promise, images, cells[row], rows, totals)
            best, own = totals[0], totals[past.action[row]]
            for total in totals:
                best = max(best, total)
            worth = best
            if led and row != count.newest:
                error = target - own - ((best - own) >> 1)
                half = (error + (count.random & ((1 << shift) - 1))) >> shift
                for action in range(len(totals)):
                    change = 2 * half if action == past.action[row] else half * settings.share
                    for index in range(found if change else 0):
                        image = rows[index]
                        promises[image, action] = _saturated(promises[image, action] + change, bits)
                worth = target - ((target - best) >> settings.trace_bits)
                worth = _saturated(worth, settings.total_bits)
            later = 0 if past.end[row] else worth - (worth >> settings.horizon_bits)
            led, target = past.follows[row] != 0, past.reward[row] + later
        first = count.newest - (count.random >> 16 & reach)
