"""Sound for a bench: tones, chords, noise and silence, from faint to clipped."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.pcm import FULL_SCALE
from neurochip.chip_spec.engine import Words


def sound(count: int, pitches: tuple[float, float], scene: int, rng: np.random.Generator) -> Words:
    """`count` words, in scenes of about `scene` samples. `pitches` are in cycles a sample."""
    parts, have = [np.zeros(0)], 0
    scenes = _scenes(pitches, scene, rng)
    while have < count:
        parts.append(next(scenes))
        have += len(parts[-1])
    samples = np.concatenate(parts)[:count].clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
    pause, end = rng.random((2, count)) < 0.05 / scene
    return {"sample": samples, "pause": pause, "end": end, "learn": np.ones(count, bool)}


def _scenes(
    pitches: tuple[float, float], scene: int, rng: np.random.Generator
) -> Iterator[NDArray[np.float64]]:
    def pitch() -> float:
        return float(np.exp(rng.uniform(*np.log(pitches))))

    while True:
        time = np.arange(rng.integers(scene // 2, 3 * scene // 2) + 1)
        loudness = FULL_SCALE * rng.choice([0.002, 0.02, 0.2, 0.2, 1])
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
