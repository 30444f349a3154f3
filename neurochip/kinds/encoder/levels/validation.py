"""How well a network's spikes tell the classes apart, judged on the training examples alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.samples import encoder_model, ended, ticks_in
from neurochip.formats.series import Floats
from neurochip.golden_model.network.model import NetworkModel
from neurochip.kinds.encoder.levels.chip import LevelsChip

_WORD = 64
_MOST_TICKS = 1024
_RIDGE = 0.1


def words_of(table: LevelsSpec, series: Floats) -> Words:
    blocks = list(ended(LevelsChip.read(table, series.T)))
    words = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    return words | {"learn": np.zeros_like(words["end"])}


def spikes_of(spec: Spec, examples: Sequence[Floats]) -> list[NDArray[np.uint64]]:
    """For each example, (words, neurons) with a bit for each tick."""
    table, encoder = spec.table(LevelsSpec), encoder_model(spec)
    network, found = NetworkModel(spec.stage(NetworkSpec)), []
    for series in examples:
        results = encoder.process(words_of(table, series))
        pulses = results["pulses"][ticks_in(results)[:_MOST_TICKS]]
        network.reset()
        found.append(
            network.process({"pulses": pulses, "learn": np.zeros(len(pulses))})["spikes"].words
        )
    return found


def features_of(spikes: Sequence[NDArray[np.uint64]], parts: int, span: int) -> NDArray[np.bool_]:
    """(examples, parts, neurons), as the classifier would gather them."""
    part = np.minimum(np.arange(_WORD * max(map(len, spikes))) // span, parts - 1)
    masks = np.packbits(part == np.arange(parts)[:, None], axis=1, bitorder="little").view("<u8")
    return np.array([(masks[:, : len(words), None] & words).any(axis=1) for words in spikes])


def separation(features: NDArray[np.bool_], labels: NDArray[np.intp]) -> float:
    """From -1 to 1: the mean lead, squashed, of each example's own class when it is left out.

    Ridge regression stands in for the chip's rule, as it gives every such lead from one inverse.
    Leads vary far less with chance than a count of mistakes does, which matters on small sets.
    """
    rows = features.reshape(len(features), -1).astype(np.float32)
    kernel = (rows @ rows.T).astype(np.float64)
    spread = kernel.diagonal().mean() - kernel.mean()
    if spread <= 0 or len(np.unique(labels)) < 2:
        return -1.0
    inverse = np.linalg.inv(kernel + kernel.mean() + _RIDGE * spread * np.eye(len(rows)))
    own: Any = labels[:, None] == np.unique(labels)
    wanted = 2.0 * own - 1
    scores = wanted - inverse @ wanted / inverse.diagonal()[:, None]
    leads = scores[own] - np.where(own, -np.inf, scores).max(axis=1)
    return float(np.tanh(2 * leads).mean())
