"""`[encoder]` with `type = "crossings"`."""

import cmath
import math
from functools import cached_property
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import model_validator

from neurochip.chip_spec.base import refuse, whole
from neurochip.chip_spec.encoder import pcm
from neurochip.chip_spec.encoder.base import encoder_kind
from neurochip.chip_spec.encoder.pcm import HIGHEST_SHARE, Coefficient, coefficient
from neurochip.chip_spec.network.inputs import Sound
from neurochip.chip_spec.stage import Feed, Kind

HEADROOM_BITS = 3
"""No sound drives a filter past 8 times full scale."""
_ENVELOPE_SECONDS = 0.01
_LOWEST_SHARE = 1e-6
_HIGHEST_HZ = 250_000


class Corner(NamedTuple):
    """The constants of a state-variable filter."""

    tuning: Coefficient
    damping: Coefficient

    @classmethod
    def at(cls, share: float) -> "Corner":
        """With the poles of a Butterworth section at that share of the rate, so always stable."""
        pole = cmath.exp(2 * math.pi * max(share, _LOWEST_SHARE) * cmath.exp(0.75j * math.pi))
        tuning = abs(1 - pole)
        return cls(coefficient(tuning, 2), coefficient((1 - abs(pole) ** 2) / tuning, 2))


class CrossingsSpec(Sound, pcm.PcmSpec):
    """A pulse at each zero crossing of a sound, after a band-pass filter and with hysteresis."""

    kind: ClassVar[Kind] = encoder_kind("crossings", "Crossings")

    type: Literal["crossings"]
    sample_rate: Annotated[int, whole(1, 2_000_000)] | None = None
    """Samples a second: a multiple of `tick_rate`. By default the least that is four times the top
    of the band."""

    @model_validator(mode="after")
    def _rates_agree(self) -> Self:
        if self.rate % self.tick_rate:
            allowed = f"must be a multiple of tick_rate ({self.tick_rate:,})"
            raise refuse("sample_rate", self.sample_rate, allowed)
        if self.band_hz[0] >= HIGHEST_SHARE * self.rate:
            allowed = f"must start below {HIGHEST_SHARE * self.rate:,g} Hz at this sample rate"
            raise refuse("band_hz", self.band_hz, allowed)
        if self.rising == self.falling:
            raise refuse("falling", self.falling, "must differ from rising")
        return self

    def gives(self) -> Feed:
        return Feed((self.rising, self.falling) if self.falling else (self.rising,))

    @property
    def rate(self) -> int:
        """Unless given, the least multiple of the tick rate that is four times the band's top."""
        least = 4 * min(self.band_hz[1], _HIGHEST_HZ)
        return self.sample_rate or self.tick_rate * math.ceil(least / self.tick_rate)

    @property
    def tick_samples(self) -> int:
        return self.rate // self.tick_rate

    @property
    def lowest_hz(self) -> float:
        return self.band_hz[0]

    @cached_property
    def corners(self) -> tuple[Corner, ...]:
        """One high-pass section, then two low-pass ones if the rate has room for them."""
        low, high = (hz / self.rate for hz in self.band_hz)
        return Corner.at(low), *[Corner.at(high)] * (2 if high < HIGHEST_SHARE else 0)

    @property
    def fraction_bits(self) -> int:
        """Enough that the slowest filter's rounding stays under one step of the sample."""
        return self.corners[0].tuning[0][1] + 3

    @property
    def signal_bits(self) -> int:
        return pcm.SAMPLE_BITS + HEADROOM_BITS

    @property
    def filter_bits(self) -> int:
        return self.signal_bits + self.fraction_bits

    @property
    def envelope_shift(self) -> int:
        return max(0, round(math.log2(_ENVELOPE_SECONDS * self.rate)))

    @property
    def envelope_bits(self) -> int:
        return self.signal_bits + self.envelope_shift

    @cached_property
    def threshold_share(self) -> Coefficient:
        return coefficient(self.hysteresis, 2, finest=10)

    @property
    def least_threshold(self) -> int:
        """Never within the filters' rounding, which would then be taken for sound."""
        return max(2, round(self.silence * pcm.FULL_SCALE))
