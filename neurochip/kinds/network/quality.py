"""A network's spikes set against the answers that it should give, a block at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neurochip.chip import open as open_chip
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.flow.trial import Measure, Score, Trial, f1_score
from neurochip.formats.film import Integers
from neurochip.kinds.network.answers import Answers, read_expected, read_labels
from neurochip.kinds.network.listing import Events, events_of

_NAME_STRIDE = 1 << 36  # Past any tick and tolerance, so that one sorted key holds name and tick.
_WRONG, _IGNORED = -1, -2
"""For an output with no name among the answers: each spike is a false one, or none counts."""


class NetworkMeasure(Measure):
    options = "data", "test", "expected", "labels", "tolerance"

    def name(self, trial: Trial) -> str:
        if (trial.expected is None) == (trial.labels is None):
            raise InputError(
                "say what the network should answer, with either --expected FILE (spikes as "
                "tick,neuron or start,end,neuron) or --labels COLUMN (a column of the data)"
            )
        return "spike F1"

    def score(self, spec: Spec, trial: Trial) -> Score:
        """On `test` with learning off, or else on `data` while it is learned."""
        chip, network, data = open_chip(spec), spec.table(NetworkSpec), trial.files["data"]
        answers = _answers(trial, trial.test or data, network)
        meanings = _numbered(network.output_names, answers)
        if trial.labels and (meanings < 0).all():
            taught, events = _answers(trial, data, network), events_of(open_chip(spec).play(data))
            meanings = _by_vote(events, len(meanings), taught, answers)
        if trial.test:
            chip.train(data)
            chip.reset()
        events = events_of(chip.play(trial.test or data, learn=not trial.test))
        return f1_score(*match(events, meanings, answers))


def _answers(trial: Trial, film: Path, network: NetworkSpec) -> Answers:
    if trial.expected:
        return read_expected(trial.expected, network.output_names, trial.tolerance or 0)
    return read_labels(film, trial.labels or "", network, trial.tolerance or 0)


def _numbered(names: Sequence[str], answers: Answers) -> Integers:
    numbers = {name: number for number, name in enumerate(answers.names)}
    return np.array([numbers.get(name, _WRONG) for name in names])


def _by_vote(events: Events, outputs: int, taught: Answers, asked: Answers) -> Integers:
    """Each output stands for the label that has over half of its spikes on the training film."""
    spans = _Spans(taught)
    votes, totals = np.zeros((len(taught.names), outputs), np.int64), np.zeros(outputs, np.int64)
    for ticks, spiking in events:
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
