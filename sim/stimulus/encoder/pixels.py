"""Pictures for a bench: noise, patches, and values that just meet each comparison."""

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.pixels.spec import PixelsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.stimulus.encoder.alone import milestones, stimulus

__all__ = ["milestones", "stimulus", "words"]


def words(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    """Mostly whole pictures, each with its `end`. Some are cut short, and some run on."""
    pixels = spec.table(PixelsSpec)
    area = pixels.height * pixels.width
    samples, ends, have = [], [], 0
    while have <= count:
        manner = rng.integers(8)
        length = area if manner else int(rng.integers(1, rng.choice([2, area]) + 1))
        samples.append(_picture(pixels, rng).reshape(area, -1)[:length])
        ends.append((np.arange(length) == length - 1) & (manner != 1))
        have += length
    pixel = np.concatenate(samples)[:count]
    return {
        "pixel": pixel if pixels.colour else pixel[:, 0],
        "end": np.concatenate(ends)[:count],
        "learn": np.ones(count, bool),
    }


def _picture(pixels: PixelsSpec, rng: np.random.Generator) -> NDArray[np.uint8]:
    shape = pixels.height, pixels.width, 3 if pixels.colour else 1
    steps = [step for step in (pixels.edge, pixels.tint) if step is not None]
    match rng.integers(5):
        case 0:
            shades = np.arange(256)
        case 1 | 2:
            shades = np.array([0, 255])
        case 3 if steps:
            step = rng.choice(steps)
            shades = rng.integers(255 - step) + np.array([0, step, step + 1])
        case _:
            shades = np.add.outer(pixels.levels or [127], [0, 1]).ravel()
    picture = rng.choice(shades, (*shape[:2], rng.choice([1, shape[2]])))
    if rng.random() < 0.3:  # Patches, as a picture has.
        picture = picture.repeat(3, axis=0).repeat(3, axis=1)[: shape[0], : shape[1]]
    return np.broadcast_to(picture, shape).astype(np.uint8)
