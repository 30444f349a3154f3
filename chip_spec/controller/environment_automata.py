"""Automata as plants: Moore's with stochastic sources, and modified Rabin–Scott automata."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from neurochip.chip_spec.base import Name, Section, refuse, suggest
from neurochip.chip_spec.controller.base import MAX_OUTPUTS, Worth

MAX_STATES = 4096
MAX_INPUT_WORDS = 1 << 18
"""For a Moore automaton: states × inputs × combinations of source values."""

Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Moves = dict[str, list[dict[str, float]]]
"""For each state that is not final, and each input in order: the chance of each next state."""


def _check_name(key: str, name: str, kind: str, choices: Iterable[str]) -> None:
    if name not in choices:
        raise refuse(key, name, f"is no {kind}; {suggest(name, choices)}")


def _check_total(key: str, chances: Iterable[float], subject: str) -> None:
    if abs((total := math.fsum(chances)) - 1) > 1e-6:
        raise refuse(key, None, f"the probabilities {subject} sum to {total:g}, not 1")


class _State(Section):
    """One state of the plant."""

    output: Names | None = None
    """The signal or signals that are on in it, which are the measurements. By default its name.
    States may share an output, and so look alike."""
    reward: Worth = 0.0
    """Given on entering it."""


class MooreTransition(Section):
    """The first transition that matches the action and the sources' values is taken."""

    to: Name
    """The next state."""
    input: Name | None = None
    """The action that it matches. By default any."""
    when: dict[Name, Name] = Field(default={})
    """For a source: the value that it matches. By default any."""


class MooreState(_State):
    transitions: tuple[MooreTransition, ...] = Field(default=(), max_length=256)
    """Some must match every action and value of the sources, unless the state is final."""


class RabinScottTransition(Section):
    """One way out of a state."""

    input: Name
    """The action that it follows."""
    to: Name
    """The next state."""
    probability: Probability = 1.0
    """Those of one state and action sum to 1."""


class RabinScottState(_State):
    transitions: tuple[RabinScottTransition, ...] = ()
    """Each action needs some, unless the state is final."""


class AutomatonPlant(Section):
    """What both kinds share."""

    inputs: tuple[Name, ...] = Field(min_length=2, max_length=MAX_OUTPUTS)
    """A name for each of the controller's outputs, in order."""
    initial: Names = Field(min_length=1)
    """A state, or a list from which each episode draws one."""
    final: Names = ()
    """States that end the episode. They have no transitions."""
    states: Mapping[Name, Any]
    """The states, by name."""

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if len(set(self.inputs)) < len(self.inputs):
            raise refuse("inputs", self.inputs, "names an input twice")
        for key, names in ("initial", self.initial), ("final", self.final):
            for name in names:
                _check_name(key, name, "state", self.states)
        for name in set(self.initial) & set(self.final):
            raise refuse("initial", name, "is final too, so an episode would have no step")
        for name, state in self.states.items():
            key = f"states.{name}.transitions"
            if name in self.final and state.transitions:
                raise refuse(key, None, "a final state ends the episode, so it can have none")
            for index, transition in enumerate(state.transitions):
                _check_name(f"{key}[{index}].to", transition.to, "state", self.states)
                if transition.input is not None:
                    _check_name(f"{key}[{index}].input", transition.input, "input", self.inputs)
        self._check_own()
        _ = self.moves
        return self

    def _check_own(self) -> None:
        """Checks of one kind alone."""

    @abstractmethod
    def _chances(self, name: str, symbol: str) -> dict[str, float]:
        """The chance of each next state, from one state on one input."""

    @cached_property
    def moves(self) -> Moves:
        final = set(self.final)
        live = (name for name in self.states if name not in final)
        return {name: [self._chances(name, symbol) for symbol in self.inputs] for name in live}

    def output_of(self, name: str) -> tuple[str, ...]:
        output = self.states[name].output
        return (name,) if output is None else output

    @cached_property
    def signals(self) -> tuple[str, ...]:
        """Every output signal, in order of first mention."""
        return tuple(dict.fromkeys(s for name in self.states for s in self.output_of(name)))


class Moore(AutomatonPlant):
    """A deterministic automaton whose input word joins the action with random sources."""

    states: dict[Name, MooreState] = Field(min_length=1, max_length=MAX_STATES)
    sources: dict[Name, dict[Name, Probability]] = Field(default={}, max_length=16)
    """For each random source: the probability of each of its values, which sum to 1. States ×
    inputs × combinations of values may be up to 2¹⁸."""

    def _check_own(self) -> None:
        for source, values in self.sources.items():
            _check_total(f"sources.{source}", values.values(), "of its values")
        words = len(self.states) * len(self.inputs) * math.prod(map(len, self.sources.values()))
        if words > MAX_INPUT_WORDS:
            size = f"states × inputs × source values is {words:,}"
            raise refuse("sources", None, f"{size}; the limit is {MAX_INPUT_WORDS:,}")
        for name, state in self.states.items():
            for index, transition in enumerate(state.transitions):
                key = f"states.{name}.transitions[{index}].when"
                for source, value in transition.when.items():
                    _check_name(key, source, "source", self.sources)
                    _check_name(f"{key}.{source}", value, "value of it", self.sources[source])

    def _chances(self, name: str, symbol: str) -> dict[str, float]:
        candidates = [t for t in self.states[name].transitions if t.input in (None, symbol)]
        chances: dict[str, float] = defaultdict(float)
        for values in product(*self.sources.values()):
            drawn = dict(zip(self.sources, values, strict=True))
            target = next((t.to for t in candidates if t.when.items() <= drawn.items()), None)
            if target is None:
                word = ", ".join([f"input {symbol}", *(f"{s} = {v}" for s, v in drawn.items())])
                raise refuse(f"states.{name}.transitions", None, f"none matches {word}")
            chances[target] += math.prod(self.sources[s][v] for s, v in drawn.items())
        return dict(chances)


class RabinScott(AutomatonPlant):
    """Several transitions for each state and input, with probabilities; none on the empty word."""

    states: dict[Name, RabinScottState] = Field(min_length=1, max_length=MAX_STATES)

    def _chances(self, name: str, symbol: str) -> dict[str, float]:
        chances: dict[str, float] = defaultdict(float)
        for transition in self.states[name].transitions:
            if transition.input == symbol:
                chances[transition.to] += transition.probability
        _check_total(f"states.{name}.transitions", chances.values(), f"on input {symbol!r}")
        return dict(chances)
