"""Seeded encoders for pictures, and small sets of drawn shapes."""

from functools import partial

import numpy as np
from PIL import Image, ImageDraw

import neurochip
from tests.generators.choices import pick_with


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


def shapes(count, seed, size=(20, 20), ink=255, paper=0):
    """Rings, crosses and triangles at any place: (x, y). A colour for `ink` makes them RGB."""
    rng, pictures = np.random.default_rng(seed), []
    labels = np.arange(count) % 3
    for label in labels:
        picture = Image.new("L" if isinstance(ink, int) else "RGB", size[::-1], paper)
        draw, width = ImageDraw.Draw(picture), max(min(size) // 10, 1)
        (top, left), (bottom, right) = (rng.uniform(*r, 2) * size for r in [(0, 0.3), (0.7, 0.95)])
        if label == 0:
            draw.ellipse([left, top, right, bottom], outline=ink, width=width)
        elif label == 1:
            draw.line([left, top, right, bottom], ink, width)
            draw.line([left, bottom, right, top], ink, width)
        else:
            draw.line(
                [left, bottom, (left + right) / 2, top, right, bottom, left, bottom], ink, width
            )
        pictures.append(np.asarray(picture))
    return np.stack(pictures), labels
