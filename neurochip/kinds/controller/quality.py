"""A controller's quality: its return in the last quarter of a run, over a few seeds."""

from statistics import fmean

from neurochip.chip import open as open_chip
from neurochip.chip_spec.spec import Spec
from neurochip.flow.trial import Measure, Score, Trial
from neurochip.sim.environments.own import load_class

DEFAULT_STEPS, DEFAULT_SEEDS = 20_000, 3


class ControllerMeasure(Measure):
    options = "steps", "seeds", "environment"

    def name(self, trial: Trial) -> str:
        return "mean return"

    def score(self, spec: Spec, trial: Trial) -> Score:
        own = load_class(trial.environment) if trial.environment else None
        steps, returns = trial.steps or DEFAULT_STEPS, []
        for seed in range(spec.seed, spec.seed + (trial.seeds or DEFAULT_SEEDS)):
            run = open_chip(spec).control(steps, seed=seed, environment=own)
            returns.append(run.late_return(0.75 * steps))
        return {"quality": fmean(returns), "worst_seed": min(returns), "best_seed": max(returns)}
