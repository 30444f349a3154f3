"""A running filter-bank encoder."""

from neurochip.kinds.encoder.pcm import SoundChip


class FilterbankChip(SoundChip):
    """`encode` gives a row for each frame, and then one for each pause of the `tail`."""
