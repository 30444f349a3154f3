"""Writes the inputs of the example `gesture`: a simulated accelerometer on a wrist, in g."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HOME = Path(__file__).parent.parent / "neurochip/examples/gesture"
LONGEST = 48
TURN = 2 * np.pi

# The acceleration along x, y and z, as the gesture runs from t = 0 to 1.
GESTURES = {
    "circle": lambda t: (np.cos(TURN * t), np.sin(TURN * t), 0 * t),
    "left": lambda t: (-np.sin(TURN * t), 0 * t, 0 * t),
    "right": lambda t: (np.sin(TURN * t), 0 * t, 0 * t),
    "shake": lambda t: (np.sin(3 * TURN * t), 0.4 * np.sin(3 * TURN * t), 0 * t),
    "lift": lambda t: (0 * t, 0 * t, np.sin(TURN * t)),
    "knock": lambda t: (0 * t, np.cos(2 * TURN * t) ** 9, 0 * t),
}


def performed(name: str, rng: np.random.Generator) -> NDArray[np.float64]:
    """(3, LONGEST) at some speed, strength and tilt, with gravity and noise, padded with NaN."""
    ticks = int(rng.integers(32, LONGEST + 1))
    t = np.linspace(-rng.uniform(0, 0.2), 1 + rng.uniform(0, 0.2), ticks).clip(0, 1)
    swell = np.sin(np.pi * t).clip(0) ** 0.4 * rng.uniform(0.4, 1.3)
    motion = np.array(GESTURES[name](t ** rng.uniform(0.75, 1.3))) * swell + [[0], [0], [1]]
    tilt = rng.normal(0, 0.15, (3, 3))
    felt = (np.eye(3) + tilt - tilt.T) @ motion + rng.normal(0, 0.12, (3, ticks))
    return np.pad(felt.round(2), ((0, 0), (0, LONGEST - ticks)), constant_values=np.nan)


def main() -> None:
    rng, known = np.random.default_rng(0), list(GESTURES)[:-1]
    for file, names, each in ("train", known, 40), ("test", known, 20), ("knock", ["knock"], 8):
        y = np.repeat(names, each)
        x = np.array([performed(name, rng) for name in y], np.float16)
        np.savez_compressed(HOME / f"{file}.npz", x=x, y=y)
    for file, name in ("input", "circle"), ("knock", "knock"):
        rows = performed(name, rng).T
        rows = rows[~np.isnan(rows[:, 0])]
        np.savetxt(HOME / f"{file}.csv", rows, "%.2f", ",", header="x,y,z", comments="")


if __name__ == "__main__":
    main()
