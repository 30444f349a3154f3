"""The forming controller's equations in plain Python, as in docs/models/controllers.md."""

from typing import Any

import numpy as np

from neurochip.chip_spec.controller.base import CHANCE_BITS, Reason
from neurochip.chip_spec.controller.forming.grids import SPREAD, Region
from neurochip.chip_spec.controller.forming.spec import DRAW_BITS, MAX_STRENGTH, FormingSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.controller.forming.memory import RESULTS, Memory
from neurochip.golden_model.prng import xorshift


def scatter(key: int) -> int:
    spread = 0
    for shift in SPREAD:
        spread ^= key << shift if shift >= 0 else key >> -shift
    return spread


def locate(region: Region, levels: list[int]) -> tuple[int, int]:
    """The one row that the present cell of a grid may have, and the key that tells it from the
    other cells that may have it."""
    cell = 0
    for axis in region.axes:
        band = (levels[axis.sensor] + axis.offset) >> axis.shift
        cell |= min(max(band, 0), (1 << axis.bits) - 1) << axis.position
    key = cell >> region.place_bits
    return region.first + (cell ^ scatter(key)) % (1 << region.place_bits), key


def saturated(value: int, bits: int) -> int:
    return min(max(value, -(1 << (bits - 1))), (1 << (bits - 1)) - 1)


class FormingReference(Memory):
    """A `Model`. In: `levels`, `reward`, `start`, `end` and `learn`. Out: `RESULTS`."""

    def __init__(self, stage: Stage[FormingSpec]) -> None:
        super().__init__(stage)
        self.count = self.counters[0]

    def process(self, words: Words) -> Words:
        names = "levels", "reward", "start", "end", "learn"
        rows = zip(*(np.asarray(words[name]).tolist() for name in names), strict=True)
        results = np.array([self.step(*row) for row in rows], np.int64).reshape(-1, len(RESULTS))
        return dict(zip(RESULTS, results.T, strict=True))

    def step(self, levels: list[int], reward: int, start: bool, end: bool, learn: bool) -> Any:
        images = self.recognise(levels)
        totals = self.totals(images)
        action, reason = self.decide(totals, end, learn)
        if learn:
            for region in self.regions:
                self.notice(*locate(region, levels))
            self.remember(levels, action, reward, start, end)
            self.replay()
        self.count["linked"] = learn and not end
        output = self.controller.outputs[action]
        return output, action, reason, max(totals), len(images), self.count["formed"]

    def recognise(self, levels: list[int]) -> list[int]:
        """The rows of the formed images that are present."""
        found, images = (locate(region, levels) for region in self.regions), self.images
        return [row for row, key in found if images.established[row] and images.key[row] == key]

    def totals(self, rows: list[int]) -> list[int]:
        sums = self.images.promises[rows].sum(axis=0, dtype=np.int64)
        return [self.controller.hope_promise + int(total) for total in sums]

    def draw(self) -> int:
        self.count["random"] = word = xorshift(int(self.count["random"]))
        return word

    def halvings(self) -> int:
        return sum(int(self.count["age"]) >= age for age in self.controller.halving_ages)

    def decide(self, totals: list[int], end: bool, learn: bool) -> tuple[int, Reason]:
        word, chances = self.draw(), self.controller.explore_chances >> self.halvings()
        if end:
            return 0, Reason.ENDED
        if learn and (word >> 8) % (1 << CHANCE_BITS) < chances:
            return (word >> (32 - DRAW_BITS)) * len(totals) >> DRAW_BITS, Reason.RANDOM
        return min(range(len(totals)), key=lambda a: (-totals[a], a ^ word)), Reason.WEIGHED

    def notice(self, row: int, key: int) -> None:
        """A cell that recurs gains its place. One that holds it is worn down by its rivals."""
        images, was = self.images, int(self.images.established[row])
        if images.key[row] == key:
            images.strength[row] = min(images.strength[row] + 1, MAX_STRENGTH)
        elif was and images.strength[row] > 1:
            images.strength[row] -= 1
        else:
            images.key[row], images.strength[row] = key, 1
            images.established[row] = images.promises[row] = 0
        if images.strength[row] >= self.controller.form_at:
            images.established[row] = 1
        self.count["formed"] += int(images.established[row]) - was

    def remember(self, levels: list[int], action: int, reward: int, start: bool, end: bool) -> None:
        count, follows = self.count, self.count["linked"] and not start
        count["newest"] = row = (count["newest"] + 1) % self.controller.experience
        count["age"] = min(count["age"] + 1, self.controller.greatest_age)
        for array, value in zip(self.past, (levels, action, reward, follows, end), strict=True):
            array[row] = value

    def replay(self) -> None:
        """Walk back from the newest step, and then from some at random."""
        controller, past = self.controller, self.past
        first = newest = int(self.count["newest"])
        for _ in range(controller.replays):
            target = None
            for back in range(controller.replay_steps):
                row = (first - back) % controller.experience
                worth = self.visit(row, None if row == newest else target)
                later = 0 if past.end[row] else worth - worth // controller.horizon
                target = int(past.reward[row]) + later if past.follows[row] else None
            reach = 1 << int(self.count["age"]).bit_length()
            first = newest - (int(self.count["random"]) >> 16) % reach

    def visit(self, row: int, target: int | None) -> int:
        """Move the promises of a past step towards `target`, and return what its state is worth."""
        controller, action, word = self.controller, self.past.action[row], self.draw()
        rows = self.recognise(self.past.levels[row].tolist())
        totals = self.totals(rows)
        best, own = max(totals), totals[action]
        if target is None:
            return best
        error = target - own - (best - own) // 2
        divisor = 1 << (controller.change_shift + self.halvings())
        half = (error + word % divisor) // divisor
        for image in rows:
            promises = self.images.promises[image]
            for other, promise in enumerate(promises.tolist()):
                change = 2 * half if other == action else half * controller.share
                promises[other] = saturated(promise + change, controller.promise_bits)
        return saturated(target - (target - best) // controller.trace, controller.total_bits)
