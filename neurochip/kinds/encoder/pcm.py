"""The calls of the encoders that take sound."""

from collections.abc import Iterator
from typing import Any

from neurochip.chip_spec.engine import Words
from neurochip.formats.sound import sound_words
from neurochip.kinds.encoder.chip import EncoderChip


class SoundChip(EncoderChip):
    """State carries over from one call to the next."""

    @staticmethod
    def read(table: Any, source: Any) -> Iterator[Words]:
        """A file, a pair (samples, rate), or samples at the encoder's rate, as its words."""
        return sound_words(table, source)
