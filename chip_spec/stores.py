"""Where a stage keeps its state: named registers and RAMs, each a table of rows.

Their Verilog names start with `state_`, which is how a bench finds them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

RamStyle = Literal["auto", "block", "lut"]
Rows = dict[str, list[int]]
"""The contents of a stage's stores by name: an unsigned integer for each row."""


def identifier(text: str) -> str:
    """What remains of a user's name in a Verilog identifier. Pair it with an index."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40]


@dataclass(frozen=True)
class RegisterStore:
    """Flip-flops. Rows may differ in width, down to 0. `learned` rows outlast a reset."""

    name: str
    widths: Sequence[int]
    labels: Sequence[str] = ()
    init: Sequence[int] = ()
    learned: bool = False
    reset_less: bool = False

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


Store = RegisterStore | RamStore
