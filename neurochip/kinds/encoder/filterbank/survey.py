"""What a sample of labelled recordings is like."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.formats.examples import Examples
from neurochip.formats.sound import mixed, opened

_MOST_RECORDINGS = 400
_MOST_SAMPLES, _LONGEST = 1 << 24, 1 << 19
"""In all, and of one recording. They bound the time and the memory that a design takes."""


@dataclass(frozen=True)
class Survey:
    recordings: list[tuple[NDArray[np.float32], float]]
    """The start of each, mixed to one channel, and its rate."""
    labels: NDArray[np.intp]
    rate: int
    """The median."""
    seconds: float
    """The median."""
    pitch_hz: float
    """Nine recordings in ten have half of their power below this."""

    @classmethod
    def of(cls, examples: Examples, seed: int, rate: int) -> "Survey":
        """An array that gives no rate is taken to be at `rate`."""
        sample = examples.sample(_MOST_RECORDINGS, seed)
        recordings, seconds, held = [], [], 0
        for index in range(len(sample)):  # The classes take turns, so stopping early is fair.
            samples, own_rate, length = _start_of(sample, index, rate)
            recordings.append((samples, own_rate))
            seconds.append(length / own_rate)
            if (held := held + len(samples)) >= _MOST_SAMPLES:
                break
        labels = sample.labelled()[: len(recordings)]
        rates = sorted(own_rate for _, own_rate in recordings)
        pitch = float(np.quantile([_median_hz(*recording) for recording in recordings], 0.9))
        typical = round(rates[len(rates) // 2])
        return cls(recordings, labels, typical, float(np.median(seconds)), pitch)


def _start_of(examples: Examples, index: int, rate: int) -> tuple[NDArray[np.float32], float, int]:
    kept, length = [], 0
    try:
        with opened(examples[index], rate) as recording:
            for block in mixed(recording):
                kept.append(block[: max(_LONGEST - length, 0)].astype(np.float32))
                length += len(block)
                if length >= _LONGEST and recording.length:
                    length = recording.length
                    break
    except InputError as error:
        raise examples.fault(index, error) from None
    return np.concatenate(kept), recording.rate, length


def _median_hz(samples: NDArray[np.float32], rate: float) -> float:
    size = 2 << len(samples).bit_length() - 1
    power = np.cumsum(np.abs(np.fft.rfft(samples - samples.mean(), size)) ** 2)
    return float(np.searchsorted(power, power[-1] / 2) * rate / size)
