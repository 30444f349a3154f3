"""The `[environment]` table: the plant on the bench. It is data, and names no code to run."""

import math
import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from neurochip.chip_spec.base import Name, Section, refuse, suggest, whole
from neurochip.chip_spec.controller.base import MAX_OUTPUTS, AnyControllerSpec, Worth
from neurochip.chip_spec.controller.environment_automata import AutomatonPlant, Moore, RabinScott
from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec
from neurochip.chip_spec.network.inputs import MAX_INPUTS
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.stage import StageSpec

MAX_STEPS = 10**12

Positive = Annotated[float, Field(strict=True, gt=0, le=1e6)]
Size = Annotated[float, Field(strict=True, ge=0, le=1e6)]


class Fault(Section):
    """A change in the thrusters, in the middle of a run."""

    at: Annotated[int, whole(0, MAX_STEPS)]
    """The step of the run from which it holds."""
    thrusters: Literal["swapped", "weak", "negative_dead", "positive_dead", "sound"]
    """Their condition. `"weak"` is half thrust, and `"sound"` mends them."""


class Pilot(Section):
    """A satellite that turns about one axis, observed as `angle` and `rate`. The outputs 0, 1 and 2
    fire the negative thruster, neither, and the positive one."""

    step: Positive = 0.1
    """The length of a step, in seconds."""
    thrust: Positive = 1.0
    """A thruster's acceleration, in °/s²."""
    disturbance: Size = 0.2
    """Each episode draws a steady acceleration within ± this, in °/s²."""
    start_angle: Size = 15.0
    """Each episode starts within ± this many degrees."""
    start_rate: Size = 0.5
    """Each episode starts within ± this many °/s."""
    lost_angle: Positive = 30.0
    """Beyond this many degrees the episode ends."""
    tolerance: Positive = 2.0
    """A step that ends within this many degrees earns a reward of 1."""
    faults: tuple[Fault, ...] = Field(default=(), max_length=1024)
    """Changes in the thrusters."""

    @model_validator(mode="after")
    def _starts_in_view(self) -> Self:
        if self.start_angle > self.lost_angle:
            allowed = f"must not exceed lost_angle ({self.lost_angle:g})"
            raise refuse("start_angle", self.start_angle, allowed)
        return self


