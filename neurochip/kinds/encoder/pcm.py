"""The calls of the encoders that take sound."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip import Chip
from neurochip.chip_spec.encoder.pcm import PcmSpec
from neurochip.chip_spec.engine import TICK, Words
from neurochip.chip_spec.spec import Spec
from neurochip.formats.sound import sound_words
from neurochip.sim.stimulus import Script
from neurochip.sim.stimulus.encoder.alone import play


class SoundChip(Chip):
    """State carries over from one call to the next."""

    @staticmethod
    def read(table: PcmSpec, source: Any) -> Iterator[Words]:
        """A file, a pair (samples, rate), or samples at the encoder's rate, as its words."""
        return sound_words(table, source)

    @staticmethod
    def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
        return play(_words(spec, path, ticks), {"words": 0, "ticks": 0})

    def encode(self, source: Any) -> NDArray[np.uint8]:
        """The (ticks, pulses) of anything that `read` takes."""
        blocks = map(self.engine.process, _words(self.spec, source))
        return np.concatenate(
            [np.asarray(b["pulses"])[b[TICK] != 0 if TICK in b else ...] for b in blocks]
        )


def _words(spec: Spec, source: Any, most: int | None = None) -> Iterator[Words]:
    encoder = spec.encoder
    assert isinstance(encoder, PcmSpec)
    for words in sound_words(encoder, source):
        words = {name: field[:most] for name, field in words.items()}
        yield words | {"learn": np.ones(len(words["sample"]), np.uint8)}
        if most is not None and not (most := most - len(words["sample"])):
            return
