"""The `[alarm]` table, and the sizes that follow from it."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from neurochip.chip_spec.base import PowerOfTwo, refuse, whole
from neurochip.chip_spec.stage import Feed, Kind, StageSpec

FRACTION_BITS = 10
ONE = 1 << FRACTION_BITS
"""A score of one surprise, as the chip counts it."""
LONGEST_MEAN = 1 << 16
"""Having counted this many words, a mean halves its sum and its count."""

_KEYS_OF = {
    "worst": {"window"},
    "mean": set(),
    "mean+calmest": {"window"},
    "rise": {"window", "memory", "jolt", "pause", "warm_up"},
}
_DEFAULT_WINDOW = 32


@dataclass(frozen=True)
class Register:
    """One number of the state. `forget` returns a `learned` one to `init`, and reset the others."""

    most: int
    init: int = 0
    learned: bool = False
    least: int = 0


class AlarmSpec(StageSpec):
    """Turns an automaton's surprises into a score and an alarm. Scores are counted in surprises."""

    kind: ClassVar[Kind] = Kind(
        name="alarm",
        follows=("automaton",),
        plan="neurochip.chip_spec.alarm.plan:AlarmPlan",
        reference="neurochip.golden_model.alarm.reference:AlarmReference",
        model="neurochip.golden_model.alarm.fast:AlarmModel",
        core="neurochip.rtl.alarm.core:AlarmCore",
        claims="neurochip.rtl.alarm.claims:watch",
        stimulus="neurochip.sim.stimulus.alarm",
        tally="neurochip.kinds.alarm.tally:count",
        chip="neurochip.kinds.alarm.chip:AlarmChip",
    )
    wiring_only: ClassVar[set[str]] = {"false_alarms", "surprise_max"}

    score: Literal["worst", "mean", "mean+calmest", "rise"] = "worst"
    """`"worst"` is a sequence's highest surprise over the window, for logs in which one wrong event
    matters. `"mean"` is its mean surprise, for long sequences that are never quite familiar.
    `"mean+calmest"` adds that of its calmest window. `"rise"` is how far the recent surprise
    exceeds its past peak, for endless streams."""
    window: Annotated[int, whole(1, 256), PowerOfTwo] | None = None
    """Over about how many words recent surprise is summed: a power of two. By default 1 for
    `"worst"`, and otherwise 32. `"mean"` has none."""
    threshold: Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)] | None = None
    """The score that raises the alarm, until `learn` or `--threshold` sets another. By default 1,
    or for a mean half the highest score."""
    false_alarms: Annotated[float, Field(strict=True, gt=0, lt=1)] | None = None
    """The share of normal sequences, or of a stream's rows, that may alarm. With it, `learn` sets
    the threshold."""
    memory: Annotated[int, whole(2, 65_536), PowerOfTwo] = 512
    """For `"rise"`: the peak loses one part in this many with each word. A power of two."""
    jolt: Annotated[int, whole(1, 2**31 - 1)] | None = None
    """For `"rise"`: a surprise this high scores in full, whatever the peak. By default ¾ of the
    highest."""
    pause: Annotated[int, whole(0, 2**24 - 1)] = 32
    """For `"rise"`: after an alarm, the score must stay under the threshold for this many words
    before the next."""
    warm_up: Annotated[int, whole(0, 2**24 - 1)] = 128
    """For `"rise"`: how many words a blank chip learns before any alarm."""
    surprise_max: int = Field(1, exclude=True)
    """The automaton's, which is filled in."""

    @classmethod
    def completed(cls, table: dict[str, Any], feed: Feed) -> dict[str, Any]:
        return table | {"surprise_max": max(feed.surprise_max, 1)}

    @model_validator(mode="after")
    def _agree(self) -> Self:
        for key in sorted(self.model_fields_set & _KEYS_OF["rise"] - _KEYS_OF[self.score]):
            if (value := getattr(self, key)) != type(self).__pydantic_fields__[key].default:
                raise refuse(key, value, f'has no meaning with score = "{self.score}"')
        return self

    def check_feed(self, feed: Feed) -> None:
        if not feed.surprise_max:
            raise refuse("alarm", None, "cannot follow an [automaton] that listens to a network")
        if self.jolt_surprise > self.surprise_max:
            allowed = f"must be from 1 to the highest surprise, {self.surprise_max}"
            raise refuse("alarm.jolt", self.jolt, allowed)
        if self.threshold and self.threshold * ONE > self.score_max:
            allowed = f"must be at most the highest score, {self.score_max // ONE}"
            raise refuse("alarm.threshold", self.threshold, allowed)

    @property
    def endless(self) -> bool:
        """It scores a stream, and no sequence."""
        return self.score == "rise"

    @property
    def averages(self) -> bool:
        return self.score in ("mean", "mean+calmest")

    @property
    def window_shift(self) -> int:
        return (self.window or (1 if self.score == "worst" else _DEFAULT_WINDOW)).bit_length() - 1

    @property
    def memory_shift(self) -> int:
        return self.memory.bit_length() - 1

    @property
    def jolt_surprise(self) -> int:
        return self.jolt or -(-3 * self.surprise_max // 4)

    @property
    def recent_max(self) -> int:
        """Where the highest surprise, word after word, takes the sum over the window."""
        return self.surprise_max * ONE << self.window_shift

    @property
    def score_max(self) -> int:
        window = self.recent_max if self.score in ("worst", "mean+calmest") else 0
        return window + self.surprise_max * ONE * (self.score != "worst")

    @property
    def initial_threshold(self) -> int:
        """`threshold`; or else one surprise, or for a mean half of the highest score."""
        if self.threshold:
            return math.ceil(self.threshold * ONE)
        return self.score_max // 2 if self.averages else ONE

    @property
    def registers(self) -> dict[str, Register]:
        """The whole state, by name."""
        found = {"threshold": Register(self.score_max, self.initial_threshold, True, least=1)}
        calm = self.recent_max * (self.score == "mean+calmest")
        if self.score != "mean":
            found["recent"] = Register(self.recent_max, calm)
        if self.score == "worst":
            found["worst"] = Register(self.recent_max)
        if self.score == "mean+calmest":
            found["calmest"] = Register(self.recent_max, calm)
        if self.averages:
            found["total"] = Register(self.surprise_max * LONGEST_MEAN)
            found["count"] = Register(LONGEST_MEAN)
        if self.endless:
            found["peak"] = Register(self.recent_max << self.memory_shift)
            found["pause"] = Register(self.pause)
            found["warm_up"] = Register(self.warm_up, self.warm_up, True)
        return found
