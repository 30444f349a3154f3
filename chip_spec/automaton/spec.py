"""The `[automaton]` table, and the sizes that follow from it."""

import hashlib
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StrictBool, ValidationInfo, field_validator, model_validator

from neurochip.chip_spec.automaton.alphabet import Alphabet, check_alphabet, sample_alphabet
from neurochip.chip_spec.automaton.log import LogSpec
from neurochip.chip_spec.base import Section, refuse, whole
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stage import Feed, Kind, StageSpec

MAX_TAPS = 256
MAX_REACH = 1_024
MAX_ROWS = 1 << 22
MAX_WEIGHT = 65_535
MAX_WEIGHTS = 1 << 31
_WHOLE_ROW_SYMBOLS = 64
_DEFAULT_LANES = 32
_ROOM_FOR_TEMPLATES = "must be a number for raw lines: room for that many templates, such as 63"


class Tap(Section):
    """A tap reads past symbols, and picks a row of weights by them. A plain tap reads one symbol
    and has a row for each. A hashed tap reads several. It may look back 1,024 symbols.

    Without `rows` it reads one symbol and has a row for each, as printed. With it, it hashes.
    """

    delay: Annotated[int, whole(1, MAX_REACH)] = 1
    """The age of the newest symbol that it reads. 1 is the last."""
    span: Annotated[int, whole(1, MAX_REACH)] = 1
    """How many symbols it reads. More than one needs `rows`."""
    rows: Annotated[int, whole(2, MAX_ROWS)] | None = None
    """Makes it a hashed tap with this many rows, best a power of two. By default it is plain."""

    @model_validator(mode="after")
    def _fits_the_history(self) -> Self:
        if self.span > 1 and self.rows is None:
            raise refuse("rows", None, "is required when span is over 1, as in rows = 1024")
        if self.reach > MAX_REACH:
            raise refuse("span", self.span, f"looks back {self.reach}; the limit is {MAX_REACH:,}")
        return self

    @property
    def reach(self) -> int:
        """The age of the oldest symbol that it reads."""
        return self.delay + self.span - 1


