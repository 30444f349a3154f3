"""The register map. The logic, the C header, the host driver and the docs all come from here.

The registers are 32 bits wide. AXI4-Lite (`s_axil_*`) has 6 address bits, and Wishbone takes
classic cycles with bits 5 to 2 of the offset. These accesses are refused, with SLVERR or `wb_err`,
and change nothing:

- a write narrower than 32 bits, or an access of the wrong kind;
- a `STATE_INDEX` of `STATE_WORDS` or more, and `STATE_DATA` once the index has run past the end;
- `WORD` without `room`, and `RESULT` without `result`.

A Wishbone master with no error input needs `wb_ack | wb_err` as its acknowledge, and can see the
event `refused` instead.

Each write below 0x30, and each read of `STATE_DATA`, stops the input and waits until the core is
idle, so it falls between two words. It does not wait for results to be fetched. After `RESET` or
`FORGET` a core may clear its RAM for as long as its datasheet says; poll `STATUS` to keep the bus
free meanwhile. Without power-up values, `TAG` holds anything until it is written.

The two hashes leave out `[bus]` and `[environment]`. `SHAPE_HASH` also leaves out the names of
classes, and is the same for all folded networks that have as many inputs and fit in the same
`capacity`.

**Pushing and popping.** A word of any width is written to `WORD` 32 bits at a time, and a result is
read from `RESULT` in the same way. `RESET` makes both start from the low bits again. At least three
words can be pushed before a result has to be popped. A pushed word may still be waiting when a
later write such as `FORGET` takes effect, so pop its result first. On AXI, a result leaves the way
that its word came: the stream and the registers take turns, each once the other's results have
left.

**The interrupt.** `irq` is a level, active high and on the bus's clock, while `EVENTS` and
`IRQ_ENABLE` share a bit. From bit 4 up, `EVENTS` has a bit for each 1-bit field of the result, such
as `alarm` or `done`. Streamed results set those too. The header and the datasheet list them.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import metadata
from typing import Literal

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.words import Layout

INDEX_BITS = 4
ADDRESS_BITS = INDEX_BITS + 2
MAGIC = int.from_bytes(b"NCHP")
IMAGE_MAGIC = int.from_bytes(b"NCI1", "little")
STAMP_WORDS = 2
"""An image ends in a stamp: `IMAGE_MAGIC`, and the SHAPE_HASH of the chip whose state it is."""


@dataclass(frozen=True)
class Register:
    """32 bits at byte `offset`. `flags` names its low bits, from bit 0 up."""

    index: int
    name: str
    access: Literal["r", "w", "rw"]
    note: str
    flags: Mapping[str, str] = field(default_factory=dict)

    @property
    def offset(self) -> int:
        return 4 * self.index

    @property
    def layout(self) -> Layout:
        return Layout(**dict.fromkeys(self.flags, 1))

    def mask(self, flag: str) -> int:
        return 1 << list(self.flags).index(flag)


CORE_REGISTERS = (
    ID := Register(0, "ID", "r", f'0x{MAGIC:08X}, "NCHP"'),
    VERSION := Register(
        1, "VERSION", "r", "The neurochip release: major, minor, patch in bytes 2, 1, 0"
    ),
    SPEC_HASH := Register(2, "SPEC_HASH", "r", "Hash of the spec that the core was built from"),
    SHAPE_HASH := Register(
        3, "SHAPE_HASH", "r", "Hash shared by all specs whose state this core can take"
    ),
    TAG := Register(
        4, "TAG", "rw", "For software to note which spec is loaded; SPEC_HASH at power-up"
    ),
    CONTROL := Register(
        5,
        "CONTROL",
        "rw",
        "Settings; a bus reset restores the defaults",
        {
            "learn": "Words may learn, if their own learn field is set; default 1",
            "pause": "Take no input words; default 0",
        },
    ),
    STATUS := Register(
        6,
        "STATUS",
        "r",
        "What the core is doing",
        {
            "idle": "No word is inside the core, and no RAM is being cleared",
            "owing": "Some word's result has yet to leave the queue",
        },
    ),
    RESET := Register(
        7, "RESET", "w", "Write 1 to clear histories and the random generator; learning is kept"
    ),
    FORGET := Register(8, "FORGET", "w", "Write 1 to erase what was learned"),
    STATE_WORDS := Register(9, "STATE_WORDS", "r", "The size of an image, in 32-bit words"),
    STATE_INDEX := Register(
        10, "STATE_INDEX", "rw", "Which word STATE_DATA reaches, from 0 to STATE_WORDS - 1"
    ),
    STATE_DATA := Register(
        11, "STATE_DATA", "rw", "That word; each read or write adds 1 to STATE_INDEX"
    ),
)
"""What a board has too."""

MAILBOX_REGISTERS = (
    WORD := Register(
        12, "WORD", "w", "An input word, low 32 bits first; its last write pushes it to the core"
    ),
    RESULT := Register(
        13, "RESULT", "r", "The oldest result of those, low 32 bits first; its last read pops it"
    ),
    EVENTS := Register(
        14,
        "EVENTS",
        "rw",
        "What can interrupt. From bit 3 up, each stays set until 1 is written to it",
        {
            "room": "WORD can take a word",
            "result": "RESULT holds a result",
            "drained": "The result of every pushed word has been popped",
            "refused": "An access was refused",
        },
    ),
    IRQ_ENABLE := Register(15, "IRQ_ENABLE", "rw", "The bits of EVENTS that raise irq; default 0"),
)
REGISTERS = CORE_REGISTERS + MAILBOX_REGISTERS


def result_flags(plan: ChipPlan) -> list[str]:
    """The result's fields of one bit, such as `alarm`. Each is an event."""
    single = (name for name, one in plan.result.items() if (one.bits, one.count) == (1, None))
    return [name for name in single if name not in ("last", "address")]


def events_of(plan: ChipPlan) -> Register:
    """EVENTS with this chip's own flags."""
    own = {name: f"A result had {name} set" for name in result_flags(plan)}
    return replace(EVENTS, flags={**EVENTS.flags, **own})


def stamp_of(plan: ChipPlan) -> list[int]:
    return [IMAGE_MAGIC, constants(plan)[SHAPE_HASH.name]]


def constants(plan: ChipPlan) -> dict[str, int]:
    """What each register that never changes reads as, by name."""
    major, minor, patch = map(int, re.findall(r"\d+", metadata.version("neurochip"))[:3])
    # Neither a wrapper nor a simulated plant changes what the core computes.
    spec = plan.spec.model_dump_json(exclude_defaults=True, exclude={"bus", "environment"})
    circuit = [(name, stage.circuit_key()) for name, stage in plan.stages.items()]
    return {
        ID.name: MAGIC,
        VERSION.name: major << 16 | minor << 8 | patch,
        SPEC_HASH.name: _hash(spec),
        SHAPE_HASH.name: _hash(repr(circuit)),
        STATE_WORDS.name: plan.state_map.size + STAMP_WORDS,
    }


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
