"""The two jobs for each point, wherever they run: scoring it, and finding its cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import neurochip
from neurochip import sim
from neurochip.chip_spec.errors import NeurochipError
from neurochip.chip_spec.spec import Spec
from neurochip.exploration.measures import Trial
from neurochip.flow.estimate import Estimate, estimate
from neurochip.flow.quick import FAMILIES
from neurochip.toolchain.cache import source_digest
from neurochip.toolchain.devices import device_named

_FAR_PAST = 2
_COST_FIELDS = (
    *("luts", "flip_flops", "ram_blocks", "dsp_blocks", "logic_cells"),
    *("fits", "fmax_mhz", "clocks_per_tick", "method"),
)


@dataclass(frozen=True)
class Job:
    """With a device, an estimate; without, a score."""

    spec: Spec
    device: str | None = None
    method: str = ""


@dataclass(frozen=True)
class Outcome:
    """A job's figures, or why it has none."""

    figures: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


Runner = Callable[[Sequence[Job]], Iterator[tuple[int, Outcome]]]
"""Does jobs in any order, and yields the index and the outcome of each as it ends."""


def perform(job: Job, trial: Trial) -> Outcome:
    """One point's failure must not end a sweep, so an expected one becomes its outcome."""
    try:
        if job.device is None:
            return Outcome(trial.score(job.spec))
        cost = _estimate(job.spec, job.device, job.method)
        return Outcome({name: getattr(cost, name) for name in _COST_FIELDS})
    except NeurochipError as error:
        return Outcome(error=str(error))
    except MemoryError:
        return Outcome(error="out of memory")


def _estimate(spec: Spec, device: str, method: str) -> Estimate:
    """A design far past the device can cost Yosys minutes and all the memory, to no purpose."""
    if device_named(device).family in FAMILIES:
        rough = estimate(spec, device, "quick")
        if method == "quick" or any(used > _FAR_PAST * room for _, used, room in rough.rows()):
            return rough
    return estimate(spec, device, method)


def code_digest() -> str:
    """Changes with any code that a job's figures depend on."""
    root = Path(neurochip.__file__).parent
    parts = "exploration", "flow", "automaton", "network", "controller"
    plants = Path(sim.__path__[0]) / "environments"
    return source_digest(*(root / part for part in parts), plants) + metadata.version("gymnasium")
