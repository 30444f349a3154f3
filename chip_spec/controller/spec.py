"""The `[controller]` that keeps outcomes: innate weights, the knowledge base and the decision."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from neurochip.chip_spec.base import Name, PowerOfTwo, refuse, suggest, whole
from neurochip.chip_spec.controller.base import AnyControllerSpec, Worth
from neurochip.chip_spec.controller.discount import Factor, discount_factors
from neurochip.chip_spec.stage import Feed, Kind

MAX_IMAGES = 16_384
MAX_PATTERNS = 1024
MAX_TICKS = 64
MAX_LATER_IMAGES = 1 << 24
FRACTION_BITS = 8
"""Weights have this many bits below one unit of sensed reward."""
KEPT_FRACTION_BITS = 4
"""The gain of a hold is discounted, so it has a fraction. An outcome keeps this much of it."""


class ControllerSpec(AnyControllerSpec):
    """A controller that keeps the outcomes of its actions. Its images, the situations that it tells
    apart, are the outputs of the spec's network."""

    kind: ClassVar[Kind] = Kind(
        name="controller",
        follows=("network",),
        plan="neurochip.chip_spec.controller.plan:ControllerPlan",
        reference="neurochip.golden_model.controller.reference:ControllerReference",
        model="neurochip.golden_model.controller.model:ControllerModel",
        core="neurochip.rtl.controller:ControllerCore",
        claims="neurochip.rtl.controller.claims:watch",
        stimulus="neurochip.sim.stimulus.controller",
        tally="neurochip.kinds.controller.tally:count",
        chip="neurochip.kinds.controller.chip:ControllerChip",
    )

    innate: dict[Name, Worth] = Field(default={}, max_length=MAX_PATTERNS)
    """For an image, or a shell-style pattern: its innate worth. The last entry that matches
    counts."""
    law: dict[Name, Name] = Field(default={}, max_length=MAX_PATTERNS)
    """For an image or pattern: the action that a known law takes there. If several are recognised,
    the first output wins."""
    ticks: Annotated[int, whole(1, MAX_TICKS)] | None = None
    """Network ticks in a step. Delays and `train_at` count these. By default the network's depth; a
    network with a loop needs the key."""
    images_at_once: Annotated[int, whole(1, 16), PowerOfTwo] = 4
    """Slots for recognised images: a power of two. Further images, in output order, add only their
    innate worth; the result is then `crowded`, and `control` warns."""
    memory: Annotated[int, whole(1, 1024), PowerOfTwo] = 32
    """Outcomes kept for each image and action: a power of two. Use 1 for a deterministic plant, and
    hundreds for a very noisy one."""
    reliable: Annotated[int, whole(1, 1024)] = 4
    """How many outcomes make an action's statements reliable; at most `memory`."""
    hold: Annotated[int, whole(1, 65_535)] = 1
    """The most steps for which an action is held. Raise it if one step seldom changes the images.
    Above 1 it widens the outcomes in RAM."""
    horizon: Annotated[int, whole(1, 4096), PowerOfTwo] = 32
    """How many steps ahead matter: a power of two."""
    look_ahead: Annotated[int, whole(0, MAX_IMAGES)] = 4
    """Images appraised after each step. It sets most of the time of a step."""
    decision_time: tuple[Worth, ...] = Field(default=(), max_length=15)
    """The quality needed to weigh a second image, a third and so on. The last entry serves for the
    rest. By default all are weighed."""
    hope: Worth | None = None
    """The promise of an action that is not yet reliable. Set it near the best worth that a state
    can have: lower settles early, and higher explores for longer. By default `horizon`."""
    curiosity: float = Field(default=0.0, ge=0, le=1e12, strict=True)
    """A bonus that falls as about 1/√n with an action's number of outcomes."""
    explore: float = Field(default=0.0, ge=0, le=1, strict=True)
    """The share of random decisions, in steps of 1/4,096."""
    reward_scale: float = Field(default=64.0, ge=1e-9, le=1e9, strict=True)
    """The core senses the reward times this, rounded."""
    reward_bits: Annotated[int, whole(2, 20)] = 16
    """The signed width of that. A reward beyond it is an error."""

    wiring_only: ClassVar[set[str]] = {
        *("law", "reliable", "look_ahead", "decision_time", "hope", "curiosity", "explore")
    }

    @model_validator(mode="before")
    @classmethod
    def _short_memory_is_reliable(cls, table: Any) -> Any:
        if isinstance(table, dict) and type(memory := table.get("memory")) is int:
            return {"reliable": memory} | table if memory in (1, 2) else table
        return table

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reliable > self.memory:
            raise refuse("reliable", self.reliable, f"must not exceed memory ({self.memory})")
        if any(later < earlier for earlier, later in pairwise(self.decision_time)):
            raise refuse("decision_time", self.decision_time, "must not fall from entry to entry")
        for pattern, action in self.law.items():
            if action not in self.actions:
                hint = suggest(action, self.actions)
                raise refuse(f"law.{pattern}", action, f"is no action; {hint}")
        for pattern, worth in self.innate.items():
            self._check_worth(f"innate.{pattern}", worth, 1)
            if worth and not self.sensed(worth):
                raise refuse(f"innate.{pattern}", worth, "rounds to 0; raise reward_scale")
        self._check_worth("curiosity", self.curiosity, 1)
        self._check_worth("hope", self.hope or 0, self.horizon)
        for worth in self.decision_time:
            self._check_worth("decision_time", worth, self.horizon)
        return self

    def _check_worth(self, key: str, worth: float, steps: int) -> None:
        limit = self.largest_reward * steps
        if abs(worth) > limit:
            hint = "raise reward_bits or lower reward_scale"
            raise refuse(key, worth, f"must be within ±{limit:g}; for more, {hint}")

    def check_feed(self, feed: Feed) -> None:
        images = feed.names
        if len(images) > MAX_IMAGES:
            limit = f"a controller takes up to {MAX_IMAGES:,} images, not {len(images):,}"
            raise refuse("network.outputs", None, limit)
        size = (len(images) + 1) * len(self.actions) * self.memory * self.images_at_once
        if size > MAX_LATER_IMAGES:
            product = f"images × actions × memory × images_at_once is {size:,}"
            raise refuse("controller", None, f"{product}; the limit is {MAX_LATER_IMAGES:,}")
        for key, table in ("innate", self.innate), ("law", self.law):
            for pattern in table:
                if not _matches(pattern, images):
                    hint = suggest(pattern, images)
                    raise refuse(f"controller.{key}.{pattern}", None, f"matches no image; {hint}")
        if feed.addresses and list(feed.addresses) != sorted(feed.addresses):
            allowed = "a folded network gives a controller its images in the order of its neurons"
            raise refuse("network.outputs", None, f"{allowed}; list them so")
        if not self.ticks and feed.depth is None:
            raise refuse("controller.ticks", None, "is required: the network has a loop")
        if self.repeats(feed) > MAX_TICKS:
            raise refuse("controller.ticks", None, f"is required past {MAX_TICKS} layers")

    def repeats(self, feed: Feed) -> int:
        """Network ticks in one step: by default, enough to reach the highest image."""
        return self.ticks or feed.depth or 1

    def innate_weights(self, images: Sequence[str]) -> list[int]:
        """Each image's innate weight as sensed reward. The last entry that matches counts."""
        return _assign({key: self.sensed(worth) for key, worth in self.innate.items()}, images, 0)

    def law_actions(self, images: Sequence[str]) -> list[int]:
        """The action that the known law takes under each image, or -1."""
        actions = list(self.actions)
        return _assign({key: actions.index(name) for key, name in self.law.items()}, images, -1)

    def as_weight(self, worth: float) -> int:
        return round(worth * self.weight_scale)

    @property
    def longest_hold(self) -> int:
        return self.hold

    @property
    def weight_scale(self) -> float:
        """The weight that stands for one unit of the environment's reward."""
        return self.reward_scale * (1 << FRACTION_BITS)

    @property
    def weight_bits(self) -> int:
        """Room for the largest gain and curiosity over the horizon: no weight can overflow."""
        return self.reward_bits + FRACTION_BITS + self.horizon.bit_length()

    @property
    def gain_bits(self) -> int:
        """Room for the whole part of what one hold can gather, discounted."""
        return self.reward_bits + (min(self.hold, self.horizon) - 1).bit_length()

    @property
    def step_bits(self) -> int:
        """Room for the steps of a hold after its first."""
        return (self.hold - 1).bit_length()

    @property
    def discount(self) -> tuple[Factor, ...]:
        return discount_factors(self.horizon, self.step_bits)

    @property
    def hope_weight(self) -> int:
        """The promise of an untried action. By default, a reward of 1 throughout the horizon."""
        default = self.horizon * min(1, self.largest_reward)
        return self.as_weight(default if self.hope is None else self.hope)

    @property
    def quality_needed(self) -> list[int]:
        """The quality at which the second, third, ... image is weighed too."""
        given = [self.as_weight(worth) for worth in self.decision_time]
        return (given + given[-1:] * self.images_at_once)[: self.images_at_once - 1]


def _matches(pattern: str, images: Sequence[str]) -> list[int]:
    """The image of that name, or else those that the shell-style pattern matches."""
    if pattern in images:
        return [images.index(pattern)]
    return [index for index, image in enumerate(images) if fnmatchcase(image, pattern)]


def _assign(table: dict[str, int], images: Sequence[str], default: int) -> list[int]:
    values = [default] * len(images)
    for pattern, value in table.items():
        for index in _matches(pattern, images):
            values[index] = value
    return values
