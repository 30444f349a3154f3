"""The calls of a chip that ends in an alarm, the same on every engine."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip import Taught
from neurochip.chip_spec.alarm.spec import ONE, AlarmSpec
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.encoder.quantiser.spec import QuantiserSpec
from neurochip.chip_spec.engine import Engine, StageState, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.formats.readings import read_readings
from neurochip.kinds.alarm import calibration, stream
from neurochip.kinds.alarm.held_out import Sequences, Surprises, unlearned_surprises
from neurochip.kinds.alarm.stream import Feeder, Rows
from neurochip.kinds.automaton import detection, playback, training, wording
from neurochip.kinds.automaton.chip import AutomatonChip, Scores
from neurochip.kinds.automaton.corpus import Corpus, Passage, Source
from neurochip.kinds.automaton.detection import Calibration, Verdict
from neurochip.kinds.automaton.symbols import UNSEEN, Symbols
from neurochip.kinds.automaton.training import Lesson, Replay
from neurochip.sim.stimulus import Script

log = logging.getLogger(__name__)

OTHER = "<other>"
"""If the alphabet has this token, it stands in for every token that the alphabet lacks."""


@dataclass(frozen=True)
class AlarmScores(Scores):
    """The automaton's results, and the alarm's score after each symbol."""

    score: NDArray[np.float64]
    """In surprises. A sequence's is the last."""


