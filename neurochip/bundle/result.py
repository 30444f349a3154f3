"""What `build` finds."""

from dataclasses import dataclass, field
from pathlib import Path

from neurochip.bundle.sources import Constraint
from neurochip.flow.estimate import Estimate
from neurochip.sim.report import CosimReport


@dataclass(frozen=True)
class Build:
    """`bench_passed` is None if the bundle's own bench was not run, as only Icarus runs it."""

    cosim: CosimReport
    estimate: Estimate
    clock: Constraint
    bench_ticks: int
    bench_passed: bool | None
    bench_not_verified: list[str] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)
    """The files that were written, by role."""

    @property
    def misses_clock(self) -> bool:
        return self.estimate.fmax_mhz is not None and self.estimate.fmax_mhz < self.clock.mhz

    @property
    def passed(self) -> bool:
        right = self.cosim.passed and self.bench_passed is not False
        return right and self.estimate.fits and not self.misses_clock
