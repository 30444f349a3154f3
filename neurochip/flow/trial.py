"""The data that a spec is tried on, and what a kind must say for its quality to be measured."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec

Score = dict[str, float]
"""`quality`, of which more is better, and the figures behind it."""

_LEAST = {"tolerance": 0, "steps": 1, "seeds": 1, "passes": 1}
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
    passes: int | None = None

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

    def check(self, kind: str, options: tuple[str, ...], *, folders: bool = False) -> None:
        """Refuse what a measure with these `options` would ignore, or could not use."""
        for name, value in self.given.items():
            if name not in options:
                option = "DATA" if name == "data" else f"--{name}"
                raise InputError(f"{option} does not apply to a spec with [{kind}]")
            if name in _LEAST and not (type(value) is int and _LEAST[name] <= value <= _MOST):
                raise InputError(f"--{name} is {value!r}; give {_LEAST[name]} to {_MOST:,}")
        if "data" in options and self.data is None:
            raise InputError(f"the {kind}'s quality is measured on your data: give a DATA file")
        for path in self.files.values():
            if not (path.is_file() or (folders and path.is_dir())):
                cause = "is not a regular file" if path.exists() else "no such file"
                raise InputError(f"{path}: {cause}")


class Measure(ABC):
    """What "quality" means for a kind of chip, whose class has this as its `measure`."""

    options: ClassVar[tuple[str, ...]]
    """The fields of a trial that it reads."""
    reads_folders: ClassVar[bool] = False

    @abstractmethod
    def name(self, trial: Trial) -> str:
        """What `score` calls quality. Refuses a trial that leaves that open."""

    @abstractmethod
    def score(self, spec: Spec, trial: Trial) -> Score:
        """Try a blank golden model."""


def f1_score(precision: float, recall: float) -> Score:
    quality = 2 * precision * recall / (precision + recall) if recall else 0.0
    return {"quality": quality, "precision": precision, "recall": recall}
