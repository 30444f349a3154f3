"""Stimulus for a controller: the hardware drives its plant, then meets a plant of pure chance."""

from collections import Counter
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.controller.base import AnyControllerSpec, Reason
from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS, ControllerSpec
from neurochip.chip_spec.engine import StageState, State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones, Watch
from neurochip.sim.environments import has_plant, make_environment
from neurochip.sim.environments.loop import Step, closed_loop
from neurochip.sim.environments.senses import Pulses, senses_of
from neurochip.sim.stimulus import Control, Preset, Script, network
from neurochip.sim.stimulus.encoder.alone import raw_words
from neurochip.sim.stimulus.encore import Attempt, encore

_FEWEST_TICKS, _MOST_TICKS, _CLOCKS = 240, 2000, 250_000
_NOISE_TICKS = 1500  # The plant alone leaves much of the arithmetic untried.
SCENE_TICKS = 32
_RECORDS_A_PRESET = 256  # On average, as a simulator takes long to overwrite them.
_MOST_SCENES = 4096  # Each costs a comparison of the state, so a long run has longer ones.
_Part = Generator[Words, Any, None]


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    def attempt(state: State, watch: Watch) -> tuple[State, Words]:
        start = network.near_training(spec, state, watch.reached["training"][1])
        return start, noise(spec, SCENE_TICKS, rng)

    return plant_then_noise(spec, ticks, rng, noise, attempt if go_on else None, near_ties)


