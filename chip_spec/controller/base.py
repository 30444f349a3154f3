"""What every `[controller]` has: actions, a scale of rewards, and a share of random decisions."""

import enum
from itertools import pairwise
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, field_validator

from neurochip.chip_spec.base import Name, refuse, whole
from neurochip.chip_spec.stage import StageSpec

MAX_ACTIONS = 64
MAX_OUTPUTS = 256
CHANCE_BITS = 12
"""The width of each of the two random draws: whether to explore, and which output."""

Worth = Annotated[float, Field(strict=True, ge=-1e12, le=1e12)]
"""An amount in the environment's own units of reward."""
Outputs = Annotated[tuple[Annotated[int, whole(0, MAX_OUTPUTS - 1)], ...], Field(min_length=1)]


class Reason(enum.IntEnum):
    """Why a result has the action that it has."""

    HELD = 0
    WEIGHED = 1
    RANDOM = 2
    LAW = 3
    ENDED = 4


class AnyControllerSpec(StageSpec):
    """Keeps the outcomes of a network's images or, with `type = "forming"`, forms its own."""

    actions: dict[Name, Outputs] = Field(min_length=2, max_length=MAX_ACTIONS)
    """A number, or a list of names, for the outputs 0, 1 and so on. Or a table from each name to
    its output, up to 255; after a network also to several equivalent ones, as in `{ push = [0, 2],
    rest = 1 }`."""
    if TYPE_CHECKING:  # Each kind declares these with its own limits and defaults.
        explore: float
        reward_scale: float
        reward_bits: int

    @classmethod
    def variant(cls, table: dict[str, Any]) -> Any:
        if "type" not in table and "grids" not in table:
            return resolve_name(f"{__package__}.spec:ControllerSpec")
        if table.get("type", "forming") != "forming":
            allowed = 'must be "forming", or be left out where a [network] gives the images'
            raise refuse("type", table["type"], allowed)
        return resolve_name(f"{__package__}.forming.spec:FormingSpec")

    @field_validator("actions", mode="before")
    @classmethod
    def _as_classes(cls, actions: Any) -> Any:
        if type(actions) is int and 2 <= actions <= MAX_ACTIONS:
            actions = [str(output) for output in range(actions)]
        if isinstance(actions, dict):
            return {name: [v] if type(v) is int else v for name, v in actions.items()}
        if not isinstance(actions, list | tuple) or not all(isinstance(a, str) for a in actions):
            raise ValueError(
                f"must be a number from 2 to {MAX_ACTIONS}, a list of names, "
                "or a table from each name to its outputs"
            )
        if len(set(actions)) < len(actions):
            raise ValueError("names an action twice")
        return {name: [output] for output, name in enumerate(actions)}

    @field_validator("actions")
    @classmethod
    def _disjoint(cls, actions: dict[str, Outputs]) -> dict[str, Outputs]:
        outputs = sorted(output for members in actions.values() for output in members)
        for first, second in pairwise(outputs):
            if first == second:
                raise ValueError(f"output {first} is listed twice; each belongs to one action")
        return actions

    def sensed(self, reward: float) -> int:
        """A reward as the integer that the core takes."""
        return round(reward * self.reward_scale)

    def memory_key(self) -> dict[str, Any]:
        # A table compares equal in any order, but a state numbers the actions.
        return super().memory_key() | {"actions": [list(c) for c in self.actions.values()]}

    @property
    def largest_reward(self) -> float:
        return ((1 << (self.reward_bits - 1)) - 1) / self.reward_scale

    @property
    def explore_chances(self) -> int:
        """How many of the `CHANCE_BITS` draws lead to a random action."""
        return max(round(self.explore * (1 << CHANCE_BITS)), int(self.explore > 0))

    @property
    def longest_hold(self) -> int:
        """The most steps from one decision to the next."""
        return 1

    @property
    def output_count(self) -> int:
        return 1 + max(max(outputs) for outputs in self.actions.values())
