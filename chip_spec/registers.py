"""The register map. The logic, the C header, the host driver and the docs all come from here."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from typing import Literal

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.words import Layout

INDEX_BITS = 4
ADDRESS_BITS = INDEX_BITS + 2
MAGIC = int.from_bytes(b"NCHP")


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


REGISTERS = (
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
    STATE_WORDS := Register(9, "STATE_WORDS", "r", "The size of the state, in 32-bit words"),
    STATE_INDEX := Register(
        10, "STATE_INDEX", "rw", "Which word STATE_DATA reaches, from 0 to STATE_WORDS - 1"
    ),
    STATE_DATA := Register(
        11, "STATE_DATA", "rw", "That word; each read or write adds 1 to STATE_INDEX"
    ),
)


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
        STATE_WORDS.name: plan.state_map.size,
    }


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
