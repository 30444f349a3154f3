"""Controllers from `design controller`, unedited: their returns, and what their Verilog does.

Each seed has its own probe, design and run. The probe's steps are taken out of the run.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import neurochip
from benchmarks.controller.sarsa import Sarsa
from benchmarks.controller.tasks import SEEDS
from benchmarks.harness import EXAMPLES, Figure, main
from neurochip.chip_spec.chain import ChipPlan
from neurochip.kinds.controller.forming.design import design_controller
from neurochip.kinds.controller.forming.probe import PROBE_STEPS
from neurochip.kinds.controller.run import Run
from neurochip.sim.environments import make_environment
from neurochip.sim.stimulus.controller import plant_only

HARDWARE_STEPS = 10_000


@dataclass(frozen=True)
class Task:
    """Over the last quarter of `steps`, the mean return is to reach `level`."""

    name: str
    steps: int
    level: float | None = None


TASKS = (
    Task("CartPole-v1", 30_000, 475),
    Task("MountainCar-v0", 60_000, -115),
    Task("Acrobot-v1", 40_000, -105),
    Task("Pendulum-v1", 40_000, -190),
    Task("LunarLander-v3", 200_000, 150),
    Task("Taxi-v4", 30_000, 7),
)
OTHERS = (
    Task("MountainCarContinuous-v0", 30_000),
    Task("FrozenLake-v1", 30_000),
    Task("FrozenLake8x8-v1", 60_000),
    Task("CliffWalking-v1", 15_000),
    Task("CliffWalkingSlippery-v1", 30_000),
    Task("Blackjack-v1", 50_000),
)
_UNIT = (-1, 1)
SARSA = {
    "CartPole-v1": Sarsa(
        ((-2.4, 2.4), (-3, 3), (-0.21, 0.21), (-3, 3)), 16, 8, 0.8, 0.5, 1, 0.1, 0
    ),
    "MountainCar-v0": Sarsa(((-1.2, 0.6), (-0.07, 0.07)), 16, 12, 0.4, 0.9, 1, 0, 0),
    "Acrobot-v1": Sarsa((*[_UNIT] * 4, (-6, 6), (-12, 12)), 16, 2, 0.1, 0.9, 0.99, 0.1, 0),
    "Pendulum-v1": Sarsa((_UNIT, _UNIT, (-8, 8)), 16, 6, 0.4, 0.9, 0.98, 0.1, 0),
    "LunarLander-v3": Sarsa(
        (_UNIT, (0, 1.5), *[_UNIT] * 4, (0, 2), (0, 2)), 16, 3, 0.4, 0.8, 0.99, 0.1, 100
    ),
    "Taxi-v4": Sarsa(((0, 500),), 1, 500, 0.8, 0, 0.99, 0, 0),
}
"""For each task, the best of 40 random settings on other seeds."""


def return_figures(task: Task) -> Iterator[Figure]:
    returns = []
    for seed in SEEDS if task.level else SEEDS[:5]:
        chip = neurochip.open(design_controller(task.name, seed=seed).spec)
        run = chip.control(task.steps - PROBE_STEPS, seed=1000 + seed)
        returns.append(run.late_return(0.75 * task.steps - PROBE_STEPS))
    yield Figure(f"{task.name}: return, median", median(returns), at_least=task.level)
    yield Figure(f"{task.name}: return, worst seed", min(returns))


def sarsa_figures(task: Task) -> Iterator[Figure]:
    returns = []
    with closing(make_environment(design_controller(task.name).spec)) as plant:
        for seed in SEEDS:
            run = Run(episodes=SARSA[task.name].episodes(plant, task.steps, 1000 + seed))
            returns.append(run.late_return(0.75 * task.steps))
    yield Figure(f"{task.name}: SARSA(λ), median", median(returns))
    yield Figure(f"{task.name}: SARSA(λ), worst seed", min(returns))


def pilot_figures() -> Iterator[Figure]:
    """The example's plant, whose thrusters are swapped 40,000 steps into the run."""
    shares = []
    for seed in SEEDS:
        spec = design_controller(str(EXAMPLES / "pilot" / "chip.toml"), seed=seed).spec
        gathered = {}

        def note(run: Run, gathered: dict[int, float] = gathered) -> None:
            gathered[run.steps] = run.open_return + sum(total for _, total in run.episodes)

        end = 80_000 - PROBE_STEPS
        neurochip.open(spec).control(end, seed=1000 + seed, progress=note)
        shares.append([(gathered[last] - gathered[last - 20_000]) / 200 for last in (40_000, end)])
    for when, found in zip(("before", "after"), zip(*shares, strict=True), strict=True):
        yield Figure(f"pilot: within 2° {when} the swap, median", median(found), "%", at_least=95)
        yield Figure(f"pilot: within 2° {when} the swap, worst seed", min(found), "%")


def closed_loop_figures(task: Task) -> Iterator[Figure]:
    spec = design_controller(task.name).spec
    report = neurochip.cosimulate(
        spec, simulator="cxxrtl", ticks=HARDWARE_STEPS, stimulus=plant_only
    )
    steps = report.coverage.get("closed-loop steps", 0)
    yield Figure(
        f"{task.name}: closed loop on the Verilog", steps, "steps", at_least=HARDWARE_STEPS
    )
    yield Figure(f"{task.name}: mismatches", report.mismatches, at_most=0)


def area_figures(task: Task) -> Iterator[Figure]:
    spec = design_controller(task.name).spec
    estimate, plan = neurochip.estimate(spec, "ecp5-25f", "route"), ChipPlan(spec)
    yield Figure(f"{task.name}: fits the ecp5-25f", estimate.fits, at_least=1)
    yield Figure(f"{task.name}: LUTs", estimate.luts)
    yield Figure(f"{task.name}: RAM blocks", estimate.ram_blocks)
    yield Figure(f"{task.name}: DSP blocks", estimate.dsp_blocks, at_most=0)
    if mhz := estimate.fmax_mhz:
        yield Figure(f"{task.name}: clock", mhz, "MHz")
        yield Figure(f"{task.name}: a decision", plan.latency_cycles / mhz, "µs", at_most=5)
        yield Figure(f"{task.name}: a whole step", plan.clocks_per_tick / mhz, "µs", at_most=20)


def figures(data: Path | None) -> Iterator[Figure]:
    for task in TASKS:
        for part in return_figures, sarsa_figures, closed_loop_figures, area_figures:
            yield from part(task)
    yield from pilot_figures()
    for task in OTHERS:
        yield from return_figures(task)


if __name__ == "__main__":
    main(figures)
