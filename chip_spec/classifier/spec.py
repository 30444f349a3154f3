"""The `[classifier]` table."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from neurochip.chip_spec.base import Name, refuse, whole
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stage import Feed, Kind, StageSpec

MAX_CLASSES = 1_024
MAX_PARTS = 1_024
MAX_LANES = 512
MAX_WEIGHTS = 1 << 26
MAX_FEATURES = 1 << 20
MARGIN_STEPS = 8
"""`margin` is a whole number of eighths."""


class ClassifierSpec(StageSpec):
    """Names an example by the neurons that spiked in each of its parts, and learns from labels."""

    kind: ClassVar[Kind] = Kind(
        name="classifier",
        follows=("network",),
        plan="neurochip.chip_spec.classifier.plan:ClassifierPlan",
        reference="neurochip.golden_model.classifier.reference:ClassifierReference",
        model="neurochip.golden_model.classifier.model:ClassifierModel",
        core="neurochip.rtl.classifier.core:ClassifierCore",
        claims="neurochip.rtl.classifier.claims:watch",
        stimulus="neurochip.sim.stimulus.classifier",
        tally="neurochip.kinds.classifier.tally:count",
        chip="neurochip.kinds.classifier.chip:ClassifierChip",
    )
    wiring_only: ClassVar[set[str]] = {
        "margin",
        "unsure_below",
        "lanes",
        "feature_memory",
        "weight_memory",
    }

    classes: Annotated[tuple[Name, ...], Field(max_length=MAX_CLASSES)] = ()
    """Names, or a number n for the names 0 to n − 1. A label is a place in this list."""
    capacity: Annotated[int, whole(2, MAX_CLASSES)] | None = None
    """How many classes have weights, so that more can be taught later. Each takes RAM and clocks,
    named or not. By default the number of `classes`."""
    parts: Annotated[int, whole(1, MAX_PARTS)] = 1
    """The parts of an example that are told apart. Leave it out after an encoder that has its
    own."""
    weight_bits: Annotated[int, whole(2, 12)] = 6
    """The width of a weight. Weights are two's complement, and saturate."""
    margin: Annotated[float, Field(strict=True, ge=0, le=256)] = 2.0
    """The lead, for each active feature, past which an example teaches nothing. A multiple of
    0.125."""
    unsure_below: Annotated[int, whole(0, 2**31 - 1)] = 1
    """A smaller lead sets the result's `unsure`. The default flags ties."""
    lanes: Annotated[int, whole(1, MAX_LANES)] = 1
    """How many weights are read in a clock. After a folded network it is rounded down to a power of
    two."""
    feature_memory: Literal["auto", "block", "lut"] = "auto"
    """The kind of RAM for the features. An iCE40 has no LUT RAM."""
    weight_memory: Literal["auto", "block", "lut"] = "auto"
    """The kind of RAM for the weights."""

    @field_validator("classes", mode="before")
    @classmethod
    def _spell_out(cls, classes: Any) -> Any:
        if type(classes) is int and 0 <= classes <= MAX_CLASSES:
            return [str(number) for number in range(classes)]
        if not isinstance(classes, list | tuple):
            raise ValueError(f"must be a list of names, or a number up to {MAX_CLASSES:,}")
        return [str(name) if type(name) is int else name for name in classes]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        for index, name in enumerate(self.classes):
            if self.classes.index(name) != index:
                raise refuse(f"classes[{index}]", name, "is listed twice")
        if self.size < 2:
            raise refuse("classes", None, "needs two names, or a capacity for those to come")
        if self.size < len(self.classes):
            raise refuse("capacity", self.capacity, f"must hold the {len(self.classes)} classes")
        if self.margin_eighths != self.margin * MARGIN_STEPS:
            raise refuse("margin", self.margin, "must be a multiple of 0.125")
        return self

    @classmethod
    def completed(cls, table: dict[str, Any], feed: Feed) -> dict[str, Any]:
        return {"parts": feed.parts} | table

    def check_feed(self, feed: Feed) -> None:
        if feed.parts not in (1, self.parts):
            problem = f"must be the encoder's {feed.parts}; leave the key out"
            raise refuse("classifier.parts", self.parts, problem)
        neurons = max(feed.addresses) + 1 if feed.addresses else len(feed.names)
        features = self.parts * neurons
        if features > MAX_FEATURES or features * self.size > MAX_WEIGHTS:
            raise refuse(
                "classifier",
                None,
                f"{self.parts:,} parts of {neurons:,} neurons make {features:,} features "
                f"and {features * self.size:,} weights; the limits are {MAX_FEATURES:,} and "
                f"{MAX_WEIGHTS:,}",
            )

    def memory_key(self) -> dict[str, Any]:
        return super().memory_key() | {"classes": list(self.classes), "capacity": self.size}

    def with_classes(self, names: Iterable[str]) -> Self:
        """The table with those of `names` that are new, each on the next spare class."""
        new = [name for name in dict.fromkeys(names) if name not in self.classes]
        classes = (*self.classes, *new)
        if len(classes) > self.size:
            raise InputError(
                f"no room for the class {classes[self.size]!r}: classifier.capacity is {self.size}"
            )
        try:
            return self.replace(classes=classes, capacity=self.size) if new else self
        except ValidationError as error:
            fault = error.errors()[0]
            problem = fault["msg"].removeprefix("Value error, ")
            name = fault.get("ctx", {}).get("value", fault["input"])
            raise InputError(f"the class {name!r:.60} {problem}") from None

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each label. A spare class has none."""
        return self.classes

    @property
    def size(self) -> int:
        """How many classes have weights, spare ones included."""
        return self.capacity or len(self.classes)

    @cached_property
    def margin_eighths(self) -> int:
        return int(self.margin * MARGIN_STEPS)

    @property
    def weight_max(self) -> int:
        """Weights are two's complement, so the lowest is one less than minus this."""
        return (1 << self.weight_bits - 1) - 1
