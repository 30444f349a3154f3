"""A chip that is only an encoder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip import Chip
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.formats.samples import first_words, sample_words, ticks_in
from neurochip.sim.stimulus import Script
from neurochip.sim.stimulus.encoder.alone import play


class EncoderChip(Chip):
    """Each type of encoder adds its `read`, through which every chip that has it takes data."""

    @staticmethod
    def read(table: Any, source: Any) -> Iterator[Words]:
        """One file or array as the encoder's own fields, in blocks."""
        raise NotImplementedError

    @staticmethod
    def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
        return play(first_words(sample_words(spec, path), ticks), {"words": 0, "ticks": 0})

    def encode(self, source: Any) -> NDArray[np.uint8]:
        """The (ticks, pulses) of anything that `read` takes."""
        blocks = map(self.engine.process, sample_words(self.spec, source))
        return np.concatenate([np.asarray(block["pulses"])[ticks_in(block)] for block in blocks])
