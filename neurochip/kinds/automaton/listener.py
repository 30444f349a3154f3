"""The calls of a chip whose automaton follows a network."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.encoder.pcm import PcmSpec
from neurochip.chip_spec.engine import Engine, State, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.kinds.automaton import detection, recordings, training
from neurochip.kinds.automaton.chip import AutomatonChip, Scores
from neurochip.kinds.automaton.corpus import Corpus, Source
from neurochip.kinds.automaton.detection import Verdict
from neurochip.kinds.automaton.symbols import END_NAME, Symbols
from neurochip.kinds.automaton.training import Accuracy, Lesson

log = logging.getLogger(__name__)

_SCORES = tuple(Scores.__annotations__)


@dataclass(frozen=True)
class Heard(Scores):
    """The symbols of a recording, and the automaton's results for them and for the end mark."""

    symbols: list[str]
    ticks: NDArray[np.int64]
    """The word of the recording, such as the sample, at which each result came."""


class _Direct:
    """The chip as a plain automaton's `Engine`: symbols reach the automaton past the network."""

    def __init__(self, spec: Spec, engine: Engine) -> None:
        self._spec, self._engine = spec, engine

    def process(self, words: Words) -> Words:
        results = self._engine.process(recordings.direct_words(self._spec, words))
        return {name: results[name] for name in _SCORES}

    def reset(self) -> None:
        self._engine.reset()

    def forget(self) -> None:
        self._engine.forget()

    def state(self) -> State:
        return self._engine.state()

    def restore(self, state: State) -> None:
        self._engine.restore(state)


class _Played(_Direct):
    """Asked about the symbols of recordings that were just played, it gives the chip's results."""

    def __init__(self, spec: Spec, engine: Engine, heard: list[Heard]) -> None:
        super().__init__(spec, engine)
        sounded = [each for each in heard if each.symbols]
        self._left = {k: np.concatenate([getattr(each, k) for each in sounded]) for k in _SCORES}

    def process(self, words: Words) -> Words:
        count, left = len(words["learn"]), self._left
        self._left = {name: values[count:] for name, values in left.items()}
        return {name: values[:count] for name, values in left.items()}


