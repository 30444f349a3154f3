"""A classifier for series or a table: thresholds at quantiles, and neurons wired at random.

The design reads 300 to 600 examples, drawn from the classes in turn, or fewer if they hold over 8
million values.

- A range is a channel's middle 99% and a quarter more on each side, in 12 bits. A channel that
  never varies is left out.
- Each channel gets 5 levels, and 5 slopes over 1 and over 4 ticks. A feature of a table gets 7
  levels. A threshold moves into a wide gap between values if one is near.
- Up to 2,048 innate neurons, as the RAM allows, each ask for some pulses and for the absence of as
  many. Their delays reach 5%, 15% or 40% of an example. The network is folded.
- Weights have 8 bits, and the margin is 4. An answer is unsure under a quarter of the lead that
  this asks for.

The rest is chosen by validation on those examples, a choice at a time:

1. The channels: as many as fit, up to 64 (192 features), or only 8. Those that differ most between
   the classes come first. A table of 16 features or more is also tried as one channel in time.
2. The pace: up to 64 or 256 ticks in an example of the median length, with and without smoothing.
3. The synapses: 4 or 6, and for a table also 2 or 3.
4. With each of those, the parts: 1, 2, 4 or 8, with the neurons that each leaves room for.

The measure is the mean lead of each example's own class when it is left out of a ridge regression
on the chip's features. It only ranks the choices, and no weight from it reaches the spec.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.loading import parse
from neurochip.chip_spec.stage import Stage
from neurochip.formats.examples import Examples
from neurochip.formats.series import numbered
from neurochip.golden_model.encoder.levels.fast import LevelsModel
from neurochip.kinds.classifier.design import Tables, capacity_for, fits
from neurochip.kinds.encoder.levels.survey import Survey
from neurochip.kinds.encoder.levels.validation import features_of, separation, spikes_of, words_of
from neurochip.toolchain.devices import Device, device_named

_BITS = 12
_LEVELS, _SLOPES, _TABLE_LEVELS = 5, 5, 7
_LAGS = 1, 4
_TICKS = 256, 64
"""The most ticks in an example of the usual length, at a fine pace and at a coarse one."""
_REACHES = {"near": 0.05, "middle": 0.15, "far": 0.4}
"""The longest delay of each group of neurons, as a share of an example."""
_PARTS = 1, 2, 4, 8
_MOST_NEURONS, _FEWEST_NEURONS = 2048, 24
_WEIGHT_BITS, _MARGIN = 8, 4.0
_MOST_CHANNELS, _FEW_CHANNELS, _MOST_FEATURES = 64, 8, 192
_SERIES_FROM_FEATURES = 16

_COMMENTS = {
    "encoder": "A pulse for each level that a measurement reaches, and for each slope.",
    "encoder.columns": "What an example has.",
    "encoder.bits": "The host scales each range to samples of this width.",
    "encoder.every": "Samples in a tick.",
    "encoder.smoothing": "A running mean of about 2^smoothing samples.",
    "encoder.lags": "Slopes are changes over this many ticks.",
    "encoder.parts": "Spans of time that the classifier tells apart.",
    "encoder.rest": "Quiet ticks after an example: at least the longest delay.",
    "network": "Each neuron fires on a random pattern of pulses that are there and that are not.",
    "classifier.margin": "Learn until the label leads by this much for each active feature.",
    "classifier.unsure_below": "About a quarter of the lead that learning aims for.",
}


def design(examples: Examples, device: str, seed: int) -> Tables:
    survey, part = Survey.of(examples, seed), device_named(device)
    if not survey.ranges:
        raise InputError(f"{examples.origin}: no channel varies, so there is nothing to learn from")
    surveys = [survey]
    if examples.modality == "table" and len(survey.columns) >= _SERIES_FROM_FEATURES:
        surveys.append(survey.as_one_channel())
    starts = [c for s in surveys for c in _Choice.starts(s, part, examples.classes, seed)]
    choice = _best(starts)
    choice = _best([choice, *choice.other_paces()])
    others = (6,) if choice.ticks > 1 else (2, 3, 6)
    choice = _best([choice, *(replace(choice, synapses=count) for count in others)])

    parts, neurons = choice.trial.parts, choice.neurons(choice.trial.parts)
    while True:
        if parts * neurons < _FEWEST_NEURONS or neurons < len(choice.delays):
            classes = len(examples.classes)
            raise InputError(f"no chip for {classes:,} classes fits the {device}; choose a larger")
        if fits(tables := choice.tables(parts, neurons), device):
            break
        neurons = neurons * 7 // 8
    tables["classifier"]["unsure_below"] = max(1, int(choice.trial.activity * neurons))
    return tables | {"comments": _COMMENTS}


def _best(choices: list["_Choice"]) -> "_Choice":
    fitting = [choice for choice in choices if choice.can_fit]
    return max(fitting or choices, key=lambda choice: choice.trial.separation)


@dataclass(frozen=True)
class _Trial:
    separation: float
    parts: int
    activity: float
    """The features that an example has, for each neuron."""


@dataclass(frozen=True, eq=False)
class _Choice:
    survey: Survey
    device: Device
    classes: tuple[str, ...]
    seed: int
    channels: int
    """How many of the survey's ranking are used."""
    every: int
    smoothing: int = 0
    synapses: int = 4

    @classmethod
    def starts(
        cls, survey: Survey, device: Device, classes: tuple[str, ...], seed: int
    ) -> Iterator["_Choice"]:
        """At the coarse pace: as many channels as fit, and of many channels also only a few."""
        channels = min(len(survey.ranges), _MOST_CHANNELS if survey.length > 1 else _MOST_FEATURES)
        choice = cls(survey, device, classes, seed, channels, -(-survey.length // _TICKS[-1]))
        while choice.channels > 1 and not choice.can_fit:
            choice = replace(choice, channels=choice.channels * 2 // 3)
        yield choice
        if choice.channels > _FEW_CHANNELS * 3 // 2:
            yield replace(choice, channels=_FEW_CHANNELS)

    @cached_property
    def can_fit(self) -> bool:
        """With at least a quarter of the neurons that it is meant to have."""
        return fits(self.tables(1, max(self.neurons(1) // 4, len(self.delays))), self.device.name)

    def other_paces(self) -> Iterator["_Choice"]:
        """Smoothing takes out noise, but with it any detail that is quicker than a tick."""
        for every in dict.fromkeys(-(-self.survey.length // ticks) for ticks in _TICKS):
            for smoothing in dict.fromkeys([0, min(every.bit_length() - 1, 12)]):
                if (every, smoothing) != (self.every, self.smoothing):
                    yield replace(self, every=every, smoothing=smoothing)

    @cached_property
    def trial(self) -> _Trial:
        """With its best number of parts. More parts leave room for fewer neurons."""
        tables = self.tables(1, self.neurons(1))
        spec = parse({"name": "trial", "encoder": tables["encoder"], "network": tables["network"]})
        spikes, trials = spikes_of(spec, self.survey.series), []
        for parts in (parts for parts in _PARTS if parts == 1 or 2 * parts <= self.ticks):
            kept = np.linspace(0, spikes[0].shape[1] - 1, self.neurons(parts)).astype(int)
            features = features_of(spikes, parts, self._span(parts))[..., kept]
            trials.append(
                _Trial(separation(features, self.survey.labels), parts, parts * features.mean())
            )
        return max(trials, key=lambda trial: trial.separation)

    @property
    def ticks(self) -> int:
        return -(-self.survey.length // self.every)

    @property
    def delays(self) -> dict[str, int]:
        if self.ticks == 1:
            return {"pattern": 0}
        return {name: max(1, int(share * self.ticks)) for name, share in _REACHES.items()}

    def neurons(self, parts: int) -> int:
        """About as many as the RAM holds weights and wiring for, beside the pulses' histories."""
        rows, width = (256, 16) if self.device.family == "ice40" else (512, 32)
        copy = -(-self._pulses // rows) * -(-(max(self.delays.values()) + 1) // width)
        left = (self.device.ram_blocks - self.synapses * copy) * rows * width
        each = capacity_for(len(self.classes)) * parts * _WEIGHT_BITS + 16 * self.synapses
        return max(min(int(0.85 * left) // each, _MOST_NEURONS), len(self.delays))

    def tables(self, parts: int, neurons: int) -> Tables:
        encoder = dict(self._encoder)
        channels = encoder.pop("channels")
        encoder |= {"parts": parts, "span": self._span(parts)} if parts > 1 else {}
        encoder |= {"rest": max(self.delays.values()), "channels": channels}
        # With very few pulses and no delays, a neuron would ask for a pulse and for its absence.
        synapses = self.synapses if self.ticks > 1 else min(self.synapses, self._pulses)
        wiring = {"synapses": synapses, "inverted": synapses // 2, "seed": self.seed}
        groups = [
            {"template": "random", "name": name, "size": neurons // len(self.delays)}
            | {"max_delay": delay}
            | wiring
            for name, delay in self.delays.items()
        ]
        return {
            "encoder": encoder,
            "network": {
                "architecture": "folded",
                "defaults": {"train_at": 0},
                "neurons": groups,
            },
            "classifier": {
                "classes": list(self.classes),
                "weight_bits": _WEIGHT_BITS,
                "margin": _MARGIN,
            },
        }

    def _span(self, parts: int) -> int:
        """A pattern is seen only after its delays, so the spans reach past the end."""
        return -(-(self.ticks + max(self.delays.values()) // 2) // parts)

    @cached_property
    def _pulses(self) -> int:
        return len(LevelsSpec.model_validate(self._encoder).comparisons)

    @cached_property
    def _encoder(self) -> dict[str, Any]:
        """Thresholds at the quantiles of what the encoder itself measures."""
        survey, lags = self.survey, [lag for lag in _LAGS if 2 * lag <= self.ticks]
        used, columns = sorted(survey.ranking[: self.channels]), survey.columns
        encoder: dict[str, Any] = {"type": "levels"}
        if len(used) < len(columns):
            encoder["columns"] = len(columns) if columns == numbered(len(columns)) else columns
        encoder |= {"bits": _BITS, "every": self.every, "smoothing": self.smoothing, "lags": lags}
        channels = [{"column": columns[c], "range": survey.ranges[c]} for c in used]

        probes = [
            channel | {"levels": [sum(survey.ranges[c]) / 2], "slopes": [[0.0]] * len(lags)}
            for c, channel in zip(used, channels, strict=True)
        ]
        table = LevelsSpec.model_validate(encoder | {"channels": probes})
        model, seen = LevelsModel(Stage(table)), []
        for series in survey.series:
            measured, _, tick = model.measure(words_of(table, series))
            seen.append(measured[:, tick != 0][:, : 4 * _TICKS[0]].astype(np.int32))
        measures = np.hstack(seen).reshape(len(used), 1 + len(lags), -1)

        count = _LEVELS if lags else _TABLE_LEVELS
        for c, channel, (values, *changes) in zip(used, channels, measures, strict=True):
            low, high = survey.ranges[c]
            step = (high - low) / table.top
            channel["levels"] = _thresholds(values, count, low, step) or [(low + high) / 2]
            if lags:
                channel["slopes"] = [_thresholds(change, _SLOPES, 0, step) for change in changes]
        return encoder | {"channels": channels}


def _thresholds(codes: NDArray[Any], count: int, low: float, step: float) -> list[float]:
    """Near the quantiles of `codes`, each midway between two that occur, in the data's units."""
    distinct = np.unique(codes)
    if len(distinct) < 2:
        return []
    quantiles = np.quantile(codes, np.arange(1, count + 1) / (count + 1), method="nearest")
    places = np.searchsorted(distinct, quantiles)
    # A value that fills several quantiles, such as a resting sensor's, is cut off on both sides.
    repeats = np.r_[False, places[1:] == places[:-1]]
    places = (places + repeats).clip(1, len(distinct) - 1)
    # Where the values fall into clusters, the gap between two is a better place.
    shares = (np.arange(count + 1) + 0.5) / (count + 1)
    bounds = np.searchsorted(distinct, np.quantile(codes, shares, method="nearest"))
    for index, (first, last) in enumerate(pairwise(bounds)):
        gaps = np.diff(distinct[first : last + 1])
        if len(gaps) > 2 and 2 * gaps.max() > gaps.sum():
            places[index] = first + 1 + gaps.argmax()
    above = np.unique(places)
    middles = (distinct[above - 1] + distinct[above] + 1) // 2 - 0.5
    digits = 1 + math.floor(-math.log10(step))
    return [round(low + middle * step, digits) + 0.0 for middle in middles.tolist()]
