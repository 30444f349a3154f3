"""Seeded encoders for pictures, and small sets of drawn digits."""

from functools import partial

import numpy as np
from PIL import Image, ImageDraw

import neurochip
from tests.generators.choices import pick_with

# The pen's way through each digit, as the column (0 to 4) and row (0 to 8) of each corner.
STROKES = (
    "20 01 04 07 28 47 44 41 20",
    "12 20 28",
    "02 10 30 42 34 08 48",
    "01 20 41 33 14 35 47 28 07",
    "38 30 05 45",
    "40 00 03 33 45 47 28 07",
    "30 12 05 07 28 47 45 24 05",
    "00 40 24 18",
    "20 01 13 35 47 28 07 15 33 41 20",
    "43 24 03 01 20 41 43 36 18",
)


def random_pixels(rng):
    """An encoder alone, with any planes, window and regions."""
    pick = partial(pick_with, rng)
    size = pick(1, 2, 5, 8, 17), pick(2, 3, 8, 13, 33)
    window = [int(rng.integers(1, min(side, 6) + 1)) for side in size]
    regions = [
        int(rng.integers(1, min(s - w + 1, 5) + 1)) for s, w in zip(size, window, strict=True)
    ]
    table = {"type": "pixels", "height": size[0], "width": size[1], "regions": regions}
    table["window"] = [window[0], 1] if regions == [1, 1] else window
    table |= {key: pick(0, 20, 130, 254) for key in ("edge", "tint") if rng.random() < 0.5}
    levels = pick(0, 1, 3) if table.keys() & {"edge", "tint"} else pick(1, 3)
    table["levels"] = sorted(rng.choice([0, 7, 80, 127, 200, 254], levels, replace=False).tolist())
    return neurochip.parse({"name": "sample", "encoder": table})


def digits(count, seed, size=(16, 16), ink=255, paper=0):
    """(x, y) by a shaky pen, at any slant. A colour for `ink` makes them RGB.

    The example `digits` has `digits(400, 0)` to learn and `digits(100, 1)` to test.
    """
    rng, labels, pictures = np.random.default_rng(seed), np.arange(count) % 10, []
    for label in labels:
        corners = np.array([[int(x), int(y)] for x, y in STROKES[label].split()]) - (2, 4)
        shape = np.diag([6.5, 5.2]) + rng.normal(0, 0.6, (2, 2))
        path = (corners + rng.normal(0, 0.25, corners.shape)) @ shape + rng.normal(32, 2, 2)
        picture = Image.new("L" if isinstance(ink, int) else "RGB", (64, 64), paper)
        ImageDraw.Draw(picture).line(path.ravel().tolist(), ink, int(rng.integers(4, 9)), "curve")
        pictures.append(np.asarray(picture.resize(size[::-1], Image.Resampling.BOX)))
    return np.stack(pictures), labels
