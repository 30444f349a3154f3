"""Going on after the default stimulus, for the outputs and the learning that it left untried."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of
from neurochip.sim.coverage import Watch
from neurochip.sim.stimulus import Control, Preset, Step, overlaid

Attempt = Callable[[State, Watch], tuple[State, Words]]
"""From the present state and what was seen: the learned arrays to start from, and words."""

_FRUITLESS = 40


def encore(
    spec: Spec, ticks: int, attempt: Attempt, on_results: Callable[[Words, Words], object]
) -> Generator[Step, Any, Watch]:
    """Play up to `ticks` more words, and return what the whole run has seen.

    Each attempt is rehearsed on a model and played only if it shows something new, so what
    cannot be reached costs the simulator no time.
    """
    watch, state = yield Control.PROGRESS
    if not watch.missing:
        return watch
    model, fruitless, presets = model_of(spec), 0, True
    while watch.missing and ticks > 0 and fruitless < _FRUITLESS:
        start, words = attempt(state, watch)
        start = start if presets else {}
        words = {name: np.asarray(field)[:ticks] for name, field in words.items()}
        rehearsal = watch.copy()
        model.restore(overlaid(state, start))
        rehearsal.see_results(model.process(words))
        rehearsal.see_state(model.state())
        if rehearsal.missing == watch.missing:
            fruitless += 1
        elif start and not (yield Preset(start)):
            presets = False
        else:
            on_results(words, (yield words))
            ticks -= len(words["learn"])
            watch, state = yield Control.PROGRESS
    return watch
