"""`[encoder]` with `type = "filterbank"`."""

from functools import cached_property
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from neurochip.chip_spec.base import Real, Section, refuse, whole
from neurochip.chip_spec.encoder import pcm
from neurochip.chip_spec.encoder.base import encoder_kind
from neurochip.chip_spec.stage import Feed, Kind

_LOWEST_SHARE = 0.001
_LEAST_SPACING_HZ = 10


class Step(Section):
    """An entry of `slopes`, `peaks` or `changes`: levels that are compared."""

    apart: Annotated[int, whole(1, 16)]
    """How many bands, or for `changes` frames, lie between them."""
    over: Annotated[int, whole(0, 127)]
    """The difference that they must exceed, in steps of 0.75 dB."""


Steps = Annotated[tuple[Step, ...], Field(max_length=8)]


class Contrast(NamedTuple):
    """A weighted sum of levels, which pulses at each band where it is beyond ±`over`."""

    names: tuple[str, str]
    """Of its pulses above and below."""
    over: int
    taps: tuple[tuple[int, int, int], ...]
    """Each is a weight, how many bands down, and how many frames ago. One of those two is 0."""

    @property
    def reach(self) -> int:
        """It has no pulse at this many of the lowest bands."""
        return max(down for _, down, _ in self.taps)


class FilterbankSpec(pcm.PcmSpec):
    """The shape of a sound's spectrum, and how it changes, whatever its loudness."""

    kind: ClassVar[Kind] = encoder_kind("filterbank", "Filterbank")

    type: Literal["filterbank"]
    sample_rate: Annotated[int, whole(1000, 192_000)] = 8000
    """Samples a second."""
    frame: Annotated[int, whole(2, 65_536)] = 128
    """Samples in a tick."""
    bands: Annotated[int, whole(2, 64)] = 16
    """The number of filters, which must be 10 Hz apart on average."""
    band_hz: tuple[Real, ...] = Field(default=(100.0, 3600.0), min_length=2, max_length=2)
    """The lowest and the highest centre, from 0.001 to 0.45 of the sample rate."""
    floor: Real = Field(default=0.25, ge=0.125, le=pcm.FULL_SCALE / 8)
    """The mean difference between successive samples that gives a band level 0. Raise it to ignore
    a background."""
    slopes: Steps = (Step(apart=2, over=1), Step(apart=4, over=2))
    """Compare each band with a lower one, for the pulses `up…` and `down…`."""
    peaks: Steps = (Step(apart=2, over=2), Step(apart=4, over=3))
    """Compare each band with those on both sides, for the pulses `peak…` and `dip…`."""
    changes: Steps = (Step(apart=1, over=1), Step(apart=3, over=5))
    """Compare each band with itself some frames ago, for the pulses `rise…` and `fall…`."""

    @model_validator(mode="after")
    def _bands_fit(self) -> Self:
        low, high = self.band_hz
        least, most = _LOWEST_SHARE * self.rate, pcm.HIGHEST_SHARE * self.rate
        if not least <= low < high <= most:
            allowed = f"must be [low, high], from {least:g} to {most:g} Hz at this sample_rate"
            raise refuse("band_hz", self.band_hz, allowed)
        if high - low < _LEAST_SPACING_HZ * (self.bands - 1):
            allowed = f"are too many for band_hz: each needs {_LEAST_SPACING_HZ} Hz"
            raise refuse("bands", self.bands, allowed)
        for key, reach in ("slopes", 1), ("peaks", 2), ("changes", 0):
            steps = getattr(self, key)
            for index, step in enumerate(steps):
                if reach * step.apart >= self.bands:
                    allowed = f"needs more than the {self.bands} bands; set {key} or raise bands"
                    raise refuse(f"{key}[{index}].apart", step.apart, allowed)
                if step in steps[:index]:
                    raise refuse(f"{key}[{index}]", None, "is listed twice")
        if not self.contrasts:
            raise refuse("", None, "needs some slopes, peaks or changes, or it has no pulses")
        return self

    def gives(self) -> Feed:
        return Feed(
            tuple(
                f"{name}.{band - contrast.reach // 2}"
                for contrast in self.contrasts
                for name in contrast.names
                for band in range(contrast.reach, self.bands)
            )
        )

    @property
    def rate(self) -> int:
        return self.sample_rate

    @property
    def tick_samples(self) -> int:
        return self.frame

    @property
    def lowest_hz(self) -> float:
        return self.band_hz[0]

    @property
    def past_frames(self) -> int:
        return max((step.apart for step in self.changes), default=0)

    @cached_property
    def contrasts(self) -> tuple[Contrast, ...]:
        def contrast(above: str, below: str, step: Step, *taps: tuple[int, int, int]) -> Contrast:
            which = f"{step.apart}_{step.over}"
            return Contrast((above + which, below + which), step.over, taps)

        return (
            *(contrast("up", "down", s, (1, 0, 0), (-1, s.apart, 0)) for s in self.slopes),
            *(
                contrast("peak", "dip", s, (2, s.apart, 0), (-1, 0, 0), (-1, 2 * s.apart, 0))
                for s in self.peaks
            ),
            *(contrast("rise", "fall", s, (1, 0, 0), (-1, 0, s.apart)) for s in self.changes),
        )
