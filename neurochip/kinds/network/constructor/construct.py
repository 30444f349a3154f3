"""The constructor: from films to a network whose neurons those films train.

1. A pattern grows from each input, at each of several stretches. Each step adds the window whose
   pulses accompany the pattern most beyond chance, until none is significant. Chance follows the
   local activity, so bursts of noise are not patterns.
2. The pattern with the greatest likelihood over chance is tuned: the edges of its windows move
   while that catches more occurrences than it admits false ones.
3. Its pulses are taken out, so that its parts are not found again, and the search repeats.
4. The model plays the films, and any neuron that they do not train is dropped.

The result has one layer, no inverted synapses, and neurons that need all their pulses. Two patterns
that differ by no more than their jitter share a neuron. Chance means independent pulses, so noise
with a rhythm of its own, such as the crossings of filtered noise, can earn a neuron. Of films with
over a million pulses, the search reads evenly spaced parts with about that many, so it can miss a
very rare pattern.
"""

import logging
import os
from collections.abc import Sequence
from itertools import islice
from typing import Any, Literal

from neurochip.chip import open as open_chip
from neurochip.chip_spec.errors import CheckFailed, InputError
from neurochip.chip_spec.loading import parse
from neurochip.chip_spec.network.inputs import InputSpec
from neurochip.chip_spec.network.neuron import MAX_COUNT, MAX_DELAY, MAX_STRETCH, MAX_SYNAPSES
from neurochip.chip_spec.network.spec import MAX_LEAK_PERIOD, NetworkSpec
from neurochip.chip_spec.network.templates.library import MAX_NEURONS, synapse
from neurochip.chip_spec.spec import Spec
from neurochip.formats.progress import progress
from neurochip.formats.reading import FilmLike, read_film
from neurochip.formats.sources import as_input_file
from neurochip.kinds.network.chip import NetworkChip
from neurochip.kinds.network.constructor.inference import implied_inputs
from neurochip.kinds.network.constructor.patterns import Pattern, Pulses
from neurochip.kinds.network.constructor.pruning import prune
from neurochip.kinds.network.constructor.search import Search

log = logging.getLogger(__name__)

_ANNOUNCED_PULSES = 250_000  # A search of this many takes seconds.
_SPAN_TICKS = 32
_SOUND_SPAN_SECONDS = 0.02
_HITS_PER_LEAK = 4
_MAX_WINDOWS = 1 << 22  # Inputs times span: the search keeps a count for each.


def construct(
    *films: FilmLike,
    budget: int = 256,
    inputs: Spec | InputSpec | None = None,
    name: str = "constructed",
    span: int | None = None,
    max_synapses: int = 8,
    max_stretch: int = 5,
    train_at: int = 8,
    leak_period: int | Literal["auto"] = 0,
) -> NetworkChip:
    """A chip of at most `budget` neurons, one for each recurring pattern, trained on `films`.

    Its `spec` is the network, and opens blank. `inputs` lends its inputs and encoders; without it
    they are taken from the films. A pattern lasts at most `span` ticks. With `leak_period="auto"`,
    forgetting is as fast as the rarest pattern safely allows.
    """
    if not films:
        raise InputError("the constructor needs at least one file or array")
    # A pipe can be read only once, and finding the inputs is a reading too.
    films = tuple(as_input_file(f) if isinstance(f, str | os.PathLike) else f for f in films)
    known = (
        inputs.table(NetworkSpec) if isinstance(inputs, Spec) else inputs or implied_inputs(films)
    )
    if span is None:
        ticks = _SOUND_SPAN_SECONDS * known.sound.tick_rate if known.sound else 0
        span = min(max(round(ticks), _SPAN_TICKS), MAX_DELAY)
    _check_range("budget", budget, 1, MAX_NEURONS)
    _check_range("span", span, 1, min(MAX_DELAY + 1, _MAX_WINDOWS // len(known.inputs)))
    _check_range("max_synapses", max_synapses, 2, MAX_SYNAPSES)
    _check_range("max_stretch", max_stretch, 1, MAX_STRETCH)
    _check_range("train_at", train_at, 0, MAX_COUNT)

    read = [read_film(film, known) for film in progress(films, "Reading", "inputs")]
    pulses = Pulses.of(read, gap=span + max_stretch)
    if len(pulses.ticks) >= _ANNOUNCED_PULSES:  # A log shows no bars.
        log.info("Searching %s pulses for patterns", f"{len(pulses.ticks):,}")
    found = Search(span, max_synapses, max_stretch, max(train_at, 2)).patterns(pulses)
    patterns = list(progress(islice(found, budget), "Searching", "patterns"))
    if not patterns:
        raise CheckFailed(
            f"no pattern of at most {span} ticks recurs {max(train_at, 2)} times and clearly more "
            "often than chance; try more data, a longer --span or a lower --train-at"
        )
    if leak_period == "auto":
        rarest = min(len(pulses.find(pattern).first) for pattern in patterns)
        leak_period = min(_HITS_PER_LEAK * pulses.length // rarest, MAX_LEAK_PERIOD)
    network = known.model_dump(include=set(InputSpec.known_keys())) | {
        "neurons": _neurons(patterns, known),
        "defaults": {"train_at": train_at},
        "leak_period": leak_period,
    }
    chip = open_chip(parse({"name": name, "network": network}, source="constructed spec"))
    for film in progress(read, "Training", "inputs"):
        chip.train(film)
    chip = prune(chip)
    chip.reset()
    return chip


def _check_range(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} = {value}: must be from {low:,} to {high:,}")


def _neurons(patterns: Sequence[Pattern], known: InputSpec) -> list[dict[str, Any]]:
    stem = "image"
    while any(name.startswith(stem) for name in known.inputs):
        stem += "_"
    return [
        {
            "name": f"{stem}{index}",
            "synapses": [synapse(known.inputs[s], delay, stretch) for s, delay, stretch in pattern],
        }
        for index, pattern in enumerate(patterns)
    ]
