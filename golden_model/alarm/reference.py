"""The alarm's equations, a word at a time, as docs/models/automaton.md has them."""

import numpy as np

from neurochip.chip_spec.alarm.plan import PASSED_ON
from neurochip.chip_spec.alarm.spec import LONGEST_MEAN, ONE, AlarmSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage


class AlarmReference:
    """A `Model` that is written to be read. `AlarmModel` gives the same, fast."""

    threshold: int
    recent: int
    worst: int
    calmest: int
    total: int
    count: int
    peak: int
    pause: int
    warm_up: int

    def __init__(self, stage: Stage[AlarmSpec]) -> None:
        self.spec = stage.table
        self.window = 2**self.spec.window_shift
        self.reset()
        self.forget()

    def tick(self, surprise: int, start: int, learn: int) -> tuple[int, bool]:
        """The score and the alarm."""
        spec = self.spec
        if start and not spec.endless:
            self.reset()
        if spec.score != "mean":
            self.recent += surprise * ONE - self.recent // self.window
        if spec.endless:
            score = self.rise(surprise)
            return score, self.begins_event(score, learn)
        if spec.score == "worst":
            score = self.worst = max(self.worst, self.recent)
        else:
            score = self.mean(surprise)
        if spec.score == "mean+calmest":
            self.calmest = min(self.calmest, self.recent)
            score += self.calmest
        return score, score >= self.threshold

    def mean(self, surprise: int) -> int:
        if self.count == LONGEST_MEAN:
            self.total, self.count = self.total // 2, self.count // 2
        self.total, self.count = self.total + surprise, self.count + 1
        return self.total * ONE // self.count

    def rise(self, surprise: int) -> int:
        """`peak` is kept `memory` times too large, so that it sinks by less than a unit too."""
        spec, usual = self.spec, self.peak // self.spec.memory
        self.peak = self.recent * spec.memory if self.recent > usual else self.peak - usual
        if surprise >= spec.jolt_surprise:
            return surprise * ONE
        return min(max(self.recent - usual, 0), surprise * ONE)

    def begins_event(self, score: int, learn: int) -> bool:
        high = score >= self.threshold
        alarm = high and self.pause == 0 and self.warm_up == 0
        self.pause = self.spec.pause if high else max(self.pause - 1, 0)
        self.warm_up = max(self.warm_up - learn, 0)
        return alarm

    def reset(self) -> None:
        vars(self).update({k: r.init for k, r in self.spec.registers.items() if not r.learned})

    def forget(self) -> None:
        vars(self).update({k: r.init for k, r in self.spec.registers.items() if r.learned})

    # The rest only turns numbers into the arrays that every engine speaks, and back.

    def process(self, words: Words) -> Words:
        fields = [np.asarray(words[name]).tolist() for name in ("surprise", "start", "learn")]
        ticks = [self.tick(*word) for word in zip(*fields, strict=True)]
        scores, alarms = np.array(ticks, np.int64).reshape(-1, 2).T
        return {name: words[name] for name in PASSED_ON} | {"score": scores, "alarm": alarms > 0}

    def state(self) -> StageState:
        return {name: np.array([getattr(self, name)], np.int64) for name in self.spec.registers}

    def restore(self, state: StageState) -> None:
        vars(self).update({name: state[name].item() for name in self.spec.registers})
