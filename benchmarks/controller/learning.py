"""How fast the examples learn, beside Q-learning and Dyna-Q on the same images.

For each of seeds 0 to 9, it counts the environment's steps until the mean return first reaches the
level, and then takes the mean return over the next three times as many. The examples hold no policy
and nothing of the plants' dynamics.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

import neurochip
from benchmarks.controller.baselines import Baseline, baseline_steps
from benchmarks.controller.tasks import GIVE_UP_STEPS, SEEDS, TASKS, Task
from benchmarks.harness import Figure, example, main
from neurochip.kinds.controller.run import Run


def learn(task: Task, seed: int) -> tuple[int, float, float]:
    """The steps to the level, the mean return over the next three times as many, and the steps
    that the last window of episodes took: about the least in which any learner could get there.
    """

    def finished(run: Run) -> bool:
        reached = task.reached_at(run.episodes)
        return run.steps >= (4 * reached if reached else GIVE_UP_STEPS)

    chip = neurochip.open(example(task.example))
    episodes = chip.control(4 * GIVE_UP_STEPS, seed=seed, progress=finished).episodes
    floor = episodes[-1][0] - episodes[-1 - task.window][0]
    if (reached := task.reached_at(episodes)) is None:
        return GIVE_UP_STEPS, fmean(total for _, total in episodes[-task.window :]), floor
    return reached, fmean(total for end, total in episodes if reached < end <= 4 * reached), floor


def figures(data: Path | None) -> Iterator[Figure]:
    for task in TASKS:
        name, spec = task.example, example(task.example)
        steps, kept, floor = zip(*(learn(task, seed) for seed in SEEDS), strict=True)
        ours = median(steps)
        yield Figure(f"{name}: to the level, median", ours, "steps", at_most=task.steps)
        yield Figure(f"{name}: to the level, worst seed", max(steps), "steps")
        yield Figure(f"{name}: mean return afterwards, median", median(kept), at_least=task.keep)
        yield Figure(f"{name}: mean return afterwards, worst seed", min(kept))
        yield Figure(
            f"{name}: the {task.window} episodes of the mean alone", median(floor), "steps"
        )
        for baseline in Baseline:
            assert spec.controller is not None
            if baseline is Baseline.LINEAR and spec.controller.images_at_once == 1:
                continue
            theirs = baseline_steps(task, baseline)
            yield Figure(f"{name}: {baseline.value}, median", median(theirs), "steps")
            yield Figure(f"{name}: {baseline.value}, worst seed", max(theirs), "steps")
            if baseline is Baseline.TABULAR:
                yield Figure(f"{name}: share of its steps", ours / median(theirs), at_most=0.5)


if __name__ == "__main__":
    main(figures)
