"""Sound for a bench: tones, chords, noise and silence, from faint to clipped."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.pcm import FULL_SCALE
from neurochip.chip_spec.engine import Words

_CONCERT_HZ = 440


def sound(
    count: int, band_hz: tuple[float, float], rate: int, scene: int, rng: np.random.Generator
) -> Words:
    """`count` words, in scenes of about `scene` samples."""
    parts, have = [np.zeros(0)], 0
    scenes = _scenes(band_hz, rate, scene, rng)
    while have < count:
        parts.append(next(scenes))
        have += len(parts[-1])
    samples = np.concatenate(parts)[:count].clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
    chances = np.full(have + 1, 0.05 / scene)
    # A short run has few long scenes, so each is likely to end with a flag.
    chances[np.cumsum([len(part) for part in parts[1:]], dtype=int)] = min(scene / 1000, 0.4)
    pause, end = rng.random((2, count)) < chances[:count]
    return {"sample": samples, "pause": pause, "end": end, "learn": np.ones(count, bool)}


def _scenes(
    band_hz: tuple[float, float], rate: int, scene: int, rng: np.random.Generator
) -> Iterator[NDArray[np.float64]]:
    def pitch() -> float:
        """In cycles a sample. Half are notes of the scale, which networks often listen for."""
        semitones = 12 * (rng.uniform(*np.log2(band_hz)) - np.log2(_CONCERT_HZ))
        semitones = round(semitones) if rng.integers(2) else semitones
        return float(_CONCERT_HZ * 2 ** (semitones / 12) / rate)

    while True:
        time = np.arange(rng.integers(scene // 2, 3 * scene // 2) // rng.choice([1, 4]) + 1)
        loudness = FULL_SCALE * rng.choice([0.002, 0.02, 0.2, 0.2, 1]) * rng.uniform(0.4, 1.1)
        match rng.integers(10):
            case 0:
                yield np.full(len(time) // 2, rng.choice([0, 0, -FULL_SCALE, FULL_SCALE]), float)
            case 1:
                yield FULL_SCALE * np.sign(np.sin(2 * np.pi * pitch() * time))
            case 2:
                yield rng.normal(0, loudness, len(time))
            case 3 | 4 | 5:
                chord = np.outer([pitch() for _ in range(rng.integers(2, 6))], time)
                yield loudness / 2 * np.sin(2 * np.pi * chord).sum(axis=0)
            case _:
                yield loudness * np.sin(2 * np.pi * pitch() * time)
