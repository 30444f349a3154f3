"""A running encoder for pictures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip import Chip
from neurochip.chip_spec.encoder.pixels.spec import PixelsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.formats.picture import read_pictures
from neurochip.sim.stimulus import Script
from neurochip.sim.stimulus.encoder.alone import play


class PixelsChip(Chip):
    """Each call takes one whole picture."""

    @staticmethod
    def read(table: PixelsSpec, source: Any) -> Iterator[Words]:
        """A file or an array as the encoder's words."""
        yield PixelsChip.read_batch(table, [source])

    @staticmethod
    def read_batch(table: PixelsSpec, stack: Any) -> Words:
        """The words of several pictures, one after another."""
        pictures = read_pictures(stack, table.height, table.width, colour=table.colour)
        return {"pixel": pictures.reshape(-1, *pictures.shape[3:])}

    @staticmethod
    def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
        words = {name: field[:ticks] for name, field in _words(spec, path).items()}
        return play([words], {"words": 0, "ticks": 0})

    def encode(self, source: Any) -> NDArray[np.uint8]:
        """The pulses of a picture, with a row for each pixel."""
        return np.asarray(self.engine.process(_words(self.spec, source))["pulses"])


def _words(spec: Spec, source: Any) -> Words:
    [words] = PixelsChip.read(spec.table(PixelsSpec), source)
    count = len(words["pixel"])
    return words | {"end": np.arange(count) == count - 1, "learn": np.ones(count, bool)}