class EnvironmentSpec(Section):
    """At most one plant, and the names under which the chip sees its observation. With no plant,
    bring your own with `--environment`."""

    gymnasium: str | None = None
    """The id of a registered Gymnasium task. A spec never imports code, so `module:id` is
    refused."""
    pilot: Pilot | None = None
    """The satellite."""
    moore: Moore | None = None
    """A Moore automaton with random sources."""
    rabin_scott: RabinScott | None = None
    """An automaton whose transitions have probabilities."""
    options: dict[str, JsonValue] = Field(default={})
    """Keyword arguments for a Gymnasium task or your own class."""
    episode_steps: Annotated[int, whole(1, MAX_STEPS)] | None = None
    """Cuts each episode off, in place of a Gymnasium task's own limit."""
    measurements: tuple[Name, ...] = Field(default=(), max_length=MAX_INPUTS)
    """A name for each number of the observation, in order. By default the columns of the network's
    `levels` in order of first mention and then its other inputs, or the sensors."""
    plane: tuple[Name, ...] | None = Field(default=None, min_length=2, max_length=2)
    """The two measurements of the report's phase plane. By default the first two."""
    digits: tuple[Annotated[int, whole(1, 1 << 30)], ...] = Field(default=(), max_length=32)
    """Splits an observation that is one whole number into digits with these ranges, the most
    significant first."""
    commands: tuple[tuple[Worth, ...], ...] = Field(default=(), max_length=MAX_OUTPUTS)
    """For actions that are a `Box`, `MultiDiscrete` or `MultiBinary`: the row of numbers that each
    output applies, such as `[[-2], [0], [2]]`."""

    @field_validator("gymnasium")
    @classmethod
    def _imports_nothing(cls, name: str | None) -> str | None:
        # Gymnasium would import whatever stands before a colon.
        if name is not None and not re.fullmatch(r"([\w-]+/)?[\w.-]+", name):
            raise ValueError(
                "must be a registered id such as CartPole-v1. A spec never imports code: "
                "give your own class with --environment FILE.py:CLASS, or pass it in Python"
            )
        return name

    @model_validator(mode="after")
    def _one_plant(self) -> Self:
        kinds = "gymnasium", "pilot", "moore", "rabin_scott"
        given = [kind for kind in kinds if getattr(self, kind) is not None]
        if len(given) > 1:
            raise refuse("", None, f"has both {given[0]} and {given[1]}; keep one")
        if given and not self.gymnasium:
            for key in "options", "measurements", "digits", "commands":
                if getattr(self, key):
                    raise refuse(key, None, f"does not apply to {given[0]}")
        for key in self.options.keys() & {"id", "render_mode", "max_episode_steps"}:
            raise refuse(f"options.{key}", None, "is not allowed; for a limit, set episode_steps")
        if len(set(self.measurements)) < len(self.measurements):
            raise refuse("measurements", self.measurements, "names one twice")
        if math.prod(self.digits) > 1 << 53:
            raise refuse("digits", self.digits, "must have a product of at most 2^53")
        return self

    @property
    def automaton(self) -> AutomatonPlant | None:
        return self.moore or self.rabin_scott

    @property
    def names_a_plant(self) -> bool:
        return bool(self.gymnasium or self.pilot or self.automaton)

    @property
    def given_names(self) -> tuple[str, ...]:
        """The names of the measurements, where the plant or this table has them."""
        if self.automaton:
            return self.automaton.signals
        return ("angle", "rate") if self.pilot else self.measurements

    def measurement_names(self, reader: StageSpec) -> tuple[str, ...]:
        """A name for each number of an observation. By default, what the chip reads."""
        if self.given_names or self.automaton:
            return self.given_names
        return tuple(dict.fromkeys(column for _, column in _reads(reader)))

    def check_against(self, controller: AnyControllerSpec, reader: StageSpec) -> None:
        """Refuse a controller, or the stage before it, that the plant cannot serve.

        Keys count from the top of the spec.
        """
        outputs = len(self.automaton.inputs) if self.automaton else 3 if self.pilot else None
        outputs = len(self.commands) or outputs
        if outputs is not None and controller.output_count > outputs:
            used = f"uses output {controller.output_count - 1}"
            raise refuse("controller.actions", None, f"{used}; the plant has 0 to {outputs - 1}")
        names = dict.fromkeys(self.measurement_names(reader))
        plotted = [("environment.plane", name) for name in self.plane or ()]
        for key, column in [*_reads(reader), *plotted]:
            if column not in names:
                hint = suggest(column, names)
                raise refuse(key, column, f"is no measurement of the environment; {hint}")
        for index, level in enumerate(reader.levels if isinstance(reader, NetworkSpec) else ()):
            if level.pulse != "while":
                allowed = 'must be "while": a controller senses states, and neurons find changes'
                raise refuse(f"network.levels[{index}].pulse", level.pulse, allowed)


def _reads(reader: StageSpec) -> Iterator[tuple[str, str]]:
    """The key and the name of each measurement that the stage before a controller reads."""
    if isinstance(reader, SensorsSpec):
        for index, sensor in enumerate(reader.sensors):
            yield f"encoder.sensors[{index}].name", sensor.name
    elif isinstance(reader, NetworkSpec):
        yield from _network_reads(reader)


def _network_reads(network: NetworkSpec) -> Iterator[tuple[str, str]]:
    """Those of its levels, then each input that is a plain bit."""
    for index, level in enumerate(network.levels):
        yield f"network.levels[{index}].column", level.column
    sensed = {name for level in network.levels for name in level.ranges}
    for index, name in enumerate(network.inputs):
        if name not in sensed:
            yield f"network.inputs[{index}]", name
