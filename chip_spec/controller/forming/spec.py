"""The `[controller]` of type "forming": its grids, and how images form and promises are learned."""

from itertools import accumulate
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from neurochip.chip_spec.base import PowerOfTwo, refuse, whole
from neurochip.chip_spec.controller.base import AnyControllerSpec, Worth
from neurochip.chip_spec.controller.forming.grids import MAX_PLACES, Grid, Region
from neurochip.chip_spec.stage import Feed, Kind
from neurochip.chip_spec.words import levels

MAX_GRIDS = 256
MAX_PROMISES = 1 << 22
MAX_STRENGTH = 15
DRAW_BITS = 8
"""The width of the draw that picks a random action."""


class FormingSpec(AnyControllerSpec):
    """A controller that forms its own images: those cells of its grids that have recurred. It
    follows an encoder of `sensors`."""

    kind: ClassVar[Kind] = Kind(
        name="controller",
        follows=("encoder",),
        plan="neurochip.chip_spec.controller.forming.plan:FormingPlan",
        reference="neurochip.golden_model.controller.forming.reference:FormingReference",
        model="neurochip.golden_model.controller.forming.model:FormingModel",
        core="neurochip.rtl.controller.forming.core:FormingCore",
        claims="neurochip.rtl.controller.forming.claims:watch",
        stimulus="neurochip.sim.stimulus.forming",
        tally="neurochip.kinds.controller.forming.tally:count",
        chip="neurochip.kinds.controller.forming.chip:FormingChip",
    )

    type: Literal["forming"]
    """Chooses this controller."""
    grids: tuple[Grid, ...] = Field(min_length=1, max_length=MAX_GRIDS)
    """Together they may have 262,144 places, and 2²² promises: one for each place and action."""
    form_at: Annotated[int, whole(1, MAX_STRENGTH)] = 3
    """How many occurrences make a cell an image."""
    hope: Worth = 0.0
    """An action's total where nothing is known, in the environment's reward."""
    horizon: Annotated[int, whole(1, 4096), PowerOfTwo] = 128
    """How many steps ahead matter: a power of two."""
    trace: Annotated[int, whole(1, 64), PowerOfTwo] = 4
    """How many steps back a surprise reaches in a replay: a power of two."""
    inertia: Annotated[int, whole(1, 256), PowerOfTwo] = 2
    """Divides each correction, so that it learns more slowly: a power of two. Raise it for a noisy
    plant."""
    share: bool = Field(default=True, strict=True)
    """What is learned of a state under one action counts by half for the others."""
    explore: float = Field(default=0.005, ge=0, le=1, strict=True)
    """The share of random decisions at first, in steps of 1/4,096."""
    settle: Annotated[int, whole(1, 1 << 24), PowerOfTwo] = 8192
    """Learning and exploring are halved after this many learned steps, again at twice as many, and
    so on: a power of two."""
    halvings: Annotated[int, whole(0, 7)] = 4
    """How many times they are halved. A plant that changes after that is followed more slowly."""
    experience: Annotated[int, whole(2, 1 << 16), PowerOfTwo] = 2048
    """How many past steps are kept for replay: a power of two."""
    replays: Annotated[int, whole(1, 64)] = 4
    """Walks backwards through the experience after each decision. With `replay_steps` it sets most
    of the time of a step."""
    replay_steps: Annotated[int, whole(2, 64)] = 4
    """The steps in each walk."""
    reward_scale: float = Field(default=1024.0, ge=1e-12, le=1e18, strict=True)
    """The core senses the reward times this, rounded."""
    reward_bits: Annotated[int, whole(2, 24)] = 20
    """The signed width of that. A reward beyond it counts as the limit, with one warning."""
    promise_bits: Annotated[int, whole(4, 24)] = 16
    """The signed width of a promise, in sensed reward."""

    wiring_only: ClassVar[set[str]] = {
        *("form_at", "trace", "inertia", "share", "explore", "replays", "replay_steps")
    }

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, outputs in self.actions.items():
            if len(outputs) > 1:
                raise refuse(f"actions.{name}", outputs, 'must be one output in a "forming" type')
        if self.places > (most := min(MAX_PLACES, MAX_PROMISES // len(self.actions))):
            excess = f"have {self.places:,} places; the limit is {most:,}"
            raise refuse("grids", None, f"{excess}, so give the larger ones fewer `places`")
        if abs(self.hope_promise) >> (self.total_bits - 2):
            limit = (1 << (self.total_bits - 2)) / self.reward_scale
            hint = "raise promise_bits or lower reward_scale"
            raise refuse("hope", self.hope, f"must be within ±{limit:g}; for more, {hint}")
        return self

    def check_feed(self, feed: Feed) -> None:
        if feed.levels is None:
            raise refuse("encoder.type", None, 'must be "sensors" before a [controller]')
        for index, grid in enumerate(self.grids):
            grid.check(feed, f"controller.grids[{index}]")

    def regions(self, feed: Feed | None) -> list[Region]:
        assert feed is not None
        firsts = accumulate((grid.rows for grid in self.grids), initial=0)
        return [grid.region(feed, first) for grid, first in zip(self.grids, firsts, strict=False)]

    @property
    def places(self) -> int:
        return sum(grid.rows for grid in self.grids)

    @property
    def candidates(self) -> int:
        return sum(grid.cells for grid in self.grids)

    @property
    def outputs(self) -> list[int]:
        return [output for (output,) in self.actions.values()]

    @property
    def hope_promise(self) -> int:
        return self.sensed(self.hope)

    @property
    def total_bits(self) -> int:
        """Room for the hope and a promise from every grid. What a state is worth is held to it."""
        return self.promise_bits + levels(len(self.grids)) + 1

    @property
    def change_shift(self) -> int:
        """From an error to half of each image's change, before any halving."""
        return levels(self.inertia) + levels(len(self.grids)) + 1

    @property
    def halving_ages(self) -> list[int]:
        """The steps learned at which learning and exploring each become half as keen."""
        return [self.settle << halving for halving in range(self.halvings)]

    @property
    def greatest_age(self) -> int:
        """Nothing depends on the steps learned after these."""
        return max([self.experience, *self.halving_ages])
