"""The controller's equations, a step at a time, in the order of docs/models/controllers.md.

Worth is an integer with `FRACTION_BITS` bits below one unit of sensed reward, and every shift
rounds down. With n images, image n is "nothing recognised" and n + 1 "the episode ended".
"""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from neurochip.chip_spec.controller.base import CHANCE_BITS, Reason
from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS, ControllerSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.prng import xorshift

Entry = TypeVar("Entry")
ONE = 1 << FRACTION_BITS
GRAIN = ONE >> KEPT_FRACTION_BITS
"""An outcome keeps its gain as a multiple of this."""


class Outcome(NamedTuple):
    """What came of one action: the gain on the way, the steps it took, the images that followed."""

    gain: int
    steps: int
    later: list[int]


def read_round(entries: Sequence[Entry], length: int) -> list[Entry]:
    """A B C, read round to 4, is A B C A."""
    return list(islice(cycle(entries), length))


def mean(values: Sequence[int]) -> int:
    """A mean with no divider: read round to a power of two, and shift the sum."""
    bits = (len(values) - 1).bit_length()
    return sum(read_round(values, 1 << bits)) >> bits


def saturate(value: int, bits: int) -> int:
    return max(-(1 << bits - 1), min(value, (1 << bits - 1) - 1))


class ControllerReference:
    """A `Model` with the words and state of `ControllerModel`. Start reading at `step`."""

    def __init__(self, stage: Stage[ControllerSpec]) -> None:
        self.spec, self.random_start = stage.table, stage.random_start
        self.nothing, self.ended = len(stage.sources), len(stage.sources) + 1
        self.innate = [*self.spec.innate_weights(stage.sources), 0]
        laws = enumerate(self.spec.law_actions(stage.sources))
        self.law = {image: action for image, action in laws if action >= 0}
        self.classes = list(self.spec.actions.values())
        self.actions = range(len(self.classes))
        self.forget()
        self.reset()

    def forget(self) -> None:
        images, blank = range(self.nothing + 1), Outcome(0, 1, [0] * self.spec.images_at_once)
        self.outcomes = [[[blank] * self.spec.memory for _ in self.actions] for _ in images]
        self.tries = [[0 for _ in self.actions] for _ in images]
        self.weights = [self.spec.hope_weight for _ in images] + [0]  # An end is worth nothing.

    def reset(self) -> None:
        self.random, self.cursor = self.random_start, 0
        self.action = self.output = 0
        # The hold: the images under which the action began, its steps so far, and its gain.
        self.held_images, self.held_count = [0] * self.spec.images_at_once, 0
        self.held_steps = self.gain = 0

    def step(
        self, spikes: Sequence[int], reward: int, start: bool, end: bool, learn: bool
    ) -> dict[str, Any]:
        """Sense what the last action led to, remember it, decide, and look ahead."""
        spec = self.spec

        # Recognition. An image with a law stands alone. The images fill a fixed number of slots.
        recognised = [image for image, spike in enumerate(spikes) if spike]
        ruling = [image for image in recognised if image in self.law]
        present = ruling[:1] or recognised or [self.nothing]
        images = present[: spec.images_at_once]
        slots = read_round(images, spec.images_at_once)

        # State evaluation.
        sensed = saturate(reward + sum(self.innate[i] for i in recognised), spec.reward_bits)
        quality = sensed * ONE + (0 if end else mean([self.weights[i] for i in slots]))

        # The hold goes on, or ends in an outcome.
        if start:
            if self.held_steps > 1 and learn:  # Cut short: it kept its images as far as it went.
                self.remember(self.held_steps - 1, self.held_images)
            self.held_steps = 0
        elif self.held_steps:
            self.gain += self.discounted(sensed * ONE, self.held_steps - 1)
            self.gain = saturate(self.gain, spec.gain_bits + FRACTION_BITS)
            if end or self.held_steps == spec.hold or slots != self.held_images:
                if learn:
                    self.remember(self.held_steps, [self.ended] * len(slots) if end else slots)
                self.held_steps = 0

        # Decision.
        promises: list[list[int]] = []
        if end:
            reason = Reason.ENDED
        elif self.held_steps:
            reason = Reason.HELD
            self.held_steps += 1
        else:
            promises = self.weigh(images, quality, learn)
            reason = self.decide(images, promises, learn)
            self.held_images, self.held_count, self.held_steps = slots, len(images), 1
            self.gain = GRAIN // 2 if spec.hold > 1 else 0  # So `remember` rounds to the nearest.

        # Look-ahead: an endless round of all images.
        for _ in range(spec.look_ahead if learn else 0):
            self.appraise(self.cursor, learn)
            self.cursor = (self.cursor + 1) % (self.nothing + 1)

        self.random = xorshift(self.random)
        return {
            "output": self.output,
            "action": self.action,
            "reason": reason,
            "quality": quality,
            "weighed": len(promises),
            "crowded": len(present) > len(images),
            "images": slots,
        }

    def discounted(self, worth: int, steps: int) -> int:
        """worth * d^steps, where d = 1 - 1 / horizon, by shifts and adds."""
        for mask, sign, shift in self.spec.discount:
            if steps & mask:
                worth += sign * (worth >> shift)
        return worth

    def remember(self, steps: int, later: list[int]) -> None:
        """Note the outcome under each image that the action began with, in place of the oldest."""
        memory, outcome = self.spec.memory, Outcome(self.gain // GRAIN * GRAIN, steps, later)
        for image in self.held_images[: self.held_count]:
            tries = self.tries[image][self.action]
            self.outcomes[image][self.action][tries % memory] = outcome
            # Once the memory is full, the count goes round between memory and 2 * memory - 1.
            self.tries[image][self.action] = tries + 1 if tries + 1 < 2 * memory else memory

    def promise(self, image: int, action: int, learn: bool) -> int:
        """The mean of gain + d^k * w[j], over the outcomes and each one's later images j."""
        spec, outcomes = self.spec, self.outcomes[image][action][: self.tries[image][action]]
        lowest = -(1 << spec.weight_bits - 1)
        if self.law.get(image, action) != action:
            return lowest
        if learn and len(outcomes) < spec.reliable:
            return spec.hope_weight
        if not outcomes:
            return lowest

        worths = []
        for gain, steps, later in outcomes:
            for j in later:
                weight = self.discounted(self.weights[j], steps - 1)
                worths.append(gain + weight - weight // spec.horizon)  # The last step's d.
        if learn and len(outcomes) < spec.memory:
            halvings = (len(outcomes) - 1).bit_length() // 2  # About 1 / sqrt(outcomes).
            return mean(worths) + (spec.as_weight(spec.curiosity) >> halvings)
        return mean(worths)

    def appraise(self, image: int, learn: bool) -> list[int]:
        """Each action's promise under `image`. Learning makes the highest its weight."""
        promises = [self.promise(image, action, learn) for action in self.actions]
        if learn:
            self.weights[image] = max(promises)
        return promises

    def weigh(self, images: list[int], quality: int, learn: bool) -> list[list[int]]:
        """Appraise the heaviest image, and as many more as the state's quality leaves time for."""
        order = sorted(images, key=lambda i: -abs(self.innate[i] * ONE + self.weights[i]))
        if self.spec.decision_time:
            order = order[: 1 + sum(quality >= needed for needed in self.spec.quality_needed)]
        return [self.appraise(image, learn) for image in order]

    def decide(self, images: list[int], promises: list[list[int]], learn: bool) -> Reason:
        """Set the action and its output. The random word has a field for each of three draws."""
        rest, ties = divmod(self.random, 1 << 8)
        draw, chance = divmod(rest, 1 << CHANCE_BITS)
        if images[0] in self.law:
            reason, best = Reason.LAW, [self.law[images[0]]]
        elif learn and chance < self.spec.explore_chances:
            reason, best = Reason.RANDOM, list(self.actions)
        else:
            totals = [sum(row[action] for row in promises) for action in self.actions]
            reason, best = Reason.WEIGHED, [a for a in self.actions if totals[a] == max(totals)]
        self.action = min(best, key=lambda action: action ^ ties)
        outputs = self.classes[self.action]
        self.output = outputs[draw * len(outputs) >> CHANCE_BITS]
        return reason

    # The rest only turns arrays into lists and back.

    def process(self, words: Words) -> Words:
        fields = (np.asarray(words[name]).tolist() for name in _WORD)
        results = [self.step(*word) for word in zip(*fields, strict=True)]
        arrays = {name: np.array([r[name] for r in results], np.int64) for name in _RESULT}
        return arrays | {"images": arrays["images"].reshape(-1, self.spec.images_at_once)}

    def state(self) -> StageState:
        gains, steps, later = (
            np.array([[[o[field] for o in row] for row in rows] for rows in self.outcomes])
            for field in range(3)
        )
        state = {name: np.array(getattr(self, name), ndmin=1) for name in _AS_THEY_ARE}
        state |= {"gains": gains // ONE, "later": later, "gain": np.array([self.gain // ONE])}
        if self.spec.hold > 1:
            state |= {"gain_fractions": gains % ONE // GRAIN, "extra_steps": steps - 1}
            state["gain_fraction"] = np.array([self.gain % ONE])
        return state

    def restore(self, state: StageState) -> None:
        given = {name: np.asarray(array, np.int64) for name, array in state.items()}
        for name in _AS_THEY_ARE:
            is_list = isinstance(getattr(self, name), list)
            setattr(self, name, given[name].tolist() if is_list else given[name].item())
        self.gain = (given["gain"] * ONE + given.get("gain_fraction", 0)).item()
        gains = given["gains"] * ONE + given.get("gain_fractions", 0) * GRAIN
        steps = np.ones_like(gains) + given.get("extra_steps", 0)
        for image, action in np.ndindex(gains.shape[:2]):
            fields = (array[image, action].tolist() for array in (gains, steps, given["later"]))
            self.outcomes[image][action] = list(map(Outcome, *fields))


_WORD = "spikes", "reward", "start", "end", "learn"
_RESULT = "output", "action", "reason", "quality", "weighed", "crowded", "images"
_AS_THEY_ARE = (
    *("tries", "weights", "random", "cursor", "action", "output"),
    *("held_images", "held_count", "held_steps"),
)