class AutomatonSpec(StageSpec):
    """A delay-line automaton, which learns sequences of symbols and predicts the next. With only
    `alphabet`, `delays` and `weight_max` it is the published one."""

    kind: ClassVar[Kind] = Kind(
        name="automaton",
        follows=(None, "encoder"),
        plan="neurochip.chip_spec.automaton.plan:AutomatonPlan",
        reference="neurochip.golden_model.automaton.reference:AutomatonReference",
        model="neurochip.golden_model.automaton.model:AutomatonModel",
        core="neurochip.rtl.automaton:AutomatonCore",
        claims="neurochip.rtl.automaton.claims:watch",
        stimulus="neurochip.sim.stimulus.automaton",
        tally="neurochip.kinds.automaton.tally:count",
        chip="neurochip.kinds.automaton.chip:AutomatonChip",
    )
    wiring_only: ClassVar[set[str]] = {"normalize", "false_alarms", "ram", "lanes", "log"}
    from_files: ClassVar[tuple[str, ...]] = ("alphabet",)

    normalize: StrictBool = False
    """Reads any text into the alphabet, which must have a space: letters are put in lower case, and
    a run of other characters becomes one space."""
    boundaries: StrictBool = False
    """Marks the start and the end of each sequence, so that a wrong beginning or an early end is
    surprising too."""
    log: LogSpec = LogSpec()
    """How a CSV log or raw lines are read."""
    alphabet: Alphabet
    """1 to 65,536 symbols: characters in a string; a list of tokens, as text or numbers; a number
    n, for the tokens 0 to n − 1; or `{ characters = "FILE" }` or `{ tokens = "FILE" }`, for those
    of a sample beside the spec. After another stage, leave it out."""
    delays: Annotated[int, whole(1, MAX_TAPS)] | None = None
    """Stands for that many plain taps, at the delays 1, 2 and so on. Give this or `taps`."""
    taps: Annotated[tuple[Tap, ...], Field(max_length=MAX_TAPS)] = ()
    """The taps, one by one."""
    weight_max: Annotated[int, whole(1, MAX_WEIGHT)] = 1
    """The highest weight. With 1 a weight says that a pair was seen; with more it counts."""
    rule: Literal["hebbian", "error"] = "hebbian"
    """`"hebbian"` raises the weights of every symbol that comes: it learns in one pass, and suits
    detection. `"error"` does so only when the symbol does not lead by `margin`, and then lowers its
    rival's by 1: it predicts better, and holds more."""
    reward: Annotated[int, whole(1, MAX_WEIGHT)] = 1
    """The step by which a weight rises, up to `weight_max`."""
    margin: Annotated[int, whole(1, MAX_WEIGHT)] = 1
    """The lead in score that the error rule asks for."""
    age_every: Annotated[int, whole(0, 2**31 - 1)] = 0
    """Forgetting: after this many learned symbols, the weights in one row of each tap drop by 1,
    and the rows take turns. 0 is never."""
    alarm: Annotated[int, whole(1, 2**31 - 1)] | None = None
    """The surprise that raises the alarm, until a threshold is learned. By default 1, or `margin` +
    1 under the error rule."""
    false_alarms: Annotated[float, Field(strict=True, gt=0, lt=1)] | None = None
    """The share of normal sequences that may be flagged. With it, `learn` sets the threshold."""
    ram: Literal["auto", "block", "lut"] = "auto"
    """`"block"` or `"lut"` asks synthesis for that kind of RAM."""
    lanes: Annotated[int, whole(1, 256)] | None = None
    """How many symbols the hardware scores in a clock: a power of two, or the whole row. By default
    the whole row up to 64 symbols, and 32 beyond."""

    @classmethod
    def completed(cls, table: dict[str, Any], feed: Feed) -> dict[str, Any]:
        return {"alphabet": _alphabet_of(feed)} | table

    @classmethod
    def after(cls, kind: str) -> Any:
        return ListenerSpec if kind == "network" else cls

    def check_feed(self, feed: Feed) -> None:
        if self.alphabet != _alphabet_of(feed):
            problem = "must be the outputs of the stage before, in their order; leave it out"
            raise refuse("automaton.alphabet", None, problem)
        if self.log != LogSpec():
            raise refuse("automaton.log", None, "needs an automaton that is the first stage")
        if isinstance(self, ListenerSpec):
            return
        if not feed.symbolic:
            raise refuse("automaton", None, "needs a [network] to make symbols of this encoder")
        if self.boundaries:
            raise refuse("automaton.boundaries", True, "an encoder's stream has no end mark")

    def gives(self) -> Feed:
        return Feed(self.symbol_names, surprise_max=self.surprise_max)

    @field_validator("alphabet", mode="before")
    @classmethod
    def _spell_out(cls, value: Any, info: ValidationInfo) -> Alphabet:
        match value:
            case {"tokens": str(name)} | {"characters": str(name)} if len(value) == 1:
                path = Path((info.context or {}).get("folder", ".")) / name
                try:
                    found = _events(path, info.data) if "tokens" in value else None
                    found = found or sample_alphabet(path, tokens="tokens" in value)
                except InputError as error:
                    raise ValueError(str(error)) from None
                value = found if "tokens" in value else _characters(found, info.data)
        return check_alphabet(value)

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if (self.delays is None) == (not self.taps):
            raise refuse("delays", self.delays, "give either delays, as in delays = 8, or taps")
        if self.normalize and not (isinstance(self.alphabet, str) and " " in self.alphabet):
            raise refuse("normalize", True, "needs an alphabet of characters that has a space")
        if self.log.raw and not isinstance(self.alphabet, int):
            raise refuse("alphabet", None, _ROOM_FOR_TEMPLATES)
        if self.is_text and self.log != LogSpec():
            raise refuse("log", None, "needs an alphabet of events, not of characters")
        if self.reward > self.weight_max:
            raise refuse("reward", self.reward, f"must be from 1 to weight_max, {self.weight_max}")
        if self.rule != "error" and self.margin != 1:
            raise refuse("margin", self.margin, 'needs rule = "error"')
        if self.margin > self.score_max:
            raise refuse(
                "margin", self.margin, f"must be from 1 to the top score, {self.score_max}"
            )
        if self.alarm and self.alarm > self.surprise_max:
            allowed = f"must be from 1 to the highest surprise, {self.surprise_max}"
            raise refuse("alarm", self.alarm, allowed)
        if self.lanes and self.lanes < self.columns and self.lanes.bit_count() > 1:
            allowed = f"must be a power of two, or {self.columns} for a whole row"
            raise refuse("lanes", self.lanes, allowed)
        if self.weight_count > MAX_WEIGHTS:
            allowed = f"needs {self.weight_count:,} weights; the limit is {MAX_WEIGHTS:,}"
            raise refuse("", None, f"{allowed}: use fewer taps, or hash them into fewer rows")
        return self

    @property
    def symbols(self) -> int:
        """n, the size of the alphabet. With boundaries, symbol n is the start and end mark."""
        return self.alphabet if isinstance(self.alphabet, int) else len(self.alphabet)

    @cached_property
    def symbol_names(self) -> tuple[str, ...]:
        if isinstance(self.alphabet, int):
            return tuple(map(str, range(self.alphabet)))
        return tuple(self.alphabet)

    @property
    def is_text(self) -> bool:
        return isinstance(self.alphabet, str)

    @property
    def columns(self) -> int:
        """Weights in a row: one for each symbol, and one for the end mark."""
        return self.symbols + self.boundaries

    @property
    def symbol_bits(self) -> int:
        return max((self.columns - 1).bit_length(), 1)

    @cached_property
    def all_taps(self) -> tuple[Tap, ...]:
        """`taps`, or the printed taps that `delays` stands for."""
        return self.taps or tuple(Tap(delay=k + 1) for k in range(self.delays or 0))

    @cached_property
    def tap_rows(self) -> tuple[int, ...]:
        return tuple(tap.rows or self.columns for tap in self.all_taps)

    @cached_property
    def hash_keys(self) -> tuple[tuple[int, ...], ...]:
        """For each tap, a key for each bit that it reads, from the newest symbol's lowest on."""
        return tuple(
            _keys(f"{index} {tap.delay} {tap.span}", tap.span * self.symbol_bits, rows)
            for index, (tap, rows) in enumerate(zip(self.all_taps, self.tap_rows, strict=True))
        )

    @cached_property
    def reach(self) -> int:
        """The length of the history."""
        return max(tap.reach for tap in self.all_taps)

    @property
    def weight_bits(self) -> int:
        return self.weight_max.bit_length()

    @property
    def weight_count(self) -> int:
        return sum(self.tap_rows) * self.columns

    @property
    def score_max(self) -> int:
        return len(self.all_taps) * self.weight_max

    @property
    def surprise_max(self) -> int:
        return self.score_max + self.margin if self.rule == "error" else len(self.all_taps)

    @property
    def initial_threshold(self) -> int:
        """`alarm`, or else: one tap has not met the symbol, or a rival outscores it."""
        return self.alarm or (self.margin + 1 if self.rule == "error" else 1)

    @property
    def lane_count(self) -> int:
        """The columns that the hardware scores in one clock."""
        default = self.columns if self.symbols <= _WHOLE_ROW_SYMBOLS else _DEFAULT_LANES
        return min(self.lanes or default, self.columns)

    @property
    def slices(self) -> int:
        """The clocks that the hardware takes to read a row."""
        return -(-self.columns // self.lane_count)


class ListenerSpec(AutomatonSpec):
    """An automaton that follows a network, whose outputs are its alphabet."""

    kind: ClassVar[Kind] = replace(
        AutomatonSpec.kind,
        follows=("network",),
        plan="neurochip.chip_spec.automaton.onsets:ListenerPlan",
        reference="neurochip.golden_model.automaton.onsets_reference:ListenerReference",
        model="neurochip.golden_model.automaton.onsets:ListenerModel",
        core="neurochip.rtl.automaton.listener:ListenerCore",
        claims="neurochip.rtl.automaton.claims:watch_listener",
        stimulus="neurochip.sim.stimulus.listener",
        tally="neurochip.kinds.automaton.tally:count_listener",
        chip="neurochip.kinds.automaton.listener:ListenerChip",
    )

    held: Literal["once", "each"] = "once"
    """After a network only. With `"once"` a spike that lasts several ticks is one symbol; with
    `"each"` every tick of it is."""

    def gives(self) -> Feed:
        """With no `surprise_max`, as most of its ticks have no surprise for an alarm to weigh."""
        return Feed(self.symbol_names)


def _alphabet_of(feed: Feed) -> Alphabet:
    if feed.names == tuple(map(str, range(len(feed.names)))):
        return len(feed.names)
    return tuple("_".join(name.split()) for name in feed.names)


def _events(path: Path, settings: dict[str, Any]) -> list[str] | None:
    """Those of a sample that is a CSV log. Like a kind's parts, the reader is found by name."""
    if (log := settings.get("log", LogSpec())).raw:
        raise InputError(_ROOM_FOR_TEMPLATES)
    if not path.is_file():
        return None
    events = resolve_name("neurochip.formats.logs:event_names")(path, log)
    return events and sorted(events, key=lambda event: (len(event), event))


def _characters(found: list[str], settings: dict[str, Any]) -> str:
    """The alphabet that lets the sample be read under these settings."""
    if settings.get("normalize"):
        found = sorted({" ", *filter(str.isalpha, "".join(found).lower())})
    elif settings.get("boundaries"):
        found = [character for character in found if character != "\n"]
    return "".join(found)


def _keys(label: str, count: int, rows: int) -> tuple[int, ...]:
    """Unit keys first, so that contexts that fit a row number never collide; then random ones."""
    bits = max((rows - 1).bit_length(), 1)
    noise = hashlib.shake_128(label.encode()).digest(4 * count)
    words = (int.from_bytes(noise[4 * k : 4 * k + 4], "little") for k in range(count))
    return tuple(1 << k if k < bits else 1 + word % (2**bits - 1) for k, word in enumerate(words))
