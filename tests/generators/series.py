"""Tables of the levels encoder, and labelled series of our own making."""

import numpy as np

import neurochip

SHAPES = {"up": lambda t: t, "down": lambda t: 1 - t, "peak": lambda t: 1 - abs(2 * t - 1)}
SHAPES["wave"] = lambda t: 0.5 + 0.5 * np.sin(4 * np.pi * t)


def random_table(rng):
    bits, lags = int(rng.integers(2, 9)), sorted({*rng.integers(1, 5, rng.integers(3)).tolist()})
    top = (1 << bits) - 1

    def some(low, least=0):
        return sorted({*rng.integers(low, top + 1, rng.integers(least, 4)).tolist()})

    channels = [
        {"column": f"c{k}", "levels": some(1, 1), "slopes": [some(1 - top) for _ in lags]}
        for k in range(rng.integers(1, 4))
    ]
    counts = {key: int(rng.integers(1, 4)) for key in ("every", "parts", "span")}
    keys = {"bits": bits, "lags": lags, "smoothing": int(rng.integers(3)), "channels": channels}
    return {"type": "levels"} | counts | keys


def shapes(count, seed=0, names=("up", "down", "peak")):
    """`count` series of each class, sorted by class: (2, ticks), with the shape in channel 0."""
    rng, series = np.random.default_rng(seed), []
    for name in np.repeat(names, count):
        t = np.linspace(0, 1, rng.integers(16, 22))
        series.append(np.stack([SHAPES[name](t), 0 * t]) + rng.normal(0, 0.04, (2, len(t))))
    return series, np.repeat(names, count)


def write_folder(folder, series, labels):
    for number, (values, label) in enumerate(zip(series, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        np.savetxt(
            folder / label / f"{number}.csv", values.T, "%.4f", ",", header="x,y", comments=""
        )
    return folder


SMALL = """
name = "shapes"

[encoder]
type = "levels"
bits = 6
lags = [2]
parts = 2
span = 10
rest = 5
channels = [
  { column = "x", range = [-0.5, 1.5], levels = [0.25, 0.5, 0.75], slopes = [[-0.05, 0.05]] },
  { column = "y", range = [-1, 1], levels = [0] },
]

[network]
defaults = { train_at = 0 }
neurons = [
  { template = "random", name = "n", size = 48, synapses = 3, inverted = 1, max_delay = 5 },
]

[classifier]
classes = ["down", "peak", "up"]
capacity = 4
"""


def small_spec(folder, text=SMALL):
    (folder / "chip.toml").write_text(text)
    return neurochip.load(folder / "chip.toml")
