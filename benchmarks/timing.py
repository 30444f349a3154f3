"""Times a feature through the command line and Python, at a usual size and at ten times that."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Figure, Usage, command_usage, cpu_seconds

SCALES = 1, 10
MOST_GROWTH = 14
"""Ten, and room for noise, for sorting and for data that outgrow the processor's cache."""
_LEAST_SECONDS, _LEAST_MEGABYTES = 0.05, 20  # Less is lost in the noise.


@dataclass(frozen=True)
class Feature:
    name: str
    size: str
    command: str | None
    call: Callable[[], object]
    at_most: float | None = None
    """Seconds for the command, at the usual size."""


def growth(
    features: Callable[[int], Iterable[Feature]],
    least: Usage,
    afresh: Callable[[], None] = lambda: None,
) -> Iterator[Figure]:
    """Processor time and peak memory. `features(scale)` writes its inputs in the working folder.

    Memory is counted from that of `least`, a command that loads the libraries and does little.
    """
    usual: dict[str, tuple[float, Usage | None]] = {}
    for scale in SCALES:
        Path(f"x{scale}").mkdir()
        with chdir(f"x{scale}"):
            for feature in features(scale):
                name, first = f"{feature.name}, {feature.size}", feature.name not in usual
                # The first call loads the libraries and the kernels.
                seconds = min(_call_seconds(feature, afresh) for _ in range(1 + first))
                yield Figure(f"{name}: Python", seconds, "s")
                usage = None
                if feature.command:
                    afresh()
                    usage = command_usage(*feature.command.split())
                    limit = feature.at_most if first else None
                    yield Figure(f"{name}: command", usage.cpu_seconds, "s", at_most=limit)
                    yield Figure(f"{name}: its peak memory", usage.peak_megabytes, "MB")
                before, used = usual.setdefault(feature.name, (seconds, usage))
                if first:
                    continue
                ratios = {"time in Python": seconds / max(before, _LEAST_SECONDS)}
                if usage and used:
                    own = max(used.peak_megabytes - least.peak_megabytes, _LEAST_MEGABYTES)
                    ratios["time of the command"] = usage.cpu_seconds / used.cpu_seconds
                    ratios["memory"] = 1 + (usage.peak_megabytes - used.peak_megabytes) / own
                for what, ratio in ratios.items():
                    yield Figure(f"{feature.name}: growth of {what}", ratio, at_most=MOST_GROWTH)


def _call_seconds(feature: Feature, afresh: Callable[[], None]) -> float:
    afresh()
    gc.collect()  # Or a short call may pay for the garbage of all those before it.
    return cpu_seconds(feature.call, repeats=1)
