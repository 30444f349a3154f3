"""Stimulus that makes a classifier learn, err, tie and saturate, whatever stands before it."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.classifier.plan import ClassifierPlan
from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.engine import StageState, State, Words
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones, Watch
from neurochip.sim.stimulus import Control, Preset, Script
from neurochip.sim.stimulus.encoder.alone import raw_words, words_a_tick
from neurochip.sim.stimulus.encore import encore
from neurochip.sim.stimulus.network import Film, near_training

_CLOCKS = 150_000
"""What a default run aims to take, within these numbers of examples."""
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 16, 300
_LONGEST_EXAMPLE = 2048
_BATCH = 4096
_REMEMBERED = 6


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    """A life from blank, then one from weights at their limits, and after `forget` a short one.

    Each stretch stops within an example, so that its features are compared, and a reset drops them.
    """
    lessons = _Lessons(spec, ticks, rng)
    ticks = lessons.default_ticks() if ticks is None else ticks
    covered: Counter[str] = Counter()

    def count(words: Words, results: Words) -> None:
        done = results["done"] == 1
        right = (results["named"] == 1) & (results["predicted"] == words["label"])
        covered["examples"] += int(done.sum())
        covered["examples named rightly"] += int((done & right).sum())
        covered["corrections"] += int(results["corrected"].sum())
        covered["unsure answers"] += int(results["unsure"].sum())

    ends = [ticks * share // 20 for share in (0, 6, 11, 17, 20)]
    for stretch, (start, end) in enumerate(pairwise(ends)):
        for first in range(start, end, _BATCH):
            words = lessons.take(min(_BATCH, end - first))
            count(words, (yield words))
        state = yield Control.STATE
        if stretch == 0:
            yield Control.RESET
            yield Preset(
                near_training(spec, state, np.zeros_like(state["network"]["counts"], bool))
            )
        elif stretch == 1:
            yield Preset({"classifier": _at_the_limits(lessons.classifier, state, rng)})
        elif stretch == 2:
            yield Control.FORGET
    if go_on:
        yield from encore(spec, 4 * ticks, lessons.attempt, count)
    return dict(covered)


def milestones(classifier: ClassifierSpec, state: StageState) -> Milestones:
    weights = state["weights"]
    return {
        "raising": (["any weight"], np.array([weights.max() > 0])),
        "lowering": (["any weight"], np.array([weights.min() < 0])),
    }


def _at_the_limits(
    classifier: ClassifierSpec, state: State, rng: np.random.Generator
) -> StageState:
    """Each class leans to one limit, so that scores reach far, and the last but one is untaught."""
    top, shape = classifier.weight_max, state["classifier"]["weights"].shape
    high = rng.random(shape) < rng.choice([0, 0.5, 0.5, 1], (shape[0], 1, 1))
    weights = np.where(
        high, top - rng.integers(2, size=shape), rng.integers(2, size=shape) - top - 1
    )
    weights = np.where(rng.random(shape) < 0.2, rng.integers(-top - 1, top + 1, shape), weights)
    taught = np.ones(shape[0], np.uint8)
    if len(taught) > 2:
        taught[-2] = weights[-2] = 0
    return {"weights": weights.astype(np.int16), "taught": taught}


class _Lessons:
    """An endless run of examples. Some come again, mostly under the label that they first had."""

    def __init__(self, spec: Spec, ticks: int | None, rng: np.random.Generator) -> None:
        self.spec, self.rng, self.plan = spec, rng, ChipPlan(spec)
        self.classifier, self.network = spec.table(ClassifierSpec), spec.table(NetworkSpec)
        self._film = None if spec.encoder else Film(self.network, rng)
        self.length = self._usual_length()
        if ticks is not None:
            self.length = max(1, min(self.length, ticks // _FEWEST_EXAMPLES))
        self._examples = self._all_examples()
        self._left = next(self._examples)

    def default_ticks(self) -> int:
        stages, last = self.plan.stages, self.plan.last
        assert isinstance(last, ClassifierPlan)
        a_word = stages["network"].clocks_per_tick / words_a_tick(self.spec)
        a_word += stages["encoder"].spacing_cycles if self.spec.encoder else 0
        examples = _CLOCKS / (last.example_cycles + self.length * a_word)
        return self.length * int(np.clip(examples, _FEWEST_EXAMPLES, _MOST_EXAMPLES))

    def take(self, count: int) -> Words:
        examples, have = [self._left], len(self._left["end"])
        while have < count:
            examples.append(next(self._examples))
            have += len(examples[-1]["end"])
        words = {name: np.concatenate([one[name] for one in examples]) for name in self._left}
        self._left = {name: field[count:] for name, field in words.items()}
        return {name: field[:count] for name, field in words.items()}

    def attempt(self, state: State, watch: Watch) -> tuple[State, Words]:
        """A few more examples. Without an encoder, the patterns of untrained neurons come first."""
        trained, words = watch.reached["training"][1], self.take(4 * self.length)
        if self._film and not trained.all():
            planted = self._labelled(self._film.pursue(np.flatnonzero(~trained)), 0)
            words = {name: np.concatenate([planted[name], words[name]]) for name in words}
        return near_training(self.spec, state, trained), words

    def _usual_length(self) -> int:
        """As the encoder's own stimulus has it, if that is short; else enough for every part."""
        ends = self._signal(8 * _LONGEST_EXAMPLE).get("end", ()) if self.spec.encoder else ()
        if (count := np.count_nonzero(ends)) >= 8:
            return len(ends) // int(count)
        ticks = max(8, 2 * self.classifier.parts)
        return min(ticks * words_a_tick(self.spec), _LONGEST_EXAMPLE)

    def _signal(self, count: int) -> Words:
        if self._film is None:
            return raw_words(self.spec, count, self.rng)
        batches = list(self._film.batches(count))
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def _all_examples(self) -> Iterator[Words]:
        rng, known = self.rng, list[tuple[Words, int]]()
        labels = 1 << self.plan.word["label"].bits  # Some may be past the last class.
        while True:
            if len(known) < 2 or rng.random() < 0.4:
                short = len(known) > 2 and rng.random() < 0.2
                length = rng.integers(1, 4) if short else rng.uniform(0.8, 1.4) * self.length
                label = rng.integers(labels) if len(known) > 1 else len(known)
                known = [*known[-_REMEMBERED:], (self._signal(max(1, int(length))), int(label))]
                yield self._labelled(*known[-1])
            else:
                signal, own = known[rng.integers(len(known))]
                label = own if rng.random() < 0.8 else rng.integers(labels)
                yield self._labelled(signal, int(label), learn=rng.random() < 0.8)

    def _labelled(self, signal: Words, label: int, *, learn: bool = True) -> Words:
        """One example. Before its last word, `label` is noise that must not count."""
        rng, fields, count = self.rng, self.plan.word, len(signal["learn"])
        end = np.arange(count) == count - 1
        noise = rng.integers(1 << fields["label"].bits, size=count)
        words = signal | {
            "end": end,
            "label": np.where(end, label, noise),
            "learn": np.where(end, learn, signal["learn"]),
        }
        if "part" in fields and "part" not in words:  # Parts that change, return, or are none.
            parts = rng.integers(self.classifier.parts, size=count)
            stray = rng.random(count) < 0.1
            parts[stray] = rng.integers(1 << fields["part"].bits, size=stray.sum())
            signal["part"] = words["part"] = np.repeat(parts, rng.integers(1, 3, count))[:count]
        return words
