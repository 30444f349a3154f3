"""Specs of the sound encoders, and sounds for them."""

import numpy as np

import neurochip


def encoder(type, **keys):
    return neurochip.parse({"name": "ear", "encoder": {"type": type} | keys})


def steps(*pairs):
    return [{"apart": apart, "over": over} for apart, over in pairs]


def random_filterbank(rng):
    rate, bands = int(rng.choice([2000, 8000, 44_100])), int(rng.integers(3, 9))
    return encoder(
        "filterbank",
        sample_rate=rate,
        frame=int(rng.integers(2, 24)),
        bands=bands,
        band_hz=[rate * rng.uniform(0.001, 0.1), rate * rng.uniform(0.2, 0.45)],
        floor=float(rng.choice([0.125, 1, 300])),
        slopes=steps((int(rng.integers(1, bands)), int(rng.integers(4)))),
        peaks=steps((1, int(rng.integers(8))))[: rng.integers(2)],
        changes=steps((1, 0), (int(rng.integers(2, 5)), 3))[: rng.integers(3)],
    )


def random_crossings(rng):
    tick_rate, samples = int(rng.choice([100, 4000, 16_000])), int(rng.choice([1, 1, 2, 5]))
    low = tick_rate * samples * 10 ** rng.uniform(-4, -0.35)
    return encoder(
        "crossings",
        tick_rate=tick_rate,
        sample_rate=tick_rate * samples,
        band_hz=[low, low * 10 ** rng.uniform(0.01, 2)],
        hysteresis=float(rng.choice([0, 0.3, 0.7, 1])),
        silence=float(rng.choice([0, 0.0005, 0.1])),
        **({"falling": "down"} if rng.integers(2) else {}),
    )


def as_words(samples):
    never = np.zeros(len(samples), bool)
    return {"sample": np.asarray(samples, np.int16), "pause": never, "end": never, "learn": never}


def sine(hz, rate=8000, seconds=0.25):
    return np.sin(2 * np.pi * hz * np.arange(int(rate * seconds)) / rate)
