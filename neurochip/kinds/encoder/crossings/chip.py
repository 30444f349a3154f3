"""A running zero-crossing encoder."""

from neurochip.kinds.encoder.pcm import SoundChip


class CrossingsChip(SoundChip):
    """`encode` gives a row for each tick: the rising crossings, and the falling if it has them."""
