"""How long a film plays, and a film as the stimulus of a co-simulation."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.network.layering import settling_ticks
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.film import BLOCK_CELLS, Film
from neurochip.formats.reading import read_film
from neurochip.formats.samples import first_words, sample_words, sliced
from neurochip.golden_model.network.spikes import Spikes
from neurochip.sim.stimulus import Control, Script

_BENCH_WIDTH = 1024  # Keeps a bench's batches to a few thousand ticks.


def running_time(film: Film, network: NetworkSpec) -> int:
    """The whole film, and then until its last pulse has passed through every layer's windows."""
    if film.last_pulse is None:
        return film.ticks
    return max(film.ticks, film.last_pulse + settling_ticks(network))


def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
    """Play a file as `run` would."""
    network = spec.table(NetworkSpec)
    spikes = np.zeros(len(network.output_names), np.int64)
    for words in _words(path, spec, ticks):
        results = yield words
        spikes += Spikes.of(results["spikes"]).totals()
    counts = (yield Control.STATE)["network"]["counts"]
    return {
        "neurons": len(counts),
        "neurons trained": int(np.sum(counts >= [neuron.train_at for neuron in network.neurons])),
        "outputs": len(spikes),
        "outputs that fired": int(np.count_nonzero(spikes)),
        "spikes": int(spikes.sum()),
    }


def _words(path: Path, spec: Spec, ticks: int | None) -> Iterator[Words]:
    network = spec.table(NetworkSpec)
    width = max(_BENCH_WIDTH, len(network.sources))
    if spec.encoder:
        for block in first_words(sample_words(spec, path), ticks):
            yield from sliced(block, BLOCK_CELLS // width + 1)
        return
    film = read_film(path, network)
    for _, pulses in film.blocks(running_time(film, network) if ticks is None else ticks, width):
        yield {"pulses": pulses, "learn": np.ones(len(pulses), bool)}
