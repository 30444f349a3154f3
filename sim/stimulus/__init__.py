"""What a bench feeds a core.

A stimulus is a generator. It yields batches of input words and is sent the *hardware's* results,
so it can close a loop. It may also yield a `Control`, a `Preset`, or a `Spec` to load into a
folded core. It returns what it covered. Each kind of core has a module here, with its `stimulus`
and its `milestones`.
"""

import enum
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones, Watch


class Control(enum.Enum):
    RESET = "rst"
    FORGET = "forget"
    STATE = "state"
    """Compare the whole state now, and be sent it."""
    PROGRESS = "progress"
    """Be sent the run's `Watch` and the model's state."""
    UPSET = "upset"
    """Reset the core at every depth of its pipeline, also while it learns and while it forgets."""


@dataclass(frozen=True)
class Preset:
    """Put these arrays of the state into hardware and model, and be sent whether that could be."""

    state: State


Coverage = dict[str, int]
Step = Words | Control | Preset | Spec
Script = Generator[Step, Any, Coverage]
Stimulus = Callable[[Spec, int | None, np.random.Generator], Script]
"""Makes a script from a spec, a number of ticks (None: as many as it likes) and a generator.
It crosses into the simulator's process, so it is a module's function or a `partial` of one."""


def default_stimulus(
    spec: Spec, ticks: int | None, rng: np.random.Generator, *, go_on: bool = False
) -> Script:
    """Stimulus made for the spec, so that it learns and uses all that it has.

    With `go_on`, or no `ticks`, it then pursues the outputs and the learning that it has missed.
    """
    go_on = go_on or ticks is None
    covered: Coverage = yield from spec.kind.load("stimulus").stimulus(spec, ticks, rng, go_on)
    if go_on:
        yield Control.UPSET
    return covered


def watch_of(spec: Spec, columns: Mapping[str, Sequence[str]]) -> Watch:
    """A fresh `Watch`, which knows what each stage can learn."""

    def milestones(state: State) -> Milestones:
        each = (s.kind.load("stimulus").milestones(s.table, state[s.name]) for s in spec.stages)
        return {what: learners for found in each for what, learners in found.items()}

    return Watch(columns, milestones)


def overlaid(state: State, arrays: State) -> State:
    """`state` with the arrays of a `Preset` in the place of its own."""
    return {stage: own | arrays.get(stage, {}) for stage, own in state.items()}
