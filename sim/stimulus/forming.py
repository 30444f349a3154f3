"""Stimulus for a forming controller: it drives its plant, then meets situations of pure chance."""

import numpy as np

from neurochip.chip_spec.controller.forming.spec import FormingSpec
from neurochip.chip_spec.engine import StageState, State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones, Watch
from neurochip.sim.stimulus import Script
from neurochip.sim.stimulus.controller import SCENE_TICKS, plant_then_noise, scene
from neurochip.sim.stimulus.encoder import sensors


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    controller = spec.table(FormingSpec)

    def attempt(state: State, watch: Watch) -> tuple[State, Words]:
        # No co-simulation is long enough to reach a halving, so it starts just short of one.
        ahead = np.flatnonzero(~watch.reached["halving"][1])
        ages = [max(controller.halving_ages[halving] - SCENE_TICKS // 2, 0) for halving in ahead]
        start = {"controller": {"age": np.array(ages[:1])}} if ages else {}
        return start, noise(spec, SCENE_TICKS, rng)

    return plant_then_noise(spec, ticks, rng, noise, attempt if go_on else None)


def noise(spec: Spec, ticks: int, rng: np.random.Generator) -> Words:
    """A few situations that recur, so that images form and compete for places."""
    patterns = sensors.words(spec, int(rng.choice([1, 2, 3, 8, 32])), rng)["samples"]
    return scene(spec, "samples", patterns, ticks, rng)


def milestones(controller: FormingSpec, state: StageState) -> Milestones:
    ages = np.array(controller.halving_ages, np.int64)
    learned = np.array([state["established"].any(), state["promises"].any()])
    return {
        "learning": (["any image", "any promise"], learned),
        "halving": ([f"step {age:,}" for age in ages], state["age"] >= ages),
    }
