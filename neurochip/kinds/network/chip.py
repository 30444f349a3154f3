"""A running network."""

import os
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from neurochip.chip import Chip
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.formats.film import as_raster
from neurochip.formats.frames import as_frame
from neurochip.formats.reading import FilmLike, read_film
from neurochip.golden_model.chain import ModelChain
from neurochip.golden_model.network.spikes import Spikes
from neurochip.kinds.network import playback
from neurochip.kinds.network.quality import NetworkMeasure


class NetworkChip(Chip):
    """State carries over from one call to the next."""

    measure = NetworkMeasure()
    play_file = staticmethod(playback.play_file)

    @cached_property
    def network(self) -> NetworkSpec:
        return self.spec.table(NetworkSpec)

    def run(self, pulses: FilmLike, *, learn: bool = True) -> Spikes:
        """Run exactly the ticks of a (ticks, inputs) array, frame or file. Row t is O[t+1]."""
        if isinstance(pulses, str | os.PathLike) or as_frame(pulses):
            pulses = read_film(pulses, self.network)
        raster = as_raster(pulses, len(self.network.inputs))
        words = {"pulses": raster, "learn": np.full(len(raster), bool(learn))}
        return Spikes.of(self.engine.process(words)["spikes"])

    def play(
        self, film: FilmLike, *, ticks: int | None = None, learn: bool = True
    ) -> Iterator[tuple[int, Spikes]]:
        """Run a file or film of any length as it is iterated: each block's first tick and spikes.

        Without `ticks`, it runs on until the last pulse has left every window.
        """
        film = read_film(film, self.network)
        ticks = playback.running_time(film, self.network) if ticks is None else ticks
        # Spikes are packed, so a block can be longer than the number of outputs suggests.
        width = len(self.network.output_names) // 4
        with tqdm(
            total=ticks, unit="tick", unit_scale=True, disable=None, leave=False, delay=1
        ) as bar:
            for start, pulses in film.blocks(ticks, width):
                yield start, self.run(pulses, learn=learn)
                bar.update(len(pulses))

    def train(self, *films: FilmLike) -> None:
        """Play films for what they teach alone."""
        for film in films:
            for _ in self.play(film):
                pass

    @property
    def counts(self) -> NDArray[np.int32]:
        """Each neuron's count N."""
        if isinstance(self.engine, ModelChain):  # Spares unpacking every history.
            return np.array(self.engine.stages["network"].counts)
        return self.engine.state()["network"]["counts"]

    @property
    def trained(self) -> NDArray[np.bool_]:
        """For each neuron, whether its image is formed."""
        return self.counts >= np.array([neuron.train_at for neuron in self.network.neurons])