class ListenerChip(AutomatonChip):
    """A file is a recording, which the whole chip hears as one sequence, and a folder has several.

    Symbols that are given as such, like a cue, go straight to the automaton.
    """

    play_file = staticmethod(recordings.play_file)

    def __init__(self, spec: Spec, engine: Engine) -> None:
        super().__init__(spec, engine)
        keys = self.automaton.model_dump(exclude={"held"}, exclude_defaults=True)
        self.alone = Spec(name=spec.name, seed=spec.seed, automaton=AutomatonSpec(**keys))
        self.memory = _Direct(spec, engine)

    def hear(self, recording: Any, *, learn: bool = False) -> Heard:
        """Reset the chip and play it a file, or an array such as its first stage takes."""
        self.reset()
        parts, ticks, sent = [], [], 0
        for words in recordings.recorded_words(self.spec, recording, learn=learn):
            results = self.engine.process(words)
            steps = np.flatnonzero(results["heard"] | words["direct"])
            parts.append({name: np.asarray(values)[steps] for name, values in results.items()})
            ticks.append(sent + steps)
            sent += len(words["learn"])
        if not parts:
            raise InputError(f"{recordings.name_of(recording)}: is empty")
        whole = {k: np.concatenate([part[k] for part in parts]).astype(np.int32) for k in parts[0]}
        symbols = [self.codec.names[j] for j in whole["found"][whole["heard"] != 0]]
        scores: Words = {name: whole[name] for name in _SCORES} | {"alarm": whole["alarm"] != 0}
        return Heard(**scores, symbols=symbols, ticks=np.concatenate(ticks))

    def recall(self, cue: Symbols | Path, length: int, *, resume: bool = False) -> Any:
        """A `Path` is a recording of the cue, and is answered with text."""
        if isinstance(cue, Path):
            cue = " ".join(self._some([self.hear(cue)], cue)[0])
        return super().recall(cue, length, resume=resume)

    def learn_all(self, source: Source, *, passes: int = 1, check: bool = True) -> Lesson:
        if not isinstance(source, str | os.PathLike):
            return super().learn_all(source, passes=passes, check=check)
        training.check_passes(passes)
        if any(neuron.count_max for neuron in self.spec.table(NetworkSpec).neurons):
            self._train_network(source, passes)
            return super().learn_all(source, passes=passes, check=check)
        for done in range(1, passes + 1):  # noqa: B007
            heard = self._hear_all(source, learn=True)
            lesson = training.teach(self.alone, *self._played(heard, source), 1)
            if not lesson.replay.errors:
                break
        if lesson.calibration:
            self._settle(lesson.calibration, check)
        return replace(lesson, passes=done)

    def predict_all(self, source: Source, *, learn: bool = True) -> Accuracy:
        if not isinstance(source, str | os.PathLike):
            return super().predict_all(source, learn=learn)
        heard = self._hear_all(source, learn=learn)
        return training.predict(self.automaton, *self._played(heard, source), learn)

    def detect(self, source: Source) -> list[Verdict]:
        """A verdict on each recording. One in which nothing is heard is anomalous."""
        if not isinstance(source, str | os.PathLike):
            return super().detect(source)
        files, encoder = recordings.recordings_in(Path(source)), self.spec.encoder
        return [
            self._judge(number, file, encoder.rate if isinstance(encoder, PcmSpec) else None)
            for number, file in enumerate(files, 1)
        ]

    def corpus(self, source: Source, **options: bool) -> Corpus:
        if isinstance(source, str | os.PathLike):
            source = self._some(self._hear_all(source, learn=False), source)
        return super().corpus(source, **options)

    def _train_network(self, path: Any, passes: int) -> None:
        """Alone, as the automaton would learn a faulty order from neurons that are still silent."""
        before, network = self.engine.state()["automaton"], self.spec.table(NetworkSpec)
        try:
            for _ in range(passes):
                self._hear_all(path, learn=True)
        finally:
            state = self.engine.state()
            self.engine.restore(state | {"automaton": before})
        counts, outputs = state["network"]["counts"], network.output_neurons
        neurons = network.neurons
        if silent := [neurons[n].name for n in outputs if counts[n] < neurons[n].train_at]:
            names = ", ".join(silent[:8]) + ", ..." * (len(silent) > 8)
            log.warning("Not trained yet, and so not heard: %s. More --passes may help.", names)

    def _judge(self, number: int, file: Path, rate: int | None) -> Verdict:
        heard = self.hear(file)
        if heard.symbols:
            [verdict] = detection.detect(self.automaton, *self._played([heard], file))
        else:
            most = self.automaton.surprise_max
            verdict = Verdict(number, True, most, position=1, found=END_NAME, score=most)
        verdict.line, verdict.session, verdict.heard = number, file.name, heard.symbols
        if heard.symbols and verdict.position:
            verdict.tick = int(heard.ticks[verdict.position - 1])
            verdict.seconds = verdict.tick / rate if rate else None
        return verdict

    def _hear_all(self, path: Any, *, learn: bool) -> list[Heard]:
        return [self.hear(file, learn=learn) for file in recordings.recordings_in(Path(path))]

    def _played(self, heard: list[Heard], source: Any) -> tuple[Engine, Corpus]:
        corpus = Corpus(self.automaton, self._some(heard, source))
        return _Played(self.spec, self.engine, heard), corpus

    @staticmethod
    def _some(heard: list[Heard], source: Any) -> list[list[str]]:
        if not any(each.symbols for each in heard):
            raise InputError(f"{source}: no output of the network spiked, so there are no symbols")
        return [each.symbols for each in heard]
