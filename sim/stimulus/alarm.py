"""The automaton's stimulus, from states in which the alarm's rare cases are near."""

from collections.abc import Generator
from typing import Any

import numpy as np

from neurochip.chip_spec.alarm.spec import LONGEST_MEAN, AlarmSpec
from neurochip.chip_spec.engine import StageState, State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones
from neurochip.sim.stimulus import Control, Preset, Script, Step, automaton

_SPARE_WORDS = 288


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    """The last words go to a mean that is nearly full, the end of the warm-up, other thresholds."""
    if ticks is not None and ticks < 2 * _SPARE_WORDS:
        return (yield from automaton.stimulus(spec, ticks, rng, go_on))
    covered = yield from automaton.stimulus(spec, ticks and ticks - _SPARE_WORDS, rng, False)
    # A divider needs many operands, and a pause needs time.
    words = 3 if spec.table(AlarmSpec).averages else 48
    for first in range(0, _SPARE_WORDS, words):
        if first % (_SPARE_WORDS // 2) == 0:
            yield Control.FORGET
        covered["alarms"] += yield from _from_preset(spec, words, rng)
    return covered


def _from_preset(spec: Spec, words: int, rng: np.random.Generator) -> Generator[Step, Any, int]:
    alarm = spec.table(AlarmSpec)
    values = {k: int(rng.integers(r.least, r.most + 1)) for k, r in alarm.registers.items()}
    if alarm.averages:  # Any count, or one that is about to carry far or to be halved.
        most = LONGEST_MEAN >> int(rng.choice([0, 0, 0, 1, 1, 2, 3, 4, 5, 6]))
        values["count"] = most - int(rng.integers(rng.choice([words, most])))
        values["total"] %= values["count"] * alarm.surprise_max
    if alarm.endless:
        values |= {name: values[name] % 8 for name in ("pause", "warm_up")}
    values["threshold"] = max(values["threshold"] >> int(rng.integers(6)), 1)
    state: State = {"alarm": {name: np.array([value]) for name, value in values.items()}}
    yield Preset(state)
    results = yield _run_on(spec, words, rng)
    return int(np.count_nonzero(results["alarm"]))


def _run_on(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    """Words that start no sequence: a few symbols over and over, and then any."""
    never = np.zeros(count, bool)
    words = {"start": never, "replay": never, "learn": rng.random(count) < 0.8}
    if spec.encoder:
        return words | spec.stages[0].kind.load("stimulus").words(spec, count, rng)
    assert spec.automaton
    symbols = rng.integers(spec.automaton.columns, size=count)
    symbols[: count // 2] = np.resize(symbols[:3], count // 2)
    return words | {"symbol": symbols}


def milestones(alarm: AlarmSpec, state: StageState) -> Milestones:
    if "warm_up" not in state:
        return {}
    return {"the end": (["the warm-up"], state["warm_up"] == 0)}
