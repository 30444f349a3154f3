"""What "quality" means for each kind of core, given the user's data. Higher is always better."""

from dataclasses import dataclass, fields
from pathlib import Path
from statistics import fmean
from typing import Any

import neurochip
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec

Score = dict[str, float]
"""`quality`, and the figures behind it."""

DEFAULT_STEPS, DEFAULT_SEEDS = 20_000, 3
_OPTIONS = {
    "automaton": {"data", "test", "anomalous"},
    "network": {"data", "test", "expected", "labels", "tolerance"},
    "controller": {"steps", "seeds", "environment"},
}
_LEAST = {"tolerance": 0, "steps": 1, "seeds": 1}
_MOST = 2**32 - 1


@dataclass(frozen=True)
class Trial:
    """The data and options that every point is scored with, by a blank golden model."""

    data: Path | None = None
    test: Path | None = None
    anomalous: Path | None = None
    expected: Path | None = None
    labels: str | None = None
    tolerance: int | None = None
    steps: int | None = None
    seeds: int | None = None
    environment: str | None = None

    @property
    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def files(self) -> dict[str, Path]:
        """Every file that scoring reads, by the option that names it."""
        files = {name: value for name, value in self.given.items() if isinstance(value, Path)}
        home = (self.environment or "").rpartition(":")[0]
        return files | ({"environment": Path(home)} if home.endswith(".py") else {})

    def moved(self, files: dict[str, Path]) -> "Trial":
        """The same trial, with these paths for its files."""
        values: dict[str, Any] = self.given | files
        if self.environment and "environment" in files:
            values["environment"] = f"{files['environment']}:{self.environment.rpartition(':')[2]}"
        return Trial(**values)

    def check(self, kind: str) -> None:
        """Refuse options that leave the measure open, or that it would ignore."""
        for name, value in self.given.items():
            if name not in _OPTIONS[kind]:
                option = "DATA" if name == "data" else f"--{name}"
                raise InputError(f"{option} does not apply to a spec with [{kind}]")
            if name in _LEAST and not (type(value) is int and _LEAST[name] <= value <= _MOST):
                raise InputError(f"--{name} is {value!r}; give {_LEAST[name]} to {_MOST:,}")
        if kind != "controller" and self.data is None:
            raise InputError(f"the {kind}'s quality is measured on your data: give a DATA file")
        if kind == "network" and (self.expected is None) == (self.labels is None):
            raise InputError(
                "say what the network should answer, with either --expected FILE (spikes as "
                "tick,neuron or start,end,neuron) or --labels COLUMN (a column of the data)"
            )
        if self.anomalous and not self.test:
            raise InputError("--anomalous needs --test FILE, with normal sequences not in DATA")
        for path in self.files.values():
            if not path.is_file():
                cause = "is not a regular file" if path.exists() else "no such file"
                raise InputError(f"{path}: {cause}")

    def measure(self, kind: str) -> str:
        """The name of what `score` calls quality."""
        if kind == "automaton":
            return "detection F1" if self.anomalous else "prediction accuracy"
        return "spike F1" if kind == "network" else "mean return"

    def score(self, spec: Spec) -> Score:
        if spec.kind.name == "controller":
            return self._return(spec)
        if spec.kind.name == "network":
            from neurochip.exploration.spikes import spike_shares

            return _f1(*spike_shares(spec, self))
        return self._detection(spec) if self.anomalous else self._prediction(spec)

    def _prediction(self, spec: Spec) -> Score:
        chip = neurochip.open(spec)
        result = chip.predict_all(self.data)
        if self.test:
            result = chip.predict_all(self.test, learn=False)
        return {"quality": result.accuracy, "symbols": result.symbols}

    def _detection(self, spec: Spec) -> Score:
        chip = neurochip.open(spec)
        chip.learn_all(self.data)
        flags = []
        for path in self.test, self.anomalous:
            flags.append([verdict.anomalous for verdict in chip.detect(path)])
            if not flags[-1]:
                raise InputError(f"{path}: has no sequences")
        normal, anomalous = flags
        precision = sum(anomalous) / max(sum(anomalous) + sum(normal), 1)
        more = {"false_alarms": fmean(normal), "threshold": chip.threshold}
        return _f1(precision, fmean(anomalous)) | more

    def _return(self, spec: Spec) -> Score:
        from neurochip.sim.environments.own import load_class

        own = load_class(self.environment) if self.environment else None
        steps, returns = self.steps or DEFAULT_STEPS, []
        for seed in range(spec.seed, spec.seed + (self.seeds or DEFAULT_SEEDS)):
            run = neurochip.open(spec).control(steps, seed=seed, environment=own)
            late = [total for end, total in run.episodes if 4 * end > 3 * steps]
            returns.append(fmean(late) if late else run.open_return)
        return {"quality": fmean(returns), "worst_seed": min(returns), "best_seed": max(returns)}


def _f1(precision: float, recall: float) -> Score:
    quality = 2 * precision * recall / (precision + recall) if recall else 0.0
    return {"quality": quality, "precision": precision, "recall": recall}
