"""What a co-simulation found."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Mismatch:
    """The first difference. `tick` counts input words from 0."""

    tick: int
    signal: str
    hardware: str
    model: str

    def __str__(self) -> str:
        return (
            f"tick {self.tick}: {self.signal} is {self.hardware} in the hardware "
            f"and {self.model} in the model"
        )


@dataclass
class CosimReport:
    """A run stops after the first batch of words that holds a mismatch."""

    simulator: str
    seed: int
    ticks: int = 0
    clocks: int = 0
    mismatches: int = 0
    first_mismatch: Mismatch | None = None
    waveform: str | None = None
    latency_cycles: int = 0
    """The longest that was seen."""
    coverage: dict[str, int] = field(default_factory=dict)
    outputs_changed: int = 0
    not_verified: list[str] = field(default_factory=list)
    """The outputs that never changed, and the learning that never happened."""

    @property
    def passed(self) -> bool:
        """A run in which no output changed is inconclusive: constants would have matched too."""
        return not self.mismatches and self.outputs_changed > 0
