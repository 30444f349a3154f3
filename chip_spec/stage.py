"""A chip is a chain of stages, and each kind of stage is one record."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, Literal, TypeVar

from neurochip.chip_spec.base import Section

Part = Literal["plan", "reference", "model", "core", "claims", "stimulus", "tally", "chip"]


@dataclass(frozen=True, kw_only=True)
class Kind:
    """Where each part of a kind lives, as "module:name". A part is imported when first asked for.

    `stimulus` is a whole module. Its stimulus and the `chip` serve a whole chip, which takes them
    from its last stage. The other parts serve one stage.
    """

    name: str
    follows: tuple[str | None, ...]
    """The kinds that may feed it. None stands for the chip's own ports."""
    plan: str
    reference: str
    model: str
    core: str
    claims: str
    stimulus: str
    tally: str
    chip: str

    def load(self, part: Part) -> Any:
        return resolve_name(getattr(self, part))


@dataclass(frozen=True)
class Feed:
    """All that a stage may know of the one before it."""

    names: tuple[str, ...]
    """Its outputs."""
    depth: int | None = 1
    """The ticks that a word takes to reach every output; None if there is a loop."""
    addresses: tuple[int, ...] | None = None
    """Each output's address, where a result is a packet of those that are active."""
    symbolic: bool = False
    """Its result is one `symbol` a tick, an index into `names`, and no pulses."""
    surprise_max: int = 0
    """The highest surprise that an automaton reports."""
    parts: int = 1
    """The parts of an example that an encoder, anywhere before, tells apart."""
    levels: tuple[int, ...] | None = None
    """Where each output is a number, and no pulse: how many values each takes."""


class StageSpec(Section):
    """A table that stands for a stage."""

    kind: ClassVar[Kind]
    from_files: ClassVar[tuple[str, ...]] = ()
    """Keys whose value may be read from another file, and so is written out in a copy."""

    @classmethod
    def variant(cls, table: dict[str, Any]) -> Any:
        """The class that reads this table, where one name in the spec stands for several kinds."""
        return cls

    @classmethod
    def after(cls, kind: str) -> Any:
        """The class that reads this table where it follows a stage of that kind."""
        return cls

    @classmethod
    def completed(cls, table: dict[str, Any], feed: Feed) -> dict[str, Any]:
        """The table as written, with the keys that follow from the stage before."""
        return table

    def gives(self) -> Feed:
        """What the next stage may know of this one."""
        return Feed(())

    def meaning_key(self) -> dict[str, Any]:
        """What the next stage's state depends on, beyond this one's `memory_key`."""
        return {}

    def check_feed(self, feed: Feed) -> None:
        """Refuse a feed that does not suit. Keys count from the top of the spec."""

    def repeats(self, feed: Feed) -> int:
        """How many times the stage before is given each word. Only its last result goes on."""
        return 1


Table = TypeVar("Table", bound=StageSpec, covariant=True)


@dataclass(frozen=True)
class Stage(Generic[Table]):
    """A stage's own part of the spec: what its plan and its models are made from."""

    table: Table
    feed: Feed | None = None
    random_start: int = 1
    feeds: bool = False
    """Another stage follows."""

    @property
    def kind(self) -> Kind:
        return self.table.kind

    @property
    def name(self) -> str:
        return self.table.kind.name

    @property
    def repeats(self) -> int:
        return self.table.repeats(self.feed) if self.feed else 1

    @property
    def sources(self) -> tuple[str, ...]:
        """The names of what it is fed."""
        return self.feed.names if self.feed else ()
