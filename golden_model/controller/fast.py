"""The controller's kernel: reference.py, compiled and on arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.controller.base import CHANCE_BITS, Reason
from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS
from neurochip.golden_model.jit import compiled
from neurochip.golden_model.prng import xorshift

Array = NDArray[Any]
_DROPPED_BITS = FRACTION_BITS - KEPT_FRACTION_BITS
# Nothing here allocates, so numba need not count references. It would, atomically, for every array
# of a tuple at every call, and that takes longer than the arithmetic.
_kernel = compiled(_nrt=False, forceinline=True)


def _record(*names: str) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in names])


SETTINGS = _record(
    "reliable", "hold", "horizon_bits", "look_ahead", "hope", "curiosity", "explore_chances",
    "largest_sensed", "largest_gain", "lowest_weight",
)  # fmt: skip
RUNNING = _record(
    "random", "cursor", "held_steps", "gain", "gain_fraction", "action", "output", "held_count"
)
WORD = _record("reward", "start", "end", "learn")
RESULT = _record("output", "action", "reason", "quality", "weighed", "crowded")


class Learned(NamedTuple):
    """The last `memory` outcomes of each (image, action), and what each image is worth."""

    tries: Array  # [image, action]: counts to 2 * memory - 1, then goes on from `memory`.
    gains: Array  # [image, action, outcome]: the whole part.
    gain_fractions: Array  # [image, action, outcome]
    extra_steps: Array  # [image, action, outcome]: the steps that it took, less one.
    later: Array  # [image, action, outcome, slot]
    weights: Array  # [image]: the learned weight.


class Innate(NamedTuple):
    """What the spec fixes."""

    weights: Array  # [image]
    law: Array  # [image]: an action, or -1.
    quality_needed: Array  # [images weighed so far - 1]
    outputs: Array  # [action, member]
    class_sizes: Array  # [action]
    discount: Array  # [factor]: mask, sign and shift.


class Scratch(NamedTuple):
    """Room to work in. The first two still tell of the last decision."""

    order: Array  # [turn]: the images weighed.
    promises: Array  # [turn, action]: one turn more than there are slots, for looking ahead.
    row: Array  # [outcome]


@_kernel
def run(
    spikes: Array,
    words: Array,
    settings_row: Array,
    innate_arrays: Any,
    learned_arrays: Any,
    running_row: Array,
    held: Array,
    results: Array,
    images: Array,
    scratch_arrays: Any,
) -> None:
    """Take a step for each word."""
    settings, running = settings_row[0], running_row[0]
    innate, learned = Innate(*innate_arrays), Learned(*learned_arrays)
    scratch = Scratch(*scratch_arrays)
    for step in range(len(words)):
        word, result, seen = words[step], results[step], images[step]
        count, innate_sum, result.crowded = _recognise(spikes[step], innate, seen)
        sensed = _saturate(word.reward + innate_sum, settings.largest_sensed)
        result.quality = sensed << FRACTION_BITS
        if not word.end:
            result.quality += _mean_weight(seen, learned.weights)

        if word.start:
            # Remember a hold that was cut short, or one that outlasts episodes stays untried.
            if running.held_steps > 1 and word.learn:
                running.held_steps -= 1
                _remember(held[: running.held_count], running, held, 0, learned)
            running.held_steps = 0
        if running.held_steps:
            _gather(sensed, settings, innate.discount, running)
            if word.end or running.held_steps == settings.hold or _differ(seen, held):
                if word.learn:
                    _remember(held[: running.held_count], running, seen, word.end, learned)
                running.held_steps = 0

        result.weighed = 0
        if word.end:
            result.reason = Reason.ENDED
        elif running.held_steps:
            result.reason = Reason.HELD
            running.held_steps += 1
        else:
            _weigh(seen[:count], result, word.learn, settings, innate, learned, scratch)
            _decide(seen[0], result, word.learn, settings, innate, running, scratch.promises)
            for slot in range(len(seen)):
                held[slot] = seen[slot]
            running.held_count, running.held_steps, running.gain = count, 1, 0
            # Half of the last bit that an outcome keeps, so that the gain is rounded.
            running.gain_fraction = 1 << _DROPPED_BITS - 1 if settings.hold > 1 else 0
        result.action, result.output = running.action, running.output

        if word.learn:
            for _ in range(settings.look_ahead):
                appraise(running.cursor, -1, True, settings, innate, learned, scratch)
                running.cursor = running.cursor + 1 if running.cursor < spikes.shape[1] else 0
        running.random = xorshift(running.random)


@_kernel
def _recognise(spikes: Array, innate: Innate, seen: Array) -> tuple[int, int, bool]:
    """Fill `seen`. Return how many images differ, the innate sum, and whether any was left out."""
    count, innate_sum, ruling = 0, 0, -1
    seen[0] = len(spikes)
    for image in range(len(spikes)):
        if spikes[image]:
            innate_sum += innate.weights[image]
            if ruling < 0 and innate.law[image] >= 0:
                ruling = image
            if count < len(seen):
                seen[count] = image
            count += 1
    if ruling >= 0:
        # Alone, or the others would keep hoping for actions that the law never lets them try.
        seen[0], count = ruling, 1
    kept = min(max(count, 1), len(seen))
    for slot in range(kept, len(seen)):
        seen[slot] = seen[slot - kept]
    return kept, innate_sum, count > kept


@_kernel
def _gather(sensed: int, settings: Any, discount: Array, running: Any) -> None:
    """Add a step's reward to the gain of the hold, as seen from the hold's first step."""
    worth = sensed << FRACTION_BITS
    for factor in range(len(discount)):
        mask, sign, shift = _factor(discount, factor)
        worth = _scaled(worth, running.held_steps - 1 & mask, sign, shift)
    gain = (running.gain << FRACTION_BITS) + running.gain_fraction + worth
    gain = _saturate(gain, settings.largest_gain)
    running.gain, running.gain_fraction = divmod(gain, 1 << FRACTION_BITS)


@_kernel
def _factor(discount: Array, factor: int) -> tuple[int, int, int]:
    return discount[factor, 0], discount[factor, 1], discount[factor, 2]


@_kernel
def _scaled(worth: int, applies: int, sign: int, shift: int) -> int:
    part = worth >> shift if applies else 0
    return worth + part if sign > 0 else worth - part


@_kernel
def _remember(before: Array, running: Any, seen: Array, ended: int, learned: Learned) -> None:
    """Note the outcome under each image that the action began with, in place of the oldest."""
    memory, action = learned.gains.shape[2], running.action
    for image in before:
        tries = learned.tries[image, action]
        outcome = image, action, tries % memory
        learned.gains[outcome] = running.gain
        learned.gain_fractions[outcome] = running.gain_fraction >> _DROPPED_BITS
        learned.extra_steps[outcome] = running.held_steps - 1
        for slot in range(len(seen)):
            later = len(learned.tries) if ended else seen[slot]
            learned.later[image, action, tries % memory, slot] = later
        learned.tries[image, action] = tries + 1 if tries + 1 < 2 * memory else memory


@_kernel
def appraise(
    image: int, turn: int, learn: int, settings: Any, innate: Innate, learned: Learned, scratch: Any
) -> None:
    """Find what each action promises under `image`. Learning makes the best its weight."""
    law, (memory, slots) = innate.law, learned.later.shape[2:]
    best, promises = settings.lowest_weight, scratch.promises[turn]
    for action in range(len(promises)):
        known = min(learned.tries[image, action], memory)
        if law[image] >= 0 and action != law[image]:
            promise = settings.lowest_weight
        elif learn and known < settings.reliable:
            promise = settings.hope
        elif known == 0:
            promise = settings.lowest_weight
        else:
            level = _ceil_log2(known)
            total = _total(image, action, known, settings, innate, learned, scratch.row)
            promise = total >> (level + _ceil_log2(slots))
            if learn and known < memory:
                promise += settings.curiosity >> (level >> 1)  # About 1 / sqrt(known).
        promises[action] = promise
        best = max(best, promise)
    if learn:
        learned.weights[image] = best


@_kernel
def _total(
    image: int, action: int, known: int, settings: Any, innate: Innate, learned: Learned, row: Array
) -> int:
    """The sum of gain + d^k * w[j], over the outcomes, read round, and their later images."""
    gains, fractions = learned.gains[image, action], learned.gain_fractions[image, action]
    steps, later = learned.extra_steps[image, action], learned.later[image, action]
    twice, total = (1 << _ceil_log2(known)) - known, 0
    # Outcomes are the innermost loop: they do not wait for each other, as the factors do.
    for slot in range(later.shape[1]):
        for outcome in range(known):
            row[outcome] = learned.weights[later[outcome, slot]]
        for factor in range(len(innate.discount)):
            mask, sign, shift = _factor(innate.discount, factor)
            for outcome in range(known):
                row[outcome] = _scaled(row[outcome], steps[outcome] & mask, sign, shift)
        for outcome in range(known):
            gain = (gains[outcome] << FRACTION_BITS) + (fractions[outcome] << _DROPPED_BITS)
            worth = gain + row[outcome] - (row[outcome] >> settings.horizon_bits)
            total += worth << (outcome < twice)
    return total


@_kernel
def _weigh(
    seen: Array,
    result: Any,
    learn: int,
    settings: Any,
    innate: Innate,
    learned: Learned,
    scratch: Scratch,
) -> None:
    """Appraise images in falling order of absolute weight: the better the state, the more."""
    needed, weighed_slots = innate.quality_needed, 0
    for turn in range(len(seen)):
        if 0 < turn <= len(needed) and result.quality < needed[turn - 1]:
            break
        heaviest, most = 0, -1
        for slot, image in enumerate(seen):
            weight = abs((innate.weights[image] << FRACTION_BITS) + learned.weights[image])
            if weight > most and not weighed_slots >> slot & 1:
                heaviest, most = slot, weight
        weighed_slots |= 1 << heaviest
        scratch.order[turn] = seen[heaviest]
        appraise(seen[heaviest], turn, learn, settings, innate, learned, scratch)
        result.weighed += 1


@_kernel
def _decide(
    first: int,
    result: Any,
    learn: int,
    settings: Any,
    innate: Innate,
    running: Any,
    promises: Array,
) -> None:
    """Of the random word, 8 bits break ties, 12 decide on exploring and 12 pick an output."""
    ties, chance = running.random & 0xFF, running.random >> 8 & ((1 << CHANCE_BITS) - 1)
    exploring = learn and chance < settings.explore_chances
    if innate.law[first] >= 0:
        result.reason, running.action = Reason.LAW, innate.law[first]
    else:
        result.reason = Reason.RANDOM if exploring else Reason.WEIGHED
        best = (0, 0)
        for action in range(promises.shape[1]):
            total = 0 if exploring else promises[: result.weighed, action].sum()
            if action == 0 or (total, -(action ^ ties)) > best:
                running.action, best = action, (total, -(action ^ ties))
    # The hardware compares the draw with constants instead.
    member = (running.random >> 20) * innate.class_sizes[running.action] >> CHANCE_BITS
    running.output = innate.outputs[running.action, member]


@_kernel
def _mean_weight(seen: Array, weights: Array) -> int:
    total = 0
    for image in seen:
        total += weights[image]
    return total >> _ceil_log2(len(seen))


@_kernel
def _differ(seen: Array, held: Array) -> bool:
    differ = False
    for slot in range(len(seen)):
        differ |= seen[slot] != held[slot]
    return differ


@_kernel
def _saturate(value: int, largest: int) -> int:
    return max(-largest - 1, min(value, largest))


@_kernel
def _ceil_log2(value: int) -> int:
    bits = 0
    while 1 << bits < value:
        bits += 1
    return bits
