"""The whole spec: a name, a seed and a chain of stages."""

import hashlib
import re
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import Field, GetPydanticSchema, ValidationInfo, field_validator, model_validator
from pydantic_core import core_schema

from neurochip.chip_spec.alarm.spec import AlarmSpec
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.base import Section, refuse, whole
from neurochip.chip_spec.board import BoardSpec
from neurochip.chip_spec.bus import BusSpec
from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.controller.base import AnyControllerSpec
from neurochip.chip_spec.controller.environment import EnvironmentSpec
from neurochip.chip_spec.encoder.base import EncoderSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.keywords import taken_as
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.stage import Feed, Kind, Stage, StageSpec

_Table = TypeVar("_Table", bound=StageSpec)
_Section = TypeVar("_Section", bound=Section)


def _instance(table: type[Section], _handler: object) -> core_schema.CoreSchema:
    return core_schema.custom_error_schema(
        core_schema.is_instance_schema(table),
        custom_error_type="dict_type",
        serialization=core_schema.plain_serializer_function_ser_schema(_dumped, info_arg=True),
    )


def _dumped(table: Section, info: core_schema.SerializationInfo) -> dict[str, Any]:
    return table.model_dump(mode=info.mode, exclude_defaults=info.exclude_defaults)


_Own = Annotated[_Section, GetPydanticSchema(_instance)]
"""A table that its own class reads and writes, so that only those in use have a schema built."""


def _feed_of(before: list[StageSpec]) -> Feed:
    feeds = [table.gives() for table in before]
    return replace(feeds[-1], parts=max(feed.parts for feed in feeds))


class Spec(Section):
    """One chip. Its stages run in the order of these keys, wherever they stand in the file."""

    name: str
    """The Verilog module: up to 64 ASCII letters, digits and `_`, with no digit first."""
    seed: Annotated[int, whole(0, 2**63 - 1)] = 0
    """Seeds the core's random generator, and the stimulus of a co-simulation."""
    encoder: _Own[EncoderSpec] | None = None
    """Turns integer samples into what the next stage takes. Its `type` says how."""
    network: _Own[NetworkSpec] | None = None
    """A network of neurons. It stands first, or after an encoder of pulses."""
    classifier: _Own[ClassifierSpec] | None = None
    """Learns labels from the spikes of a network."""
    automaton: _Own[AutomatonSpec] | None = None
    """Learns sequences. It stands first, or after a `quantiser` or a network."""
    alarm: _Own[AlarmSpec] | None = None
    """Scores a sequence or a stream, after an automaton that follows no network."""
    controller: _Own[AnyControllerSpec] | None = None
    """Learns to act, after a network or, with `type = "forming"`, after `sensors`."""
    environment: _Own[EnvironmentSpec] | None = None
    """The plant that a controller is tried on. It is no part of the chip."""
    bus: _Own[BusSpec] | None = None
    """Wraps the chip for AXI or Wishbone."""
    board: _Own[BoardSpec] | None = Field(default=None, exclude=True)  # In no hash of the chip.
    """A clock, pins and a microphone, for a board that works with no host."""

    @field_validator("name")
    @classmethod
    def _names_a_module(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name):
            raise ValueError(
                "names the Verilog module, so it must be up to 64 ASCII letters, digits and _, "
                "and not start with a digit"
            )
        if meaning := taken_as(name):
            raise ValueError(f"is {meaning}; choose another, such as {name.lower()}_core")
        return name

    @field_validator("*", mode="before")
    @classmethod
    def _as_table(cls, table: Any, info: ValidationInfo) -> Any:
        """A stage's table is read by its own variant, which may look at the stage before."""
        declared = get_args(cls.__pydantic_fields__[str(info.field_name)].annotation)
        reader = declared and getattr(declared[0], "__origin__", declared[0])
        if not (isinstance(table, dict) and reader and issubclass(reader, Section)):
            return table
        if not issubclass(reader, StageSpec):
            return reader.model_validate(table, context=info.context)
        reader = reader.variant(table)
        if before := [value for value in info.data.values() if isinstance(value, StageSpec)]:
            reader = reader.after(before[-1].kind.name)
            table = reader.completed(table, _feed_of(before))
        return reader.model_validate(table, context=info.context)

    @model_validator(mode="after")
    def _is_a_chain(self) -> Self:
        if not self._tables:
            raise refuse("", None, "a spec needs a stage, such as a [network] or an [automaton]")
        for before, table in pairwise([None, *self._tables]):
            assert table is not None
            if (name := before and before.kind.name) not in table.kind.follows:
                wanted = " or ".join(f"[{kind}]" for kind in table.kind.follows if kind)
                cause = f"cannot follow the [{name}]" if name else f"needs a {wanted} before it"
                raise refuse(table.kind.name, None, cause)
        for stage in self.stages:
            if stage.feed and stage.feed.levels and stage.table is not self.controller:
                raise refuse(stage.name, None, "cannot take the levels that the [encoder] gives")
            if stage.feed and stage.feed.symbolic and stage.table is not self.automaton:
                raise refuse(stage.name, None, "cannot take the symbol that a quantiser gives")
            if stage.feed:
                stage.table.check_feed(stage.feed)
        return self

    @model_validator(mode="after")
    def _plant_fits(self) -> Self:
        if self.controller:
            self.plant.check_against(self.controller, self._tables[-2])
        elif self.environment:
            raise refuse("environment", None, "needs a [controller]")
        return self

    @property
    def _tables(self) -> list[StageSpec]:
        values = (getattr(self, name) for name in type(self).__pydantic_fields__)
        return [value for value in values if isinstance(value, StageSpec)]

    @cached_property
    def stages(self) -> tuple[Stage[Any], ...]:
        tables = self._tables
        feeds = [None, *(_feed_of(tables[:end]) for end in range(1, len(tables)))]
        return tuple(
            Stage(table, feed, self.random_start, feeds=table is not tables[-1])
            for table, feed in zip(tables, feeds, strict=True)
        )

    def stage(self, table: type[_Table]) -> Stage[_Table]:
        """The stage of that kind, which the caller cannot do without."""
        for stage in self.stages:
            if isinstance(stage.table, table):
                return stage
        raise InputError(f"this needs a spec with [{table.kind.name}], but {self.name} has none")

    def table(self, table: type[_Table]) -> _Table:
        return self.stage(table).table

    @property
    def kind(self) -> Kind:
        """That of the last stage, whose answer is the chip's."""
        return self.stages[-1].kind

    def as_tables(self) -> dict[str, Any]:
        """What a file must hold for `load` to give this spec back, its `[board]` included."""
        board = {"board": self.board.model_dump(exclude_defaults=True)} if self.board else {}
        return self.model_dump(exclude_defaults=True) | board

    @property
    def plant(self) -> EnvironmentSpec:
        return self.environment or EnvironmentSpec()

    @cached_property
    def random_start(self) -> int:
        """The generator's first word: the seed, hashed so that near seeds differ at once."""
        digest = hashlib.sha256(str(self.seed).encode()).digest()
        return int.from_bytes(digest[:4], "little") or 1

    @cached_property
    def digest(self) -> str:
        """A hash of everything in the spec, whatever its file's layout and comments."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()

    def memory_key(self) -> dict[str, Any]:
        return {
            stage.name: stage.table.memory_key()
            | (stage.table.meaning_key() if stage.feeds else {})
            for stage in self.stages
        }
