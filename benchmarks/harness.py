"""What the benchmarks share.

A benchmark is a module here with `figures(data: Path | None) -> Iterator[Figure]`, ending in
`if __name__ == "__main__": main(figures)`. Run one as `python -m benchmarks.NAME [DATA]`, or all as
`python -m benchmarks [DATA]`. One that needs the data folder yields nothing without it.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import neurochip
from neurochip.flow.estimate import Estimate

EXAMPLES = Path(neurochip.__file__).parent / "examples"


@dataclass(frozen=True)
class Figure:
    """One measurement, with its target if it has one."""

    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        low, high = self.at_least, self.at_most
        return (low is None or self.value >= low) and (high is None or self.value <= high)

    def __str__(self) -> str:
        shown = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.4g}"
        bounds = {"at least": self.at_least, "at most": self.at_most}
        target = ", ".join(
            f"{word} {bound:,}" for word, bound in bounds.items() if bound is not None
        )
        verdict = f"  ({target}: {'met' if self.met else 'MISSED'})" if target else ""
        return f"{self.name}: {shown} {self.unit}".rstrip() + verdict


Figures = Callable[[Path | None], Iterator[Figure]]


def example(name: str) -> neurochip.Spec:
    return neurochip.load(EXAMPLES / name / "chip.toml")


def data_set(data: Path | None, name: str) -> Path | None:
    """The file or folder of that name in or just below `data`, if it is there."""
    found = [*data.glob(f"*/{name}"), *data.glob(name)] if data else []
    return found[0] if found else None


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time of a few runs in this process, with the tools that it starts."""

    def so_far() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    def once() -> float:
        start = so_far()
        work()
        return so_far() - start

    return min(once() for _ in range(repeats))


@contextmanager
def empty_cache() -> Iterator[None]:
    """Nothing that was built before is used, here or by a command."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NEUROCHIP_CACHE=folder):
        yield


# A child's peak memory starts from its parent's, so a small parent stands between.
_WATCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float


def command_usage(*arguments: object, status: int = 0) -> Usage:
    """What `neurochip ARGUMENTS` takes. It must exit with `status`."""
    command = [sys.executable, "-m", "neurochip", *map(str, arguments)]
    output = subprocess.check_output([sys.executable, "-c", _WATCHER, *command])
    ended, wall, cpu, peak = map(float, output.split())
    if ended != status:
        raise neurochip.ToolError(f"{' '.join(command[2:])} exited with {ended:.0f}")
    return Usage(wall, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3))


def routed(spec: neurochip.Spec, device: str) -> tuple[Estimate, float]:
    """The resources, and the median clock in MHz over three placer seeds (0 if it does not fit)."""
    runs = [neurochip.estimate(spec, device, "route", seed=seed) for seed in (1, 2, 3)]
    return runs[0], statistics.median(run.fmax_mhz or 0 for run in runs)


def main(figures: Figures) -> None:
    """Print the figures, and exit with 1 if a target is missed."""
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="?", type=Path, help="folder with the public data sets")
    met = []
    for figure in figures(parser.parse_args().data):
        print(figure, flush=True)
        met.append(figure.met)
    sys.exit(not all(met))
