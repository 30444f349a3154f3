"""The plants that a controller can drive, all behind Gymnasium's interface."""

from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

from neurochip.chip_spec.controller.base import AnyControllerSpec
from neurochip.chip_spec.controller.environment import EnvironmentSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.sim.environments.automata import AutomatonEnv
from neurochip.sim.environments.commands import Commanded
from neurochip.sim.environments.own import OwnEnv
from neurochip.sim.environments.pilot import PilotEnv

Environment = gymnasium.Env[Any, Any]


def has_plant(spec: Spec) -> bool:
    """Whether the spec alone says what to control."""
    return spec.plant.names_a_plant


def make_environment(spec: Spec, own: Any = None) -> Environment:
    """The plant of `open_plant`, taking the controller's outputs as its actions."""
    environment = open_plant(spec.plant, own)
    if spec.plant.commands:
        environment = Commanded(environment, spec.plant.commands)
    outputs = spec.table(AnyControllerSpec).output_count
    _check_actions(getattr(environment, "action_space", None), outputs)
    return environment


def open_plant(table: EnvironmentSpec, own: Any = None) -> Environment:
    """The table's plant, or `own`: an instance, or a class that takes the table's `options`."""
    if own is None:
        environment = _plant_of(table)
    else:
        environment = OwnEnv(own, {} if table.names_a_plant else table.options)
    return TimeLimit(environment, table.episode_steps) if table.episode_steps else environment


def _plant_of(table: EnvironmentSpec) -> Environment:
    if table.pilot:
        return PilotEnv(table.pilot)
    if table.automaton:
        return AutomatonEnv(table.automaton)
    if not table.gymnasium:
        raise InputError(
            "the spec names no plant: add one to [environment], "
            "or give your own with --environment FILE.py:CLASS"
        )
    options: dict[str, Any] = table.options
    try:
        # -1 lifts the task's own limit, which episode_steps replaces.
        return gymnasium.make(table.gymnasium, -1 if table.episode_steps else None, **options)
    except Exception as error:  # A task checks its options in any way that it likes.
        cause = str(error).partition(" was raised from")[0]
        raise InputError(f"environment.gymnasium = {table.gymnasium!r}: {cause}") from None


def _check_actions(space: spaces.Space[Any] | None, outputs: int) -> None:
    if space is None:
        return
    if not isinstance(space, spaces.Discrete):
        remedy = "they must be Discrete, or environment.commands must list some"
        raise InputError(f"the environment's actions are {space}; {remedy}")
    if outputs > space.n:
        used = f"controller.actions uses output {outputs - 1}"
        raise InputError(f"{used}, but the environment has 0 to {space.n - 1}")
