"""The two jobs for each point, wherever they run: scoring it, and finding its cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from neurochip import golden_model, sim
from neurochip.chip_spec.errors import NeurochipError
from neurochip.chip_spec.spec import Spec
from neurochip.flow.estimate import available_on, cost_on
from neurochip.flow.trial import Trial
from neurochip.toolchain.cache import source_digest
from neurochip.toolchain.devices import device_named

_CODE_FOLDERS = "exploration", "flow", "formats", "kinds"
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
            return Outcome(job.spec.kind.load("chip").measure.score(job.spec, trial))
        twice = {key: 2 * room for key, room in available_on(device_named(job.device)).items()}
        cost = cost_on(job.spec, job.device, job.method, limits=twice)
        return Outcome({name: getattr(cost, name) for name in _COST_FIELDS})
    except NeurochipError as error:
        return Outcome(error=str(error))
    except MemoryError:
        return Outcome(error="out of memory")


def code_digest() -> str:
    """Changes with any code that a job's figures depend on."""
    own = (Path(__file__).parent.with_name(name) for name in _CODE_FOLDERS)
    models, plants = Path(golden_model.__path__[0]), Path(sim.__path__[0]) / "environments"
    return source_digest(*own, models, plants) + metadata.version("gymnasium")
