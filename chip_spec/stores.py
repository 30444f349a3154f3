"""Where a stage keeps its state: named registers and RAMs, each a table of rows.

Their Verilog names start with `state_`, which is how a bench finds them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import ClassVar, Literal, NamedTuple

from neurochip.chip_spec.words import lanes, levels

RamStyle = Literal["auto", "block", "lut"]
Rows = dict[str, list[int]]
"""The contents of a stage's stores by name: an unsigned integer for each row."""
RING_ADDRESS_BITS = 4
RING_LANES, RING_BITS = 1 << RING_ADDRESS_BITS, 128
"""The most addresses and flip-flops in a ring. Longer rings save logic, and cost time and clock."""
TURN_CYCLES = 2 * RING_LANES + RING_BITS + 4
"""The most clocks that rings add to an access."""
MOST_READ_PORTS = 8
"""Of one Verilog memory. For ECP5 and Xilinx, each more triples what Yosys needs to map it."""


def identifier(text: str) -> str:
    """What remains of a user's name in a Verilog identifier. Pair it with an index."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40]


class Lane(NamedTuple):
    """Up to 32 bits of a row, from bit `low` up, and their address within the store."""

    offset: int
    row: int
    low: int
    width: int


class Ring(NamedTuple):
    """The lanes at the addresses that agree above their low `address_bits`.

    Each shifts into the next, and the last into the first.
    """

    address_bits: int
    lanes: list[Lane]


def _rings_of(found: Iterable[Lane], address_bits: int) -> Iterator[Ring]:
    for _, group in groupby(found, lambda lane: lane.offset >> address_bits):
        ring = Ring(address_bits, list(group))
        too_long = sum(lane.width for lane in ring.lanes) > RING_BITS
        yield from _rings_of(ring.lanes, address_bits - 1) if too_long else [ring]


@dataclass(frozen=True)
class RegisterStore:
    """Flip-flops. Rows may differ in width, down to 0. `learned` rows outlast a reset."""

    name: str
    widths: Sequence[int]
    labels: Sequence[str] = ()
    init: Sequence[int] = ()
    learned: bool = False
    reset_less: bool = False
    scanned: Sequence[int] = ()
    """For rows that are shift registers, and that nothing acts on while the core is idle: how many
    bits of each are state. A state port then shifts them through `rings`, with no multiplexers."""

    @cached_property
    def width(self) -> int:
        return max(self.widths, default=0)

    @property
    def depth(self) -> int:
        return len(self.widths)

    @property
    def bits(self) -> int:
        return sum(self.widths)

    @cached_property
    def row_names(self) -> list[str]:
        labels = map(identifier, self.labels or [""] * self.depth)
        return [f"state_{self.name}_{row}_{label}".rstrip("_") for row, label in enumerate(labels)]

    @cached_property
    def rings(self) -> list[Ring]:
        lane_bits = levels(lanes(self.width))
        found = (
            Lane((row << lane_bits) + low // 32, row, low, min(32, width - low))
            for row, width in enumerate(self.scanned)
            for low in range(0, width, 32)
        )
        return list(_rings_of(found, min(RING_ADDRESS_BITS, lane_bits + levels(self.depth))))


@dataclass(frozen=True)
class RamStore:
    """A RAM with one write port. With `forward`, a row that is being written reads as the new."""

    name: str
    width: int
    depth: int
    init: Sequence[int] = ()
    learned: bool = False
    style: RamStyle = "auto"
    read_ports: int = 1
    forward: bool = False
    slice_width: int | None = None
    rom: bool = False
    """Nothing but a state port writes it."""
    rings: ClassVar[Sequence[Ring]] = ()

    @property
    def bits(self) -> int:
        return self.width * self.depth

    @cached_property
    def slices(self) -> dict[str, slice]:
        """The Verilog memories that stand side by side, and the bits of a row that each holds."""
        step, name = self.slice_width or max(self.width, 1), f"state_{self.name}"
        return {
            f"{name}_from_bit_{low}" if step < self.width else name: slice(low, low + step)
            for low in range(0, self.width, step)
        }

    def copies(self, name: str) -> dict[str, slice]:
        """The memories that hold one of the `slices` alike, and the read ports that each serves."""
        count = -(-self.read_ports // MOST_READ_PORTS)
        bounds = pairwise(self.read_ports * index // count for index in range(count + 1))
        return {f"{name}_from_port_{low}" if low else name: slice(low, end) for low, end in bounds}


Store = RegisterStore | RamStore
