"""A chip's words and names as C declares them. The bundle's header is made from this.

`NAME.h` is for C99 and C++11, and needs no library. Each call's name starts with `NAME_`.

- `pack` and `unpack` convert between the structs and 32-bit integers, as for DMA.
- `FIELD_name` gives the name of an input, output, symbol, class or action in UTF-8, or NULL out of
  range.

With a `[bus]` there are also these:

- `teach` and `classify`, if a word has `label`, send one example, closed as Python closes it.
- `act`, if a word has `reward`, is one step of a controller.
- `learn` and `run`, otherwise, send one sequence with or without learning.
- `recall`, if a word is a `symbol` with `replay`, gives the symbols that follow a cue.
- `process` sends one `NAME_word` and gets its `NAME_result`. `push` and `pop` are its two halves,
  and return at once if there is no room or no result.
- `interrupt_on` sets `IRQ_ENABLE`, and `take_events` reads and clears `EVENTS`.
- `probe` checks `ID` and `SHAPE_HASH`. `reset` and `forget` write those registers.
- `save_state` and `load_state` move a memory image of `NAME_STATE_WORDS_VALUE` words. For one of
  unknown length, call `check_image` first.

Data is what the word's field holds: indices of symbols, or integer samples at the encoder's rate
and scale. A folded network's packet is gathered into `spikes`. A call returns `NAME_OK`, or else
`OUT_OF_RANGE`, `BUSY`, `EMPTY` or `OTHER_CHIP`, which are negative, and then it has changed
nothing.

Each name is also a macro, such as `SPEECH_LABEL_LEFT` or `PILOT_ACTION_OFF`. It is in capitals
unless only case tells two names apart. Other characters go by their Unicode names, so `C#` is
`C_NUMBER_SIGN`, and names that would still clash end in their index.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.closing import SILENCE_KEYS, closing_encoder
from neurochip.chip_spec.encoder.pcm import PcmSpec
from neurochip.chip_spec.network.layering import settling_ticks
from neurochip.chip_spec.registers import IMAGE_MAGIC
from neurochip.chip_spec.words import Field, Layout

_LONGEST_IDENTIFIER = 48


@dataclass(frozen=True)
class Member:
    """A field as a member of a struct."""

    name: str
    field: Field
    low: int
    limit: int | None = None
    """How many values it has, if it is an index."""

    @property
    def type(self) -> str:
        """A lone integer has at least 32 bits, so that a wrong value is seen and not cut short."""
        return self._type(8 if self.field.count else 32)

    @property
    def narrow_type(self) -> str:
        return self._type(8)

    def _type(self, fewest_bits: int) -> str:
        least = max(self.field.element_bits, fewest_bits)
        return f"{'' if self.field.signed else 'u'}int{1 << (least - 1).bit_length()}_t"


@dataclass(frozen=True)
class Name:
    """What a user calls one element of an array field, or one value of an integer field."""

    value: int
    identifier: str
    literal: str


@dataclass(frozen=True)
class Closing:
    """`count` words follow the data of an example or a sequence: all zeros, but for `fields`."""

    count: int
    fields: dict[str, int]


class CInterface:
    """A packet's words are gathered into one result, with an element for each address."""

    image_magic = IMAGE_MAGIC

    def __init__(self, plan: ChipPlan) -> None:
        automaton, classifier = plan.spec.automaton, plan.spec.classifier
        limits = {k: len(v) for k, v in plan.columns.items() if k in plan.word}
        if automaton:
            limits["symbol"] = automaton.symbols + automaton.boundaries
        self.word, self.result = _members(plan.word, limits), _members(plan.result, {})
        self.closing = _closing(plan)
        encoder = plan.spec.encoder
        self.tick_samples = encoder.tick_samples if isinstance(encoder, PcmSpec) else 1
        self.parts = classifier.parts if classifier and "part" in plan.word else None
        """How many equal spans the caller has to cut an example into."""
        self.names = {field: _names(texts) for field, texts in plan.columns.items()}
        regions = plan.state_map.regions
        uses = Counter(region.store.name for region in regions)
        self.stores = [
            (f"{r.stage}_" * (uses[r.store.name] > 1) + r.store.name).upper() for r in regions
        ]
        self.gathered = None
        """The member that a packet fills."""
        if plan.packet_words > 1:
            outputs = plan.spec.stages[-1].table.gives()
            self.names["spikes"] = _names(outputs.names, outputs.addresses)
            note = "1 at the address of each output that spiked"
            self.gathered = Member("spikes", Field(1, note, count=plan.packet_words - 1), 0)


def _members(layout: Layout, limits: dict[str, int]) -> list[Member]:
    return [
        Member(name, field, low, None if field.count else limits.get(name))
        for name, field, low in layout.placed()
        if field.bits
    ]


def _closing(plan: ChipPlan) -> Closing:
    """What the Python calls send, so that both get the same answers."""
    spec = plan.spec
    for flag, key in SILENCE_KEYS.items():
        if flag in plan.word:
            return Closing(getattr(closing_encoder(spec), key), {flag: 1})
    if spec.automaton and spec.automaton.boundaries and next(iter(plan.word)) == "symbol":
        return Closing(1, {"symbol": spec.automaton.symbols})
    bare = spec.network if spec.classifier and not spec.encoder else None
    return Closing(settling_ticks(bare) if bare else 0, {})


def _names(texts: Sequence[str], values: Sequence[int] | None = None) -> list[Name]:
    named = zip(values or range(len(texts)), identifiers(texts), map(literal, texts), strict=True)
    return [Name(*each) for each in named]


def identifiers(texts: Sequence[str]) -> list[str]:
    """Distinct endings for macros: in capitals, unless only case tells two apart, or a number."""
    spelled = [_spelled(text) for text in texts]
    capitals = Counter(text.upper() for text in spelled)
    cased = [text.upper() if capitals[text.upper()] == 1 else text for text in spelled]
    uses = Counter(cased)
    taken, found = set(cased), []
    for index, text in enumerate(cased):
        if uses[text] > 1:
            while text in taken:
                text += f"_{index}"
            taken.add(text)
        found.append(text)
    return found


def _spelled(text: str) -> str:
    """Signs and letters that C lacks go by their Unicode names, but for those between words."""
    strange = r"[^A-Za-z0-9 ._-]" if re.search("[A-Za-z0-9]", text) else "[^A-Za-z0-9]"
    named = re.sub(strange, lambda c: f" {unicodedata.name(c[0], f'U{ord(c[0]):04X}')} ", text)
    return "_".join(re.findall("[A-Za-z0-9]+", named))[:_LONGEST_IDENTIFIER].rstrip("_") or "EMPTY"


def literal(text: str) -> str:
    """UTF-8 in an ASCII string literal, with no trigraph in it."""
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda octet: b"\\%03o" % ord(octet[0]), text.encode())
    return f'"{escaped.decode()}"'
