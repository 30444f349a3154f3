"""The constructor and forgetting, on ten patterns hidden in noise.

The patterns have 4 pulses within 16 ticks, and each starts at random once in 200 ticks. The
constructor has a budget of 256 neurons, and is scored on a fresh film. A spike is right within 3
ticks of the end of its own neuron's pattern.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import neurochip
from benchmarks.harness import Figure, main
from neurochip.kinds.network.chip import NetworkChip
from neurochip.kinds.network.constructor.construct import construct

INPUTS, PATTERNS, PULSES, SPAN = 32, 10, 4, 16
NOISE, INTERVAL, TICKS = 0.02, 200, 100_000
SEEDS = range(10)

PREDICTED: dict[str, tuple[dict[str, Any], float, int]] = {
    "3 exact pulses": ({"stretches": [1, 1, 1]}, 0.1, 0),
    "4 windows of 3": ({"stretches": [3, 3, 3, 3]}, 0.05, 0),
    "3 windows of 3, leak 300": ({"stretches": [3, 3, 3]}, 0.05, 300),
    "falling need, leak 100": ({"stretches": [2, 2, 2, 2], "need": [3, 3, 3, 2]}, 0.05, 100),
    "mask": ({"stretches": [3, 3, 3], "on_fire": "mask"}, 0.03, 0),
    "mask, leak 300": ({"stretches": [3, 3, 3], "on_fire": "mask"}, 0.04, 300),
}

Array = NDArray[np.int64]


class Scene:
    """Patterns, each its pulses' inputs and offsets, from which any number of films can be made."""

    def __init__(self, seed: int, jitter: int) -> None:
        self.rng, self.jitter = np.random.default_rng(seed), jitter
        self.inputs = [self.rng.choice(INPUTS, PULSES, replace=False) for _ in range(PATTERNS)]
        self.offsets = self.rng.integers(SPAN, size=(PATTERNS, PULSES))

    def noise(self, ticks: int) -> NDArray[np.uint8]:
        film = np.zeros(ticks * INPUTS, np.uint8)
        film[self.rng.integers(len(film), size=self.rng.poisson(-np.log1p(-NOISE) * len(film)))] = 1
        return film.reshape(ticks, INPUTS)

    def film(self, ticks: int = TICKS) -> tuple[NDArray[np.uint8], list[Array]]:
        """A film, and for each pattern the ticks of its last pulses."""
        film, ends = self.noise(ticks), []
        for inputs, offsets in zip(self.inputs, self.offsets, strict=True):
            starts = np.flatnonzero(self.rng.random(ticks - 3 * SPAN) < 1 / INTERVAL) + SPAN
            jitter = self.rng.integers(-self.jitter, self.jitter + 1, (len(starts), PULSES))
            times = starts[:, None] + offsets + jitter
            film[times, inputs] = 1
            ends.append(times.max(axis=1))
        return film, ends


def near(ticks: Array, others: Array) -> NDArray[np.bool_]:
    """Which of `ticks` lie within 3 ticks of one of `others`."""
    others = np.sort(others)
    return np.searchsorted(others, ticks + 3, "right") > np.searchsorted(others, ticks - 3)


def score(chip: NetworkChip, scene: Scene) -> tuple[float, float]:
    """In a fresh film, the shares of occurrences recognised and of spikes that are right.

    Each neuron answers for the one pattern that it suits best: another's spikes do not count.
    """
    film, ends = scene.film()
    rows, columns = chip.run(film, learn=False).events()
    recognised, right = [np.zeros(len(own), bool) for own in ends], 0
    for column in np.unique(columns):
        spikes = rows[columns == column] + 1
        best = int(np.argmax([near(spikes, own).sum() for own in ends]))
        recognised[best] |= near(ends[best], spikes)
        right += int(near(spikes, ends[best]).sum())
    return 100 * float(np.concatenate(recognised).mean()), 100 * right / max(len(rows), 1)


def with_leak(spec: neurochip.Spec, leak_period: int) -> NetworkChip:
    assert spec.network is not None
    return neurochip.open(spec.replace(network=spec.network.replace(leak_period=leak_period)))


def figures(data: Path | None) -> Iterator[Figure]:
    for jitter, target in (0, 99), (1, 98):
        scenes = [Scene(seed, jitter) for seed in SEEDS]
        start = time.process_time()
        chips = [construct(scene.film()[0], budget=256, leak_period="auto") for scene in scenes]
        seconds = (time.process_time() - start) / len(scenes)
        recall, precision = np.min([score(*pair) for pair in zip(chips, scenes, strict=True)], 0)
        label = f"jitter ±{jitter}, worst of {len(scenes)} seeds"
        yield Figure(f"{label}, occurrences recognised", recall, "%", at_least=target)
        yield Figure(f"{label}, spikes at a pattern's end", precision, "%", at_least=target)
        yield Figure(f"{label}, neurons", max(len(chip.counts) for chip in chips), at_most=256)
        yield Figure(f"jitter ±{jitter}, mean time to construct", seconds, "s")
    yield from forgetting(chips[0].spec, scenes[0])
    for label, (neuron, noise, leak_period) in PREDICTED.items():
        predicted, simulated = false_image_times(neuron, noise, leak_period)
        yield Figure(f"ticks to a false image, {label}: predicted", predicted)
        yield Figure(f"ticks to a false image, {label}: over simulated", predicted / simulated)


def forgetting(spec: neurochip.Spec, scene: Scene) -> Iterator[Figure]:
    assert spec.network is not None
    leak = spec.network.leak_period
    keeping, leaking, learner = with_leak(spec, 0), with_leak(spec, leak), with_leak(spec, leak)
    for _ in range(100):
        noise = scene.noise(TICKS)
        keeping.run(noise)
        leaking.run(noise)
    learner.run(scene.film()[0])
    yield Figure("leak period chosen", leak, "ticks")
    yield Figure("images from 10M ticks of noise, no forgetting", keeping.trained.sum(), at_least=1)
    yield Figure("images from 10M ticks of noise, forgetting", leaking.trained.sum(), at_most=0)
    yield Figure("recognised after learning with that leak", score(learner, scene)[0], "%", 98)


def false_image_times(
    neuron: dict[str, Any], noise: float, leak_period: int, copies: int = 400
) -> tuple[float, float]:
    """The predicted ticks until noise trains a neuron, and the mean over simulated copies.

    The copies share inputs, but read them at delays so different that they train independently.
    """
    rng, keys = np.random.default_rng(0), dict(neuron)
    stretches = keys.pop("stretches")
    neurons = []
    for copy in range(copies):
        sources = rng.choice(INPUTS, len(stretches), replace=False)
        synapses = [
            {"from": f"x{source}", "delay": int(rng.integers(32)), "stretch": stretch}
            for source, stretch in zip(sources, stretches, strict=True)
        ]
        neurons.append(keys | {"name": f"n{copy}", "synapses": synapses})
    network = {"inputs": INPUTS, "neurons": neurons, "leak_period": leak_period}
    spec = neurochip.parse({"name": "noisy", "network": network})
    predicted = float(neurochip.false_images(spec, noise).ticks[0])
    chip, untrained_ticks, step = neurochip.open(spec), 0.0, max(1, int(predicted / 100))
    while (before := np.sum(~chip.trained)) > 0:
        chip.run(rng.random((step, INPUTS)) < noise)
        untrained_ticks += step * (before + np.sum(~chip.trained)) / 2
    return predicted, untrained_ticks / copies


if __name__ == "__main__":
    main(figures)
