"""The automaton's stimulus, from states in which the alarm's rare cases are near."""

from collections.abc import Generator
from typing import Any

import numpy as np

from neurochip.chip_spec.alarm.spec import LONGEST_MEAN, AlarmSpec
from neurochip.chip_spec.engine import StageState, State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones
from neurochip.sim.stimulus import Control, Preset, Script, Step, automaton

_PRESETS, _WORDS_A_PRESET = 6, 48


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    """The last words go to a mean that is nearly full, the end of the warm-up, other thresholds."""
    spare = _PRESETS * _WORDS_A_PRESET
    if ticks is not None and ticks < 2 * spare:
        return (yield from automaton.stimulus(spec, ticks, rng, go_on))
    covered = yield from automaton.stimulus(spec, ticks and ticks - spare, rng, False)
    for preset in range(_PRESETS):
        if preset % 3 == 0:
            yield Control.FORGET
        covered["alarms"] += yield from _from_preset(spec, rng)
    return covered


def _from_preset(spec: Spec, rng: np.random.Generator) -> Generator[Step, Any, int]:
    alarm = spec.table(AlarmSpec)
    values = {k: int(rng.integers(r.least, r.most + 1)) for k, r in alarm.registers.items()}
    if alarm.averages:
        values["count"] = LONGEST_MEAN - int(rng.integers(_WORDS_A_PRESET // 2))
        values["total"] %= values["count"] * alarm.surprise_max
    if alarm.endless:
        values |= {name: values[name] % 8 for name in ("pause", "warm_up")}
    values["threshold"] = max(values["threshold"] >> int(rng.integers(6)), 1)
    state: State = {"alarm": {name: np.array([value]) for name, value in values.items()}}
    yield Preset(state)
    results = yield _run_on(spec, rng)
    return int(np.count_nonzero(results["alarm"]))


def _run_on(spec: Spec, rng: np.random.Generator) -> Words:
    """Words that start no sequence: a few symbols over and over, and then any."""
    count, never = _WORDS_A_PRESET, np.zeros(_WORDS_A_PRESET, bool)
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
