"""The example `melody` on random tunes: notes heard, false alarms, wrong notes caught, recall.

For each way of playing there are 20 tunes of 24 notes, with gaps of 40 ms unless stated. Each is
played again at 0.7 or 1.6 times the tempo, right and with one note a semitone off, and is recalled
from its first two notes.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

import neurochip
from benchmarks.harness import Figure, example, main

NAMES = "C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"
TUNES = 20
_SCALE = 0, 2, 4, 5, 7, 9, 11


@dataclass(frozen=True)
class Voice:
    """How a tune is played. `noise` is white, as a share of the fundamental's amplitude."""

    beat: float = 0.25
    gap: float = 0.04
    harmonics: tuple[float, ...] = (1,)
    noise: float = 0
    decay: float = 0
    """Of the amplitude, in nepers a note."""
    cents: float = 0
    octaves: int = 1
    rate: int = 16_000


VOICES = {
    "sine": Voice(),
    "no gaps": Voice(gap=0),
    "gaps of 25 ms": Voice(gap=0.025),
    "two octaves": Voice(octaves=2, noise=0.03),
    "mistuned by up to 20 cents": Voice(cents=20),
    "sawtooth": Voice(harmonics=tuple(1 / k for k in range(1, 8)), rate=44_100),
    "second harmonic as loud as the first": Voice(harmonics=(1, 1, 0.5)),
    "noise at 20 dB": Voice(harmonics=(1, 0.5, 0.25), noise=0.07),
    "noise at 10 dB": Voice(harmonics=(1, 0.5, 0.25), noise=0.22),
    "plucked, in noise": Voice(harmonics=(1, 0.5, 0.25), noise=0.02, decay=3),
}


def play(semitones: list[int], voice: Voice, rng: np.random.Generator) -> NDArray[np.float64]:
    """Notes above middle C, of one or two beats, each faded in and out over 5 ms."""
    parts = []
    for semitone in semitones:
        length = voice.beat * rng.choice([1, 1, 1, 2]) - voice.gap
        time = np.arange(int(length * voice.rate)) / voice.rate
        hz = 261.63 * 2 ** ((semitone + voice.cents * rng.uniform(-1, 1) / 100) / 12)
        wave = sum(
            level * np.sin(2 * np.pi * (k * hz * time + rng.random()))
            for k, level in enumerate(voice.harmonics, 1)
        )
        fade = np.minimum(np.minimum(time, length - time) / 0.005, 1)
        parts += [wave * fade * np.exp(-voice.decay * time / length)]
        parts += [np.zeros(int(voice.gap * voice.rate))]
    sound = np.concatenate(parts)
    return 0.25 * (sound + rng.normal(0, voice.noise, len(sound)))


def compose(notes: int, voice: Voice, rng: np.random.Generator) -> list[int]:
    """A walk on a major scale in any key. Only a voice with gaps can repeat a note."""
    steps = rng.choice([-3, -2, -1, -1, 1, 1, 2, 3, *[0, 0] * (voice.gap > 0)], notes)
    key = int(rng.integers(12))
    octaves = 12 * rng.integers(voice.octaves, size=notes)
    return ((np.take(_SCALE, np.cumsum(steps) % 7) + key) % 12 + octaves).tolist()


def trial(spec: neurochip.Spec, voice: Voice, rng: np.random.Generator, wav: Path) -> list[bool]:
    """Whether a tune is heard exactly, passes at another tempo, fails with one note changed by a
    semitone, and is recalled from its first two notes."""

    def recorded(semitones: list[int], tempo: float) -> Path:
        sound = play(semitones, replace(voice, beat=voice.beat / tempo), rng)
        soundfile.write(wav, sound, voice.rate)
        return wav

    tune, chip = compose(24, voice, rng), neurochip.open(spec)
    names = [NAMES[semitone % 12] for semitone in tune]
    heard = chip.hear(recorded(tune, 1), learn=True).symbols
    [right] = chip.detect(recorded(tune, rng.choice([0.7, 1.6])))
    tune[rng.integers(len(tune))] += rng.choice([-1, 1])
    [wrong] = chip.detect(recorded(tune, rng.choice([0.7, 1.6])))
    recalled = chip.recall(names[:2], 100) == names[2:]
    return [heard == names, not right.anomalous, wrong.anomalous, recalled]


def figures(data: Path | None) -> Iterator[Figure]:
    spec, rng = example("melody"), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for name, voice in VOICES.items():
            trials = [trial(spec, voice, rng, Path(folder, "tune.wav")) for _ in range(TUNES)]
            outcomes = "heard exactly", "right passes", "wrong flagged", "recalled"
            for outcome, count in zip(outcomes, np.sum(trials, axis=0).tolist(), strict=True):
                yield Figure(f"{name}: {outcome}", count, f"of {TUNES}")


if __name__ == "__main__":
    main(figures)
