"""A running network."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from neurochip.chip import Chip
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.formats.film import BLOCK_CELLS, Film, as_raster
from neurochip.formats.reading import FilmLike, is_raster, read_film
from neurochip.formats.samples import encoder_model, sample_words, sliced, ticks_in
from neurochip.golden_model.chain import ModelChain
from neurochip.golden_model.network.spikes import Spikes
from neurochip.kinds.network import playback
from neurochip.kinds.network.quality import NetworkMeasure

_SHORTEST_BLOCK = 640  # Ticks. The model pays for every neuron once a block.


class NetworkChip(Chip):
    """A network. Its state carries over from one call to the next.

    A `film` is a sequence of input pulses: a file as for `neurochip run`, a (ticks, inputs) array
    or sparse matrix, a data frame or a dictionary of columns, or a record array of events.
    """

    measure = NetworkMeasure()
    play_file = staticmethod(playback.play_file)

    @cached_property
    def network(self) -> NetworkSpec:
        return self.spec.table(NetworkSpec)

    def run(self, pulses: FilmLike, *, learn: bool = True) -> Spikes:
        """Run exactly the ticks of a (ticks, inputs) array, events, a frame or a file.

        Row t answers tick t. After an `[encoder]`, it takes one whole example of what that reads.
        """
        if self.spec.encoder:
            blocks = self._encoded(pulses, None, learn)
            return Spikes.of(np.concatenate([np.asarray(spikes) for _, spikes in blocks]))
        if not is_raster(pulses):
            pulses = read_film(pulses, self.network)
        raster = as_raster(pulses, len(self.network.inputs))
        words = {"pulses": raster, "learn": np.full(len(raster), bool(learn))}
        return Spikes.of(self.engine.process(words)["spikes"])

    def play(
        self, film: FilmLike, *, ticks: int | None = None, learn: bool = True
    ) -> Iterator[tuple[int, Spikes]]:
        """Run a file or film of any length as it is iterated: each block's first tick and spikes.

        Without `ticks`, it runs on until the last pulse has left every window. After an
        `[encoder]` it ends where that closes the example, and `ticks` can only cut it short.
        """
        if self.spec.encoder:
            yield from self._encoded(film, ticks, learn)
            return
        film = read_film(film, self.network)
        ticks = playback.running_time(film, self.network) if ticks is None else ticks
        # Spikes are packed, so a block can be longer than the number of outputs suggests.
        width = min(len(self.network.output_names) // 4, BLOCK_CELLS // _SHORTEST_BLOCK)
        with tqdm(
            total=ticks, unit="tick", unit_scale=True, disable=None, leave=False, delay=1
        ) as bar:
            for start, pulses in film.blocks(ticks, width):
                yield start, self.run(pulses, learn=learn)
                bar.update(len(pulses))

    def _encoded(self, source: Any, ticks: int | None, learn: bool) -> Iterator[tuple[int, Spikes]]:
        """The chip's results do not say which words were ticks, so a model of the encoder does."""
        if isinstance(source, Film):
            raise InputError("after an [encoder] the chip takes samples, and not pulses")
        shadow, start = encoder_model(self.spec), 0
        shadow.restore(self.engine.state()["encoder"])
        size = max(BLOCK_CELLS // len(self.network.output_names), 64)
        for block in sample_words(self.spec, source, learn=learn):
            for words in sliced(block, size):
                rows = ticks_in(shadow.process(words))
                if ticks is not None and start + len(rows) > ticks:
                    rows = rows[: ticks - start]
                    words = {k: v[: rows.max(initial=-1) + 1] for k, v in words.items()}
                spikes = self.engine.process(words)["spikes"]
                yield start, Spikes.of(spikes if len(rows) == len(spikes) else spikes[rows])
                if (start := start + len(rows)) == ticks:
                    return

    def train(self, *films: FilmLike) -> None:
        """Play films for what they teach alone."""
        for film in films:
            for _ in self.play(film):
                pass

    @property
    def counts(self) -> NDArray[np.int32]:
        """Each neuron's count of hits."""
        if isinstance(self.engine, ModelChain):  # Spares unpacking every history.
            return np.array(self.engine.stages["network"].counts)
        return self.engine.state()["network"]["counts"]

    @property
    def trained(self) -> NDArray[np.bool_]:
        """Whether each neuron is trained."""
        return self.counts >= np.array([neuron.train_at for neuron in self.network.neurons])
