"""A running encoder for pictures."""

from collections.abc import Iterator
from typing import Any

from neurochip.chip_spec.encoder.pixels.spec import PixelsSpec
from neurochip.chip_spec.engine import Words
from neurochip.formats.picture import read_pictures
from neurochip.kinds.encoder.chip import EncoderChip


class PixelsChip(EncoderChip):
    """Each call takes one whole picture, and `encode` gives a row for each pixel."""

    @staticmethod
    def read(table: PixelsSpec, source: Any) -> Iterator[Words]:
        """A file or an array as the encoder's words."""
        yield PixelsChip.read_batch(table, [source])

    @staticmethod
    def read_batch(table: PixelsSpec, stack: Any) -> Words:
        """The words of several pictures, one after another."""
        pictures = read_pictures(stack, table.height, table.width, colour=table.colour)
        return {"pixel": pictures.reshape(-1, *pictures.shape[3:])}
