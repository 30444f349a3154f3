"""The controller on random Rabin–Scott automata, and Pilot before and after its fault.

Each figure covers the 20,000 steps that follow the moment named. The automata have 20 states, 4
inputs, 3 transitions for each state and input, and qualities drawn from 0 to 1. Value iteration
gives the random policy's and the optimum's mean quality exactly. Pilot's figures include a new
start within 15 degrees every 5,000 steps.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

import neurochip
from benchmarks.controller.tasks import SEEDS
from benchmarks.harness import Figure, example, main
from neurochip.kinds.controller.run import Run
from neurochip.sim.environments import make_environment

STATES, INPUTS, BRANCHES = 20, 4, 3
PHASE_STEPS = 20_000


def random_automaton(seed: int) -> tuple[neurochip.Spec, NDArray[Any], NDArray[Any]]:
    """A spec, its chances[state, input, next], and each state's quality, drawn from 0 to 1."""
    rng = np.random.default_rng(seed)
    names, quality = [f"s{n}" for n in range(STATES)], rng.random(STATES)
    chances = np.zeros((STATES, INPUTS, STATES))
    for row in chances.reshape(-1, STATES):
        row[rng.choice(STATES, BRANCHES, replace=False)] = rng.dirichlet(np.ones(BRANCHES))
    states = {
        name: {
            "reward": float(quality[n]),
            "transitions": [
                {"input": f"x{x}", "to": names[to], "probability": float(chances[n, x, to])}
                for x, to in np.argwhere(chances[n])
            ],
        }
        for n, name in enumerate(names)
    }
    inputs = [f"x{x}" for x in range(INPUTS)]
    neurons = [{"name": f"in_{name}", "synapses": [{"from": name}]} for name in names]
    table = {
        "name": "random_automaton",
        "network": {"inputs": names, "defaults": {"train_at": 0}, "neurons": neurons},
        "controller": {"actions": inputs, "images_at_once": 1, "memory": 256, "curiosity": 0.5},
        "environment": {"rabin_scott": {"inputs": inputs, "initial": "s0", "states": states}},
    }
    return neurochip.parse(table), chances, quality


def mean_quality(chances: NDArray[Any], quality: NDArray[Any], *, best: bool) -> float:
    """The exact long-run mean from state 0, of the best or the random policy: value iteration."""
    value, step = np.zeros(len(quality)), 0.0
    for _ in range(5000):
        returns = chances @ (quality + value)
        # Half steps, so that a periodic chain converges too.
        change = (returns.max(axis=1) if best else returns.mean(axis=1)) - value
        value, step = value + change / 2, change[0]
    return float(step)


def reward_by_phase(spec: neurochip.Spec, seed: int, phases: int) -> NDArray[Any]:
    """The mean reward a step in each `PHASE_STEPS` of one run from no knowledge."""
    totals = [0.0]

    def note(run: Run) -> None:
        if run.steps % PHASE_STEPS == 0:
            totals.append(sum(total for _, total in run.episodes) + run.open_return)

    neurochip.open(spec).control(phases * PHASE_STEPS, seed=seed, progress=note)
    return np.diff(totals) / PHASE_STEPS


def pd_law(spec: neurochip.Spec, seed: int) -> tuple[float, int]:
    """A fixed PD law: its time within tolerance before the fault, and steps to the loss after."""
    pilot, within = make_environment(spec), 0.0
    (angle, rate), _ = pilot.reset(seed=seed)
    for step in range(3 * PHASE_STEPS):
        error = angle + 2 * rate
        (angle, rate), reward, lost, over, _ = pilot.step(
            1 - int(np.sign(error)) * (abs(error) > 0.5)
        )
        within += float(reward) * (step < 2 * PHASE_STEPS)
        if lost:
            break
        if over:
            (angle, rate), _ = pilot.reset()
    return within / (2 * PHASE_STEPS), step + 1 - 2 * PHASE_STEPS


def figures(data: Path | None) -> Iterator[Figure]:
    shares = []
    for seed in SEEDS:
        spec, chances, quality = random_automaton(seed)
        low, high = (mean_quality(chances, quality, best=best) for best in (False, True))
        shares.append(100 * (reward_by_phase(spec, seed, 2)[1] - low) / (high - low))
    yield Figure("Rabin–Scott: from random to optimal, median", median(shares), "%", at_least=95)
    yield Figure("Rabin–Scott: from random to optimal, worst", min(shares), "%")

    pilot = example("pilot")  # Its thrusters are swapped after two phases.
    within = 100 * np.array([reward_by_phase(pilot, seed, 4) for seed in SEEDS])
    for name, phase in ("after 20,000 steps", 1), ("20,000 steps after the swap", 3):
        subject = f"pilot: within ±2° {name}"
        yield Figure(f"{subject}, median", median(within[:, phase]), "%", at_least=95)
        yield Figure(f"{subject}, worst seed", within[:, phase].min(), "%")
    held, lost = zip(*(pd_law(pilot, seed) for seed in SEEDS), strict=True)
    yield Figure("PD law: within ±2° before the swap, median", 100 * median(held), "%")
    yield Figure("PD law: lost after the swap, slowest seed", max(lost), "steps", at_most=19_999)


if __name__ == "__main__":
    main(figures)