class AlarmChip(AutomatonChip):
    """A monitor. With a quantiser it watches numbers; otherwise it has the automaton's calls.

    Scores and thresholds are counted in surprises.
    """

    def __init__(self, spec: Spec, engine: Engine) -> None:
        super().__init__(spec, engine)
        self.alarm = spec.table(AlarmSpec)
        self.quantiser = spec.encoder if isinstance(spec.encoder, QuantiserSpec) else None
        self.column = self.quantiser.column if self.quantiser else None
        """The column of a file or a frame that holds the readings."""
        self._feeder = self.quantiser and Feeder(self.quantiser)

    @staticmethod
    def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
        return (stream if spec.encoder else playback).play_file(path, spec, ticks)

    @property
    def false_alarms(self) -> float | None:
        return self.alarm.false_alarms or self.automaton.false_alarms

    @property
    def threshold(self) -> float:
        """The score at which the alarm rises. It is part of the learned state."""
        return int(self.engine.state()["alarm"]["threshold"][0]) / ONE

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 0 < value <= (limit := self.alarm.score_max // ONE):
            raise InputError(f"the threshold is {value}; it must be above 0 and at most {limit}")
        state = self.engine.state()
        state["alarm"]["threshold"][:] = math.ceil(value * ONE)
        self.engine.restore(state)

    def reset(self) -> None:
        super().reset()
        self._feeder = self.quantiser and Feeder(self.quantiser)

    def teach(self, path: Path, passes: int | None = None) -> Taught:
        if self.quantiser:
            lesson = self._learn_stream(path, passes or 1)
            learned = wording.count(lesson.symbols, "reading")
        else:
            lesson = self.learn_all(path, passes=passes or 1, check=False)
            learned = " in ".join(
                map(wording.count, (lesson.symbols, lesson.sequences), ("symbol", "sequence"))
            )
        found, threshold = lesson.calibration, self.threshold
        text = f"Learned {learned}. The memory is {lesson.fullness.overall:.1%} full.\n"
        text += wording.describe_calibration(found) if found else f"The threshold is {threshold:g}."
        result = asdict(lesson) | {"threshold": threshold}
        del result["replay"]
        return Taught(text, result, found.failure if found else None)

    # Streams of numbers

    def watch(self, source: Any, *, learn: bool = True) -> Rows:
        """Score each reading, then learn it. Each call goes on with the stream of the last.

        `source` is a file, a frame, or numbers with NaN for a missing one.
        """
        empty = Rows(np.empty(0), np.empty(0), np.empty(0, bool))
        blocks = (vars(rows).values() for rows in (empty, *self.follow(source, learn=learn)))
        value, score, alarm, time = zip(*blocks, strict=True)
        join = np.concatenate
        return Rows(join(value), join(score), join(alarm), list(chain(*time)))

    def follow(self, source: Any, *, learn: bool = True) -> Iterator[Rows]:
        """`watch` a block at a time, in bounded memory. A pipe's rows are given as they come."""
        if not self._feeder:
            raise InputError(
                'watch needs an [encoder] of type "quantiser"; for sequences of tokens, use detect'
            )
        if not self.alarm.endless:
            raise InputError(
                f'a stream has no end, so it needs score = "rise" under [alarm], not '
                f'"{self.alarm.score}", which is for sequences'
            )
        for values, times in read_readings(source, self.column):
            results = self.engine.process(self._feeder.words(values, learn=learn))
            score, alarm = np.asarray(results["score"]), np.asarray(results["alarm"], bool)
            yield Rows(values, score / ONE, alarm, times)

    @property
    def warm_up_left(self) -> int:
        """The rows that it has still to learn before it may raise an alarm."""
        return int(self.engine.state()["alarm"].get("warm_up", [0])[0])

    def _learn_stream(self, path: Path, passes: int) -> Lesson:
        """Then what is watched is a new stream, and need not go on where this one ended."""
        if passes != 1:
            raise InputError("--passes does not apply: a stream is learned once, as it comes")
        self.reset()
        blocks = (rows.score[~np.isnan(rows.value)] for rows in self.follow(path))
        scores = np.concatenate([np.empty(0, np.int32), *(_whole(each) for each in blocks)])
        if not len(scores):
            raise InputError(f"{path}: has no readings")
        self.reset()
        found = None
        if self.false_alarms:
            found = calibration.for_stream(
                self.alarm, scores[len(scores) // 2 :], self.false_alarms
            )
            self.threshold = found.threshold
        return Lesson(len(scores), 1, 1, Replay(0, 0, None), self.fullness(), found)

    # Sequences of symbols

    def learn(self, symbols: Symbols, *, resume: bool = False, end: bool = True) -> AlarmScores:
        return _scores(self._hear(symbols, resume=resume, end=end, learn=True))

    def score(self, symbols: Symbols, *, resume: bool = False, end: bool = False) -> AlarmScores:
        return _scores(self._hear(symbols, resume=resume, end=end, learn=False))

    def learn_all(self, source: Source, *, passes: int = 1, check: bool = True) -> Lesson:
        """Learn every sequence `passes` times, and set the threshold if the spec has
        `false_alarms`. With `check`, a rate out of reach then raises `CheckFailed`."""
        training.check_passes(passes)
        self._start_due = self._ended = False
        corpus = self.corpus(source, mine=True, allow_unseen=OTHER in self.codec.index)
        # Reading everything first means that a bad file leaves the memory as it was.
        normal, before = self.sequences(corpus), self.engine.state()["automaton"]
        if strangers := {name for passage in corpus for name in passage.unseen.values()}:
            message = "%s: learned %s outside the alphabet, such as %.60r, as %s"
            log.warning(
                message, corpus.name, wording.count(len(strangers), "token"), min(strangers), OTHER
            )
        for _ in range(passes):
            learned = training.predict(self.automaton, self.engine, self._passages(corpus), True)
        self.templates, found = corpus.templates, None
        # A few more lines for a memory that is in use say less than its threshold does.
        enough = self.alarm.endless or learned.sequences >= training.LEAST_FOR_CALIBRATION
        if (rate := self.false_alarms) and (enough or not before["weights"].any()):
            surprises = self._held_out(normal, before, passes)
            found = self._calibration(normal, surprises, rate)
            if not self.alarm.endless:
                apart = self._held_out(normal.in_blocks(), before, passes)
                floor = calibration.with_drift(found, self._calibration(normal, apart, rate))
                found = calibration.for_sequences(self.alarm, surprises, normal.starts, rate, floor)
            self._settle(found, check)
        lesson = learned.symbols, learned.sequences, passes, Replay(0, 0, None), self.fullness()
        return Lesson(*lesson, found)

    def calibrate(self, source: Source, false_alarms: float, *, check: bool = True) -> Calibration:
        corpus = self.corpus(source, allow_unseen=True)
        normal = self.sequences(corpus)
        twin = training.twin(self.spec, self.engine)
        surprises = normal.play(twin, np.ones_like(normal.starts))
        if not surprises.any() and len(normal.firsts) >= detection.FEWEST_TO_SUSPECT:
            twin.forget()
            if normal.any_in_sequence(self._held_out(normal, twin.state(), 1) > 0).mean() > 0.5:
                raise detection.already_learned(corpus.name, len(normal.firsts))
        return self._settle(self._calibration(normal, surprises, false_alarms), check)

    def _check_takes_symbols(self) -> None:
        if self.quantiser:
            raise InputError("this chip takes numbers, not symbols: use watch")

    def _held_out(self, normal: Sequences, before: StageState, passes: int) -> Surprises:
        return unlearned_surprises(self.spec.stage(AutomatonSpec), normal, before, passes)

    def _calibration(self, normal: Sequences, surprises: Surprises, rate: float) -> Calibration:
        if not self.alarm.endless:
            return calibration.for_sequences(self.alarm, surprises, normal.starts, rate)
        scores = calibration.word_scores(self.alarm, surprises, normal.starts)
        return calibration.for_stream(self.alarm, scores, rate)

    def _passages(self, corpus: Corpus) -> Iterator[Passage]:
        """For raw lines, a symbol that has no template yet stands in for an unknown line."""
        for passage in corpus:
            spare = self.log.raw and len(corpus.templates) < self.automaton.symbols
            other = self.automaton.symbols - 1 if spare else self.codec.index.get(OTHER)
            if other is not None and passage.unseen:
                symbols = np.where(passage.symbols == UNSEEN, np.int32(other), passage.symbols)
                passage = replace(passage, symbols=symbols)
            yield passage

    def sequences(self, corpus: Corpus, folds: int = 10) -> Sequences:
        """Those that have a symbol outside the alphabet are flagged anyway, and so left out."""
        parts = [(p.symbols.astype(np.int32), p.positions == 0) for p in self._passages(corpus)]
        if not parts:
            raise InputError(f"{corpus.name}: no symbols to read")
        symbols, starts = map(np.concatenate, zip(*parts, strict=True))
        found = Sequences.dealt(symbols, starts, folds)
        known = ~found.any_in_sequence(found.symbols < 0)
        if not known.any():
            raise InputError(f"{corpus.name}: every sequence has a symbol outside the alphabet")
        return Sequences(found.symbols[known], found.starts[known], found.folds[known])

    def _detect(self, corpus: Corpus) -> list[Verdict]:
        self._start_due = self._ended = False
        passages = self._passages(corpus)
        return detection.detect(self.automaton, self.engine, corpus, self.alarm, passages)


def _whole(scores: NDArray[np.float64]) -> NDArray[np.int64]:
    return (scores * ONE).astype(np.int64)


def _scores(results: Words) -> AlarmScores:
    return AlarmScores(**results | {"score": results["score"] / ONE})
