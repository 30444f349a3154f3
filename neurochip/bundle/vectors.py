"""Golden vectors: a short run of the default stimulus on the model alone."""

from dataclasses import dataclass, field

import numpy as np

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import to_integers
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus import Control, Preset, default_stimulus, watch_of

WORD, RESET, FORGET = range(3)
_MOST_TICKS, _FEWEST_TICKS = 1000, 20
_CLOCKS = 30_000


@dataclass
class Vectors:
    """`steps` are (action, input word), and `results` (ends a result, output word)."""

    steps: list[tuple[int, int]] = field(default_factory=list)
    results: list[tuple[bool, int]] = field(default_factory=list)
    not_verified: list[str] = field(default_factory=list)

    @property
    def ticks(self) -> int:
        return sum(action == WORD for action, _ in self.steps)


def golden_vectors(plan: ChipPlan, state: State | None) -> Vectors:
    """What the model does from power-up, with the learned part of `state` built in."""
    spec, vectors, model = plan.spec, Vectors(), model_of(plan.spec)
    if state is not None:
        model.restore(state)
        model.reset()
    ticks = max(_FEWEST_TICKS, min(_MOST_TICKS, _CLOCKS // plan.clocks_per_tick))
    script = default_stimulus(spec, ticks, np.random.default_rng(spec.seed))
    watch = watch_of(spec, plan.columns)
    reply: object = None
    while True:
        try:
            step = script.send(reply)
        except StopIteration:
            watch.see_state(model.state())
            vectors.not_verified = watch.not_verified()
            return vectors
        if isinstance(step, Spec | Preset):
            reply = False  # The bench has only the ports, and loads no other network.
        elif isinstance(step, Control):
            watch.see_state(model.state())
            if step is Control.RESET:
                model.reset()
                vectors.steps.append((RESET, 0))
            elif step is Control.FORGET:
                model.forget()
                vectors.steps.append((FORGET, 0))
            reply = model.state()
        else:
            reply = results = model.process(step)
            watch.see_results(results)
            payloads = plan.encode_results(results)
            ends = np.zeros(len(payloads), bool)
            ends[plan.result_ends(payloads)] = True
            vectors.steps += [(WORD, word) for word in to_integers(plan.encode(step))]
            vectors.results += zip(ends.tolist(), to_integers(payloads), strict=True)
