"""A classifier for sounds: innate neurons, wired at random to a few frames of the filter bank.

The design looks at up to 400 recordings. It starts from 8,000 samples a second, or more if the
sounds are high, and from frames of 16 ms, halved or doubled until a typical recording has 12 to 128
of them. It then tries other rates, frames, inverted synapses and 32 bands with a small chip, and
takes one only if it is clearly better on recordings that were held out.

The network is one folded layer, with four synapses a neuron on the last eight frames. It has 2,048
neurons, or on an iCE40 1,024, or as many as fit. There it leaves three RAM blocks free, of which
the serial link takes one.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.encoder.pcm import HIGHEST_SHARE
from neurochip.chip_spec.engine import TICK
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.loading import parse
from neurochip.chip_spec.network.layer import LOGIC_ROWS
from neurochip.flow import quick
from neurochip.formats.examples import Examples
from neurochip.formats.sound import sound_words
from neurochip.golden_model.chain import model_of
from neurochip.kinds.classifier.choosing import largest_fitting, plainest_or_better
from neurochip.kinds.classifier.design import Tables, fits, with_spares
from neurochip.kinds.encoder.filterbank.survey import Survey
from neurochip.toolchain.devices import device_named

_RATES = 2000, 8000, 16_000, 32_000, 48_000
_SPEECH_RATE = 8000
_FRAME_SECONDS = 0.016
_FEWEST_FRAMES, _MOST_FRAMES = 12, 128
_LOWEST_SHARE = 1 / 80
_MAX_DELAY = 7
_NEURONS, _ICE40_NEURONS, _NEURONS_STEP = 2048, 1024, 16
"""On an iCE40, a frame must pass through the network between two samples at 12 MHz."""
_SPARE_BLOCKS = 3
"""For the serial link or a bus."""
_TRIAL_NEURONS, _FOLDS, _PASSES = 512, 3, 5
_DOUBT = 2.5
"""How many standard errors better than the plainer choice another must be."""

_COMMENTS = {
    "encoder": "16-bit samples. The host converts other rates, and mixes stereo.",
    "encoder.frame": "Samples a tick.",
    "encoder.band_hz": "The centres of the lowest and the highest band.",
    "encoder.tail": "Empty ticks after a recording, which keep it apart from the next.",
    "network": "Each pattern is a random choice of slopes, peaks and changes of the spectrum.",
}


def design(examples: Examples, device: str, seed: int) -> Tables:
    survey = Survey.of(examples, seed, _SPEECH_RATE)
    rates = sorted({min(rate, max(survey.rate, 1000)) for rate in _RATES})
    least = max(_SPEECH_RATE, 1.25 * survey.pitch_hz / HIGHEST_SHARE)
    rate = next((rate for rate in rates if rate >= least), rates[-1])
    frames = survey.seconds / _FRAME_SECONDS
    doublings = math.log2(frames / min(max(frames, _FEWEST_FRAMES), _MOST_FRAMES))
    scale = 2.0 ** (math.ceil(doublings) if doublings > 0 else math.floor(doublings))
    choice = _Choice(survey, examples.classes, seed, rate, scale * _FRAME_SECONDS)

    choice = choice.or_better([replace(choice, rate=other) for other in rates if other != rate])
    seconds = choice.frame_seconds
    choice = choice.or_better([replace(choice, frame_seconds=seconds * k) for k in (0.25, 4)])
    choice = choice.or_better([replace(choice, inverted=0), replace(choice, inverted=2)])
    choice = choice.or_better([replace(choice, bands=32)])

    small = device_named(device).family == "ice40"
    sizes = range(_ICE40_NEURONS if small else _NEURONS, 0, -_NEURONS_STEP)
    neurons = largest_fitting(sizes, lambda size: _leaves_room(choice.tables(size, small), device))
    if not neurons:
        raise InputError(f"no chip for {len(examples.classes):,} classes fits the {device}")
    return choice.tables(neurons, small) | {"comments": _COMMENTS}


def _leaves_room(tables: Tables, device: str) -> bool:
    part = device_named(device)
    if part.family == "ice40":
        plan = ChipPlan(parse({"name": "trial"} | with_spares(tables)))
        if quick.tally_of(plan, part.family).ram_blocks + _SPARE_BLOCKS > part.ram_blocks:
            return False
    return fits(tables, device)


@dataclass(frozen=True, eq=False)
class _Choice:
    survey: Survey
    classes: tuple[str, ...]
    seed: int
    rate: int
    frame_seconds: float
    inverted: int = 1
    bands: int = 16

    def tables(self, neurons: int, wiring_in_logic: bool = False) -> Tables:
        encoder = {
            "type": "filterbank",
            "sample_rate": self.rate,
            "frame": min(max(round(self.rate * self.frame_seconds), 2), 65_536),
            "bands": self.bands,
            "band_hz": [math.ceil(self.rate * _LOWEST_SHARE), int(self.rate * HIGHEST_SHARE)],
            "tail": _MAX_DELAY + 1,
        }
        patterns = {
            "template": "random",
            "name": "pattern",
            "size": neurons,
            "synapses": 4,
            "inverted": self.inverted,
            "max_delay": _MAX_DELAY,
            "seed": self.seed,
        } | ({"period": LOGIC_ROWS} if wiring_in_logic else {})
        network = {"architecture": "folded", "defaults": {"train_at": 0}, "neurons": [patterns]}
        classifier = {"classes": list(self.classes), "margin": 3}
        return {"encoder": encoder, "network": network, "classifier": classifier}

    def or_better(self, others: list["_Choice"]) -> "_Choice":
        return plainest_or_better([self, *others], _DOUBT)

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        """Whether a small chip names each recording of the survey, when that was held out."""
        spec = parse({"name": "trial"} | with_spares(self.tables(_TRIAL_NEURONS)))
        encoder, network, classifier = model_of(spec).stages.values()
        frames = []
        for recording in self.survey.recordings:
            results = map(encoder.process, sound_words(spec.stages[0].table, recording))
            frames.append(np.concatenate([r["pulses"][r[TICK] != 0] for r in results]))
        pulses, starts = np.concatenate(frames), np.cumsum([0, *map(len, frames[:-1])])
        spikes = network.process({"pulses": pulses, "learn": np.zeros(len(pulses), bool)})["spikes"]
        features = np.maximum.reduceat(np.asarray(spikes), starts)
        labels, rng = self.survey.labels, np.random.default_rng(self.seed)

        def named(chosen: NDArray[np.intp], learn: bool) -> NDArray[Any]:
            ends = np.ones(len(chosen), bool)
            words = {"spikes": features[chosen], "label": labels[chosen]}
            words |= {"end": ends, "learn": ends & learn}
            return np.asarray(classifier.process(words)["predicted"])

        by_class, right = np.argsort(labels, kind="stable"), np.zeros(len(labels), bool)
        for fold in range(_FOLDS if len(labels) >= _FOLDS else 0):
            taught = np.setdiff1d(by_class, held_out := by_class[fold::_FOLDS])
            classifier.forget()
            named(np.concatenate([rng.permutation(taught) for _ in range(_PASSES)]), learn=True)
            right[held_out] = named(held_out, learn=False) == labels[held_out]
        return right
