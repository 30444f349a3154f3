"""The constants of each band's resonator, and the range of its state."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from neurochip.chip_spec.encoder.pcm import FULL_SCALE, Coefficient, coefficient, value_of

TUNING_TERMS = 3
TUNING_SCALE_BITS = 2
"""A tuning runs up to 4, so it is kept as a quarter of itself."""
FRACTION_BITS = 1
"""With one, a resonator's rounding is about as loud as the sample's own."""
STEP_BITS = 3
"""A level counts in eighths of an octave, about 0.75 dB."""
_MEL_HZ = 700
_WIDTH = 0.7  # Of the distance from one band to the next.
_FINEST_TUNING = 7  # Octaves below its first term.


@dataclass(frozen=True)
class Band:
    """A two-pole resonator. Its damping is 1 / 2**`damping_shift`."""

    tuning: Coefficient
    damping_shift: int
    gain: float
    """Of `acceleration` at the centre, against the difference of two successive samples."""
    peaks: tuple[int, ...]
    """The most that any sound can make of its position, velocity and acceleration."""

    @classmethod
    def at(cls, centre: float, width: float) -> "Band":
        """Both are in radians a sample."""
        [(_, shift)] = coefficient(min(0.5, -math.expm1(-width)), 1)
        damping = 1 / (1 << shift)
        wanted = (2 - damping - 2 * math.sqrt(1 - damping) * math.cos(centre)) / 4
        tuning = coefficient(wanted, TUNING_TERMS, _FINEST_TUNING - math.frexp(wanted)[1])

        def response(angles: np.ndarray, differences: int) -> np.ndarray:
            z, pull = np.exp(-1j * angles), 2 - damping - 4 * value_of(tuning)
            return np.asarray((1 - z) ** differences / (1 - pull * z + (1 - damping) * z * z))

        # No output exceeds the largest input, rounding included, times the impulse response's sum.
        angles = np.linspace(0, np.pi, (64 << shift) + round(64 / centre))
        largest = (FULL_SCALE << FRACTION_BITS) + 2 * (TUNING_TERMS + 1)
        sums = (np.abs(np.fft.irfft(response(angles, order))).sum() for order in range(3))
        gain = float(abs(response(np.array(centre), 1))) * (1 << FRACTION_BITS)
        return cls(tuning, shift, gain, tuple(math.ceil(largest * total) for total in sums))


@cache
def mel_bands(count: int, low_hz: float, high_hz: float, rate: int) -> tuple[Band, ...]:
    """Bands whose centres lie evenly on the mel scale, from `low_hz` to `high_hz`."""
    ratio = ((high_hz + _MEL_HZ) / (low_hz + _MEL_HZ)) ** (1 / (count - 1))
    radians = 2 * math.pi / rate
    places = ((low_hz + _MEL_HZ) * ratio**band for band in range(count))
    width = _WIDTH * math.log(ratio)
    return tuple(Band.at((hz - _MEL_HZ) * radians, width * hz * radians) for hz in places)
