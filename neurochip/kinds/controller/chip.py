"""A controller on any engine: one step at a time, or in a loop with an environment."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from neurochip.chip import Chip
from neurochip.chip_spec.controller.base import Reason
from neurochip.chip_spec.engine import Engine, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import ModelChain, model_of
from neurochip.kinds.controller.decision import Decision, explain
from neurochip.kinds.controller.knowledge import KnowledgeBase
from neurochip.kinds.controller.quality import ControllerMeasure
from neurochip.kinds.controller.run import Run
from neurochip.sim.environments import make_environment
from neurochip.sim.environments.loop import Step, closed_loop
from neurochip.sim.environments.senses import senses_of

if TYPE_CHECKING:
    from neurochip.html import Page

log = logging.getLogger(__name__)
_PROGRESS_STEPS = 250


class AnyControllerChip(Chip, ABC):
    """Learns what its actions do while it acts."""

    measure = ControllerMeasure()

    def __init__(self, spec: Spec, engine: Engine) -> None:
        super().__init__(spec, engine)
        self._stage, self.senses = spec.stages[-1], senses_of(spec)
        self.controller = self._stage.table

    def step(
        self,
        observation: Any,
        reward: float = 0.0,
        *,
        start: bool = False,
        end: bool = False,
        learn: bool = True,
        why: bool = False,
        space: Any = None,
    ) -> Decision:
        """Sense what the last output led to, and decide on the next.

        Set `start` on an episode's first observation, and `end` on one that terminates it.
        `why` adds the reasons in words, at the cost of reading the whole state. `space` is the
        environment's `observation_space`, for a dictionary whose keys are not the measurements.
        """
        measurements = self.senses.measure(observation, space)
        word = self.senses.word(measurements, reward, start=start, end=end, learn=learn)
        explained = self._explain(self.shadow(), word) if why else None
        result = self.engine.process(word)
        return explained or self._decision(result)

    def control(
        self,
        steps: int,
        *,
        seed: int | None = None,
        environment: Any = None,
        learn: bool = True,
        why: int | None = None,
        progress: Callable[[Run], object] | None = None,
    ) -> Run:
        """Drive a plant for `steps` of its steps, from a new episode.

        `environment` is your own, as an instance or a class; by default the spec's. `seed` is
        the environment's. `why` explains the first decision after that many steps. `progress`
        is called every 250 steps, and ends the run early by returning True.
        """
        if steps < 0 or (seed or 0) < 0:
            raise InputError("steps and seed must not be negative")
        run, shadow = Run(), None

        def on_step(step: Step) -> None:
            nonlocal steps
            run.add(step)
            if progress and run.steps % _PROGRESS_STEPS == 0 and progress(run):
                steps = run.steps

        with closing(make_environment(self.spec, environment)) as plant:
            seed = self.spec.seed if seed is None else seed
            loop = closed_loop(plant, self.senses, seed, learn, on_step)
            word = next(loop)
            while True:
                if run.steps == why and not (shadow or run.why):
                    shadow = self.shadow()
                result = self.engine.process(word)
                if shadow and result["reason"][0] in (Reason.HELD, Reason.ENDED):
                    shadow.process(word)
                elif shadow:
                    run.why, run.why_step = self._explain(shadow, word).why, run.steps
                    shadow = None
                if run.steps >= steps:
                    break
                word = loop.send(result)
        if run.crowded_steps:
            log.warning(
                "On %d steps more than %d images were recognised and the rest were left out; "
                "raise controller.images_at_once",
                *(run.crowded_steps, self.controller.images_at_once),
            )
        return run

    @abstractmethod
    def _decision(self, result: Words) -> Decision:
        """A result by name."""

    @abstractmethod
    def _explain(self, model: ModelChain, word: Words) -> Decision:
        """Give `word` to a model that shadows the chip, and put its decision into words."""

    def shadow(self) -> ModelChain:
        """A golden model in this chip's state, to ask without disturbing the chip."""
        return model_of(self.spec, self.engine.state())


class ControllerChip(AnyControllerChip):
    """Remembers the outcomes of its actions under the images of its network."""

    def knowledge(self) -> KnowledgeBase:
        """What has been learned, as statements and weights."""
        return KnowledgeBase(self.spec, self.engine.state())

    def report(self, run: Run) -> "Page":
        """An HTML page: the learning curve, the control law and the knowledge base."""
        from neurochip.kinds.controller.report import report_of

        return report_of(self.spec, self.shadow(), run)

    def _decision(self, result: Words) -> Decision:
        return Decision.of(self._stage, result)

    def _explain(self, model: ModelChain, word: Words) -> Decision:
        result = model.process(word)
        return Decision.of(self._stage, result, explain(self.spec, model, word, result))
