"""The automaton's calls, the same on every engine."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip import Chip, Taught
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import Engine, Words
from neurochip.chip_spec.errors import CheckFailed, InputError
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of
from neurochip.kinds.automaton import detection, playback, training, wording
from neurochip.kinds.automaton.corpus import Corpus, Source
from neurochip.kinds.automaton.detection import Calibration, Verdict
from neurochip.kinds.automaton.quality import AutomatonMeasure
from neurochip.kinds.automaton.symbols import Codec, Indices, Symbols
from neurochip.kinds.automaton.training import Accuracy, Lesson

MAX_RECALL = 100_000_000
_REPLAY_BATCH = 1 << 16


@dataclass(frozen=True)
class Scores:
    """An entry for each symbol, and a last one for the end mark if that was sent."""

    predicted: NDArray[Any]
    """Indices; but tokens where the symbols were given as integers that are tokens."""
    best: NDArray[Any]
    """The predicted symbol's score. 0 means that nothing was associated with those before."""
    support: NDArray[Any]
    """The score of the symbol that came."""
    surprise: NDArray[Any]
    """Under the Hebbian rule, how many taps had never met it. Under the error rule, by how much it
    fell short of leading by `margin`."""
    alarm: NDArray[Any]
    """Whether the surprise reached the threshold."""


