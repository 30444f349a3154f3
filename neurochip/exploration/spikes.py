"""A network's spikes set against the answers that it should give, a block at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import neurochip
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.exploration.answers import Answers, read_expected, read_labels
from neurochip.exploration.measures import Trial
from neurochip.formats.film import Integers
from neurochip.kinds.network.chip import NetworkChip

Events = Iterable[tuple[Integers, Integers]]
"""The ticks and the outputs of each block's spikes."""

_NAME_STRIDE = 1 << 36  # Past any tick and tolerance, so that one sorted key holds name and tick.
_WRONG, _IGNORED = -1, -2
"""For an output with no name among the answers: each spike is a false one, or none counts."""


def spike_shares(spec: Spec, trial: Trial) -> tuple[float, float]:
    """Precision and recall on `test` with learning off, or else on `data` while it is learned."""
    assert trial.data is not None
    chip = neurochip.open(spec)
    outputs = chip.network.output_names
    answers = _answers(trial, trial.test or trial.data, chip.network)
    meanings = _numbered(outputs, answers)
    if trial.labels and (meanings < 0).all():
        meanings = _by_vote(chip, trial.data, _answers(trial, trial.data, chip.network), answers)
        chip = neurochip.open(spec)
    if trial.test:
        chip.train(trial.data)
        chip.reset()
    return match(_events(chip, trial.test or trial.data, not trial.test), meanings, answers)


def _answers(trial: Trial, film: Path, network: NetworkSpec) -> Answers:
    if trial.expected:
        return read_expected(trial.expected, network.output_names, trial.tolerance or 0)
    return read_labels(film, trial.labels or "", network, trial.tolerance or 0)


def _events(chip: NetworkChip, film: Path, learn: bool) -> Iterator[tuple[Integers, Integers]]:
    for start, spikes in chip.play(film, learn=learn):
        rows, outputs = spikes.events()
        yield rows + start + 1, outputs  # Row t is O[t+1].


def _numbered(names: Sequence[str], answers: Answers) -> Integers:
    numbers = {name: number for number, name in enumerate(answers.names)}
    return np.array([numbers.get(name, _WRONG) for name in names])


def _by_vote(chip: NetworkChip, film: Path, taught: Answers, asked: Answers) -> Integers:
    """Each output stands for the label that has over half of its spikes on the training film."""
    spans = _Spans(taught)
    outputs = len(chip.network.output_names)
    votes, totals = np.zeros((len(taught.names), outputs), np.int64), np.zeros(outputs, np.int64)
    for ticks, spiking in _events(chip, film, learn=True):
        totals += np.bincount(spiking, minlength=outputs)
        for label, tally in enumerate(votes):
            tally += np.bincount(spiking[spans.hold(_keys(label, ticks))], minlength=outputs)
    scored = _numbered(taught.names, asked)
    return np.where(2 * votes.max(axis=0) > totals, scored[votes.argmax(axis=0)], _IGNORED)


def match(events: Events, meanings: Integers, answers: Answers) -> tuple[float, float]:
    """The share of spikes that lie in an answer of their name, and of answers that hold one."""
    spans = _Spans(answers)
    answered, spikes, right = np.zeros(len(spans.first), bool), 0, 0
    for ticks, outputs in events:
        names = meanings[outputs]
        keys = np.sort(_keys(names, ticks)[names != _IGNORED])
        spikes, right = spikes + len(keys), right + int(spans.hold(keys).sum())
        answered |= np.searchsorted(keys, spans.first) < np.searchsorted(keys, spans.last, "right")
    return right / max(spikes, 1), float(answered.mean())


def _keys(names: Integers | int, ticks: Integers) -> Integers:
    return names * _NAME_STRIDE + ticks


class _Spans:
    """Answers as ranges of keys, sorted by their starts. They may overlap."""

    def __init__(self, answers: Answers) -> None:
        first, last = _keys(answers.name, answers.first), _keys(answers.name, answers.last)
        order = np.argsort(first)
        self.first, self.last = first[order], last[order]
        self._reach = np.maximum.accumulate(self.last)

    def hold(self, keys: Integers) -> NDArray[np.bool_]:
        latest = np.searchsorted(self.first, keys, "right") - 1
        return (latest >= 0) & (self._reach[latest] >= keys)
