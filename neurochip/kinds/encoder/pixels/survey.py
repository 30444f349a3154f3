"""What a sample of pictures says about the size and the thresholds that would suit them."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurochip.chip_spec.encoder.pixels.spec import MAX_SIDE
from neurochip.chip_spec.errors import InputError
from neurochip.formats.examples import Examples
from neurochip.formats.picture import Pixels, fitted, open_picture

MOST_PIXELS = 1024
"""Larger pictures are shrunk to about this."""
_MOST_PICTURES, _FEWEST_PICTURES, _MEASURED = 2400, 300, 15
_DECODED_PIXELS = 200_000_000
_FAINTEST_TINT, _COLOURED_SHARE = 12, 0.01


@dataclass(frozen=True, eq=False)
class Survey:
    grey: Pixels
    colour: Pixels | None
    """The same pictures, unless they are all but grey."""
    labels: NDArray[np.intp]

    @classmethod
    def of(cls, examples: Examples, seed: int) -> Self:
        sample = examples.sample(_MOST_PICTURES, seed)
        sizes = [_opened(sample, index).size for index in range(min(len(sample), _MEASURED))]
        width, height = np.median(sizes, axis=0)
        count = min(len(sample), max(int(_DECODED_PIXELS / (height * width)), _FEWEST_PICTURES))
        scale = min(1, math.sqrt(MOST_PIXELS / (height * width)), MAX_SIDE / max(height, width))
        shape = max(round(height * scale), 1), max(round(width * scale), 2)

        greys, colours = [], []
        for index in range(count):
            picture = _opened(sample, index)
            greys.append(fitted(picture, *shape, colour=False))
            colours.append(fitted(picture, *shape, colour=True))
        colour = np.stack(colours)
        coloured = np.mean(_tints(colour) > _FAINTEST_TINT) > _COLOURED_SHARE
        return cls(np.stack(greys), colour if coloured else None, sample.labelled()[:count])

    @property
    def level(self) -> int:
        """One level: between the mean and Otsu's threshold, so that faint strokes count as ink."""
        counts = np.bincount(self.grey.ravel(), minlength=256) / self.grey.size
        mean, share = self.grey.mean(), np.cumsum(counts)[:-1]
        apart = (mean * share - np.cumsum(counts * np.arange(256))[:-1]) ** 2
        between = apart / np.maximum(share * (1 - share), 1e-9)
        otsu = np.flatnonzero(between == between.max()).mean()
        return _step((mean + otsu) / 2)

    @property
    def light(self) -> bool:
        """Whether the pictures are dark on light."""
        return bool(np.mean(self.grey > self.level) > 0.6)

    @property
    def levels(self) -> list[int]:
        """Three levels, spread over all but the commonest shade, which is often a background."""
        shades = self.grey[self.grey != np.bincount(self.grey.ravel()).argmax()]
        if not shades.size:
            return [self.level]
        # A shade that is brighter than the rest is told from them by the level below it.
        quantiles = np.quantile(shades, [1 / 6, 1 / 2, 5 / 6], method="nearest")
        return sorted({_step(shade - (shade > self.level)) for shade in quantiles.tolist()})

    def edge(self, share: float) -> int:
        """The step that this share of the changes from one pixel to the next reach."""
        changes = np.abs(np.diff(self.grey.astype(np.int16), axis=2))
        return _reached_by(changes[changes > 0], share)

    @property
    def tint(self) -> int:
        assert self.colour is not None
        tints = _tints(self.colour)
        return _reached_by(tints[tints > _FAINTEST_TINT], 0.75) // 2


def _opened(examples: Examples, index: int) -> Image.Image:
    source = examples[index]
    try:
        return open_picture(source)
    except InputError as error:
        if not isinstance(source, np.ndarray):
            raise
        raise InputError(f"{examples.name(index)}: {error}") from None


def _tints(colour: Pixels) -> NDArray[np.int16]:
    """How far red and blue are from green."""
    tints: NDArray[np.int16] = np.abs(colour[..., ::2].astype(np.int16) - colour[..., 1:2])
    return tints


def _reached_by(amounts: NDArray[Any], share: float) -> int:
    return _step(np.quantile(amounts, 1 - share) - 1) if amounts.size else 0


def _step(value: Any) -> int:
    return min(max(int(value), 0), 254)