class AutomatonChip(Chip):
    """A sequence memory. Symbols are text, tokens, or integers.

    Integers are tokens where the alphabet lists numbers, and symbol indices otherwise.

    A call on one sequence starts a new one, or goes on with the last if given `resume=True`.
    A call on a `source` takes a file, or a list of sequences.
    """

    measure = AutomatonMeasure()
    play_file = staticmethod(playback.play_file)

    def __init__(self, spec: Spec, engine: Engine) -> None:
        super().__init__(spec, engine)
        self.automaton = spec.table(AutomatonSpec)
        self.codec = Codec(self.automaton)
        self.alone, self.memory = spec, engine
        """The spec and the engine that take symbols."""
        self.log = self.automaton.log
        """How files are read."""
        self._start_due = self._ended = False

    def learn(self, symbols: Symbols, *, resume: bool = False, end: bool = True) -> Scores:
        """Predict each symbol, then learn it. With boundaries, `end` closes the sequence."""
        return Scores(**self._hear(symbols, resume=resume, end=end, learn=True))

    def score(self, symbols: Symbols, *, resume: bool = False, end: bool = False) -> Scores:
        """Predict each symbol, and learn nothing."""
        return Scores(**self._hear(symbols, resume=resume, end=end, learn=False))

    def recall(self, cue: Symbols, length: int, *, resume: bool = False) -> Any:
        """The next `length` symbols, in the form of the cue. An end mark stops them early."""
        if not (isinstance(length, int | np.integer) and 0 <= length <= MAX_RECALL):
            raise InputError(f"length is {length!r}; it must be from 0 to {MAX_RECALL:,}")
        self.score(cue, resume=resume)
        parts = [np.empty(0, np.int32)]
        for done in range(0, length, _REPLAY_BATCH):
            nothing = np.zeros(min(_REPLAY_BATCH, length - done), np.int32)
            predicted = self._send(nothing, replay=True, learn=False)["predicted"]
            ends = np.flatnonzero(predicted == self.automaton.symbols)
            parts.append(predicted[: ends[0]] if len(ends) else predicted)
            if len(ends):
                self._ended = True
                break
        indices = np.concatenate(parts).astype(np.int32)
        if isinstance(cue, str):
            return self.codec.decode(indices)
        if self.codec.spelled(cue):
            return [self.codec.names[i] for i in indices]
        return self.codec.integers(indices)

    def scores(self, cue: Symbols) -> NDArray[np.int32]:
        """The score of every symbol, and of the end mark, after `cue`. The chip does not move."""
        twin = model_of(self.alone, self.engine.state())
        twin.reset()
        self.alone.kind.load("chip")(self.alone, twin).score(cue)
        return np.asarray(twin.stages["automaton"].scores())

    def probabilities(self, cue: Symbols) -> NDArray[np.float64]:
        """`scores` as shares of their sum; equal shares where nothing is associated."""
        scores = self.scores(cue)
        return scores / scores.sum() if scores.any() else np.full(len(scores), 1 / len(scores))

    def learn_all(self, source: Source, *, passes: int = 1, check: bool = True) -> Lesson:
        """Learn every sequence, up to `passes` times until they replay, and set the threshold
        if the spec has `false_alarms`.

        With `check`, a rate out of reach then raises `CheckFailed`.
        """
        self._start_due = self._ended = False
        corpus = self.corpus(source, mine=True)
        lesson = training.teach(self.alone, self.memory, corpus, passes)
        self.templates = corpus.templates
        if lesson.calibration:
            self._settle(lesson.calibration, check)
        return lesson

    def teach(self, path: Path, passes: int | None = None) -> Taught:
        lesson = self.learn_all(path, passes=passes or 1, check=False)
        text = wording.describe_lesson(self.automaton, lesson, threshold := self.threshold)
        failure = lesson.calibration.failure if lesson.calibration else None
        return Taught(text, asdict(lesson) | {"threshold": threshold}, failure)

    def predict_all(self, source: Source, *, learn: bool = True) -> Accuracy:
        """Predict each symbol of every sequence, then learn it."""
        self._start_due = self._ended = False
        corpus = self.corpus(source, once=True, mine=True)
        accuracy = training.predict(self.automaton, self.memory, corpus, learn)
        if learn:
            self.templates = corpus.templates
        return accuracy

    def detect(self, source: Source) -> list[Verdict]:
        """A verdict on each line. A symbol outside the alphabet is an anomaly."""
        corpus = self.corpus(source, allow_unseen=True, once=True)
        verdicts = self._detect(corpus)
        for verdict in verdicts:
            verdict.session, verdict.event_line = corpus.locate(verdict.line, verdict.position)
            if self.log.raw:
                verdict.expected = self._template(verdict.expected)
                verdict.found = verdict.found if verdict.unseen else self._template(verdict.found)
        return verdicts

    def calibrate(self, source: Source, false_alarms: float, *, check: bool = True) -> Calibration:
        """Set the threshold from normal sequences that the chip has not learned.

        With `check`, a rate out of reach then raises `CheckFailed`.
        """
        corpus = self.corpus(source, allow_unseen=True)
        peaks = np.array([verdict.surprise for verdict in self._detect(corpus)])
        detection.refuse_learned(self.alone, corpus, peaks)
        return self._settle(detection.calibrate(self.automaton, peaks, false_alarms), check)

    def _settle(self, found: Calibration, check: bool) -> Calibration:
        self.threshold = found.threshold
        if check and found.failure:
            raise CheckFailed(found.failure)
        return found

    def corpus(self, source: Source, **options: bool) -> Corpus:
        """The passages of `source`, as this chip reads it. The options are those of `Corpus`."""
        self._check_takes_symbols()
        return Corpus(self.automaton, source, log=self.log, templates=self.templates, **options)

    def _check_takes_symbols(self) -> None:
        if self.alone.encoder:
            raise InputError(playback.TAKES_NUMBERS)

    def _template(self, name: str | None) -> str | None:
        number = self.codec.index.get(name or "", len(self.templates))
        return self.templates[number] if number < len(self.templates) else name

    def _detect(self, corpus: Corpus) -> list[Verdict]:
        self._start_due = self._ended = False
        return detection.detect(self.automaton, self.memory, corpus)

    @property
    def false_alarms(self) -> float | None:
        """The share of normal sequences that the spec lets be flagged."""
        return self.automaton.false_alarms

    @property
    def threshold(self) -> float:
        """The surprise at which the alarm rises. It is part of the learned state."""
        return int(self.engine.state()["automaton"]["threshold"][0])

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 1 <= value <= self.automaton.surprise_max or value % 1:
            limit = self.automaton.surprise_max
            raise InputError(f"the threshold is {value:g}; it must be from 1 to {limit}, and whole")
        state = self.engine.state()
        state["automaton"]["threshold"][:] = value
        self.engine.restore(state)

    def fullness(self) -> training.Fullness:
        """How much of the memory is in use."""
        return training.fullness(self.automaton, self.engine.state()["automaton"]["weights"])

    def reset(self) -> None:
        super().reset()
        self._start_due = self._ended = False

    def _hear(self, symbols: Symbols, *, resume: bool, end: bool, learn: bool) -> Words:
        indices = self.codec.encode(symbols)
        if resume and self._ended:
            raise InputError("the last sequence has ended; to go on with one, pass end=False to it")
        self._start_due |= not resume
        self._ended = end and self.automaton.boundaries
        if self._ended:
            indices = np.append(indices, np.int32(self.automaton.symbols))
        results = self._send(indices, replay=False, learn=learn)
        if self.codec.has_numbers and self.codec.spelled(symbols) is None:
            results["predicted"] = self.codec.integers(results["predicted"])
        return results

    def _send(self, symbols: Indices, *, replay: bool, learn: bool) -> Words:
        """A start that found no symbol to go with waits for the next."""
        start = np.zeros(len(symbols), bool)
        start[:1] = self._start_due
        self._start_due &= not len(symbols)
        flags = {"replay": np.full(len(symbols), replay), "learn": np.full(len(symbols), learn)}
        self._check_takes_symbols()
        results = self.memory.process({"symbol": symbols, "start": start} | flags)
        # Engines differ in their integer types, and a narrow one would wrap in users' sums.
        return {
            name: np.asarray(values, bool if name == "alarm" else np.int32)
            for name, values in results.items()
        }