def plant_then_noise(
    spec: Spec,
    ticks: int | None,
    rng: np.random.Generator,
    noise: Callable[[Spec, int, np.random.Generator], Words],
    attempt: Attempt | None,
    preset: Callable[[Spec, StageState, np.random.Generator], StageState] | None = None,
) -> Script:
    """Closed loop first, where the spec has a plant; then noise and controls; then an encore."""
    ticks = _default_ticks(spec) if ticks is None else ticks
    covered: Counter[str] = Counter()
    driven = has_plant(spec) and not (spec.encoder and spec.network)
    noisy = max(min(ticks * 3 // 4, _NOISE_TICKS), ticks // 4) if driven else ticks
    yield from _drive(spec, ticks - noisy, rng, covered)
    ends = [noisy * share // 8 for share in (0, 3, 5, 7, 8)]
    controls = Control.RESET, Control.FORGET, Control.RESET, None
    length = max(SCENE_TICKS, noisy // _MOST_SCENES)
    rivals: Words = {}
    for start, end, control in zip(ends, ends[1:], controls, strict=False):
        state: State = {}
        for first in range(start, end, length):
            words = noise(spec, min(length, end - first), rng)
            if 2 * first >= start + end:  # Without rewards, promises sink together and nearly tie.
                if preset and state and rng.random() < 0.8:
                    yield Preset({"controller": preset(spec, state["controller"], rng)})
                    words |= _drawn_from(rivals, len(words["learn"]), rng)
                words["reward"][:] = 0
            _count(results := (yield words), covered)
            rivals = _with_several_images(words, results) or rivals
            # A wrong weight is soon overwritten, so the state is compared after every scene.
            state = yield Control.RESET if rng.random() < 0.2 else Control.STATE
        if control:
            yield control
    if attempt:
        yield from encore(spec, ticks, attempt, lambda _, results: _count(results, covered))
    return dict(covered)


def _with_several_images(words: Words, results: Words) -> Words:
    """The senses of those words, if there were any. Only they put the sums of promises to use."""
    images = results.get("images", np.zeros((0, 1)))
    several = np.flatnonzero((images != images[:, :1]).any(axis=1))
    senses = words.keys() - {"reward", "start", "end", "learn"} if len(several) else ()
    return {name: np.asarray(words[name])[several] for name in senses}


def _drawn_from(words: Words, count: int, rng: np.random.Generator) -> Words:
    places = rng.integers(1 << 30, size=count)
    return {name: field[places % len(field)] for name, field in words.items()}


def near_ties(spec: Spec, state: StageState, rng: np.random.Generator) -> StageState:
    """Weights, and often full records, that differ only below some bit, so that bit decides."""
    controller = spec.table(ControllerSpec)
    spread = 1 << int(rng.integers(2, controller.weight_bits))

    def close(bits: int, shape: tuple[int, ...]) -> NDArray[np.int64]:
        limit = 1 << bits - 1
        middle = rng.integers(-limit // 2, limit)
        return (middle + rng.integers(-spread, spread, shape)).clip(-limit, limit - 1)

    weights, shape = state["weights"].copy(), state["gains"].shape
    weights[: shape[0]] = close(controller.weight_bits, shape[:1])
    if rng.random() * state["gains"].size > _RECORDS_A_PRESET:
        return {"weights": weights}
    gains, fractions = np.divmod(
        close(controller.reward_bits + FRACTION_BITS, shape), 1 << FRACTION_BITS
    )
    records = {
        "tries": rng.integers(controller.memory, 2 * controller.memory, shape[:2]),
        "later": rng.integers(shape[0], size=state["later"].shape),
        "gains": gains,
        "gain_fractions": fractions >> FRACTION_BITS - KEPT_FRACTION_BITS,
        "extra_steps": np.full(shape, rng.integers(controller.hold)),
    }
    return {"weights": weights} | {name: records[name] for name in records if name in state}


def milestones(controller: ControllerSpec, state: StageState) -> Milestones:
    remembered = np.array([state["tries"].any()])
    return {"learning": (["any outcome"], remembered)}


def _default_ticks(spec: Spec) -> int:
    return min(max(_CLOCKS // ChipPlan(spec).clocks_per_tick, _FEWEST_TICKS), _MOST_TICKS)


def plant_only(spec: Spec, steps: int | None, rng: np.random.Generator) -> Script:
    """That many steps of the plant in closed loop. The end of an episode takes a word more."""
    covered: Counter[str] = Counter()
    yield from _drive(spec, steps or _default_ticks(spec), rng, covered, "closed-loop steps")
    return dict(covered)


def _drive(
    spec: Spec, count: int, rng: np.random.Generator, covered: Counter[str], unit: str = "words"
) -> _Part:
    def on_step(step: Step) -> None:
        covered["closed-loop steps"] += 1
        covered["episodes"] += step.last

    if not count:
        return
    environment = make_environment(spec)
    loop = closed_loop(environment, senses_of(spec), int(rng.integers(2**32)), True, on_step)
    word = next(loop)
    while covered[unit] < count:
        result = yield word
        _count(result, covered)
        word = loop.send(result)
    environment.close()


def noise(spec: Spec, ticks: int, rng: np.random.Generator) -> Words:
    """A few sensor patterns that recur, so that records fill, with rewards of every size."""
    if spec.encoder:
        return raw_words(spec, ticks, rng) | scene(spec, "pulses", np.arange(8), ticks, rng)
    patterns = Pulses(spec).random_pulses(int(rng.choice([1, 2, 3, 8, 32])), rng)
    wild = rng.random(len(patterns)) < rng.choice([0.2, 0.9])
    patterns[wild] = rng.random(patterns[wild].shape) < rng.choice([0, 0.1, 0.5, 1])
    return scene(spec, "pulses", patterns, ticks, rng)


def scene(
    spec: Spec, field: str, patterns: NDArray[Any], ticks: int, rng: np.random.Generator
) -> Words:
    """Words whose `field` shows the `patterns` in any order."""
    controller = spec.table(AnyControllerSpec)
    lengths = np.where(
        rng.random(ticks) < 0.05, controller.longest_hold + 2, rng.integers(1, 3, ticks)
    )
    shown = np.repeat(rng.integers(len(patterns), size=ticks), np.minimum(lengths, ticks))[:ticks]
    largest = 1 << (controller.reward_bits - 1)
    rewards = rng.integers(-largest, largest, ticks) >> rng.choice([0, 0, 2, 5], ticks)
    if rng.random() < 0.5:  # A steady reward for each pattern drives the weights far apart.
        rewards = rng.choice([-largest, largest - 1, *rewards[:2]], len(patterns))[shown]
    return {
        field: patterns[shown],
        "reward": rewards * (rng.random(ticks) < rng.choice([0.1, 0.9, 1])),
        "start": rng.random(ticks) < 0.05,
        "end": rng.random(ticks) < 0.08,
        "learn": rng.random(ticks) > rng.choice([0.05, 0.3]),
    }


def _count(results: Words, covered: Counter[str]) -> None:
    reasons = np.bincount(results["reason"], minlength=len(Reason)).tolist()
    weighs = "weighed" in results  # A forming controller neither holds nor has a law.
    possible = Reason if weighs else (Reason.WEIGHED, Reason.RANDOM, Reason.ENDED)
    covered.update({f"results {reason.name.lower()}": reasons[reason] for reason in possible})
    covered["words"] += len(results["reason"])
    images = results["weighed" if weighs else "recognised"]
    covered["decisions on several images"] += int(np.sum(images > 1))
