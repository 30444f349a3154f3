"""The alarm, compiled. docs/models/automaton.md has the equations."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.alarm.plan import PASSED_ON
from neurochip.chip_spec.alarm.spec import FRACTION_BITS, LONGEST_MEAN, AlarmSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.jit import compiled
from neurochip.golden_model.limits import check_limits

Array = NDArray[Any]

_NAMES = "threshold", "recent", "worst", "calmest", "total", "count", "peak", "pause", "warm_up"
_THRESHOLD, _RECENT, _WORST, _CALMEST, _TOTAL, _COUNT, _PEAK, _PAUSE, _WARM_UP = range(len(_NAMES))


class _Settings(NamedTuple):
    worst: bool
    averages: bool
    endless: bool
    calm_start: int
    """Where `recent` and `calmest` start a sequence. If that is 0, so is every calmest window."""
    window_shift: int
    memory_shift: int
    jolt: int
    pause: int


class AlarmModel:
    """A `Model` that adds `score` to an automaton's results and gives its own `alarm`.

    `AlarmSpec.registers` lists the state.
    """

    def __init__(self, stage: Stage[AlarmSpec]) -> None:
        alarm = stage.table
        self._registers, self._surprise_max = alarm.registers, alarm.surprise_max
        self._settings = _Settings(
            alarm.score == "worst",
            alarm.averages,
            alarm.endless,
            self._registers["calmest"].init if "calmest" in self._registers else 0,
            alarm.window_shift,
            alarm.memory_shift,
            alarm.jolt_surprise,
            alarm.pause,
        )
        self._state = np.zeros(len(_NAMES), np.int64)
        self.reset()
        self.forget()

    def process(self, words: Words) -> Words:
        scores, alarms = self.score(words["surprise"], words["start"], words["learn"])
        return {name: words[name] for name in PASSED_ON} | {"score": scores, "alarm": alarms}

    def score(self, surprises: Array, starts: Array, learns: Array) -> tuple[Array, Array]:
        """The score and the alarm of each word."""
        scores, alarms = np.empty(len(surprises), np.int64), np.empty(len(surprises), bool)
        flags = np.ascontiguousarray(starts, bool), np.ascontiguousarray(learns, bool)
        surprises = np.ascontiguousarray(surprises, np.int32)
        _run(surprises, *flags, self._settings, self._state, scores, alarms)
        return scores, alarms

    def reset(self) -> None:
        self._initialise(learned=False)

    def forget(self) -> None:
        self._initialise(learned=True)

    def _initialise(self, *, learned: bool) -> None:
        for name, register in self._registers.items():
            if register.learned == learned:
                self._state[_NAMES.index(name)] = register.init

    def state(self) -> StageState:
        return {name: self._state[[_NAMES.index(name)]] for name in self._registers}

    def restore(self, state: StageState) -> None:
        limits = {name: (each.least, each.most) for name, each in self._registers.items()}
        if "total" in limits:
            limits["total"] = 0, state["count"][0] * self._surprise_max
        check_limits(state, limits)
        for name in self._registers:
            self._state[_NAMES.index(name)] = state[name][0]


@compiled(nogil=True)
def _run(
    surprises: Array,
    starts: Array,
    learns: Array,
    settings: _Settings,
    state: Array,
    scores: Array,
    alarms: Array,
) -> None:
    threshold, recent, worst, calmest, total, count, peak, pause, warm_up = state
    for t in range(len(surprises)):
        if starts[t] and not settings.endless:
            recent = calmest = settings.calm_start
            worst = total = count = 0
        own = np.int64(surprises[t]) << FRACTION_BITS
        recent += own - (recent >> settings.window_shift)
        if settings.worst:
            score = worst = max(worst, recent)
        elif settings.averages:
            if count == LONGEST_MEAN:
                total, count = total >> 1, count >> 1
            total, count, calmest = total + surprises[t], count + 1, min(calmest, recent)
            score = (total << FRACTION_BITS) // count + calmest
        else:
            usual = peak >> settings.memory_shift
            peak = recent << settings.memory_shift if recent > usual else peak - usual
            score = own if surprises[t] >= settings.jolt else min(max(recent - usual, 0), own)
        high = score >= threshold
        scores[t], alarms[t] = score, high and pause == 0 and warm_up == 0
        if settings.endless:
            pause = settings.pause if high else max(pause - 1, 0)
            warm_up = max(warm_up - learns[t], 0)
    state[_RECENT], state[_WORST], state[_CALMEST], state[_PEAK] = recent, worst, calmest, peak
    state[_TOTAL], state[_COUNT], state[_PAUSE], state[_WARM_UP] = total, count, pause, warm_up
