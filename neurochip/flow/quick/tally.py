"""A design as amounts of named parts, and the sizes of common pieces of logic."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from neurochip.toolchain.devices import Family

_JOINING_SHARE = 0.4


@dataclass
class Tally:
    """Each amount is a count before fitting, so every coefficient should come out near 1."""

    family: Family
    with_state: bool = False
    """What was learned is there at power-up."""
    access: bool = False
    """The chip has a state port."""
    luts: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    flip_flops: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    ram_blocks: int = 0
    lut_rams: int = 0
    subtotals: dict[str, "Tally"] = field(default_factory=dict)
    """For each block, in order, the tally up to and with it."""

    @property
    def lone_cells(self) -> dict[str, float]:
        """Flip-flops with an iCE40 cell to themselves: all but those that join a LUT."""
        joined = {f"{part} joined": -_JOINING_SHARE * luts for part, luts in self.luts.items()}
        return self.flip_flops | joined

    def close_block(self, name: str) -> None:
        self.subtotals[name] = replace(
            self, luts=dict(self.luts), flip_flops=dict(self.flip_flops), subtotals={}
        )

    def add(self, part: str, luts: float = 0, flip_flops: float = 0) -> None:
        if luts:
            self.luts[part] += luts
        if flip_flops:
            self.flip_flops[part] += flip_flops


def groups(count: int, size: int) -> int:
    return -(-count // size)


def gate_luts(inputs: int) -> int:
    """A tree of four-input LUTs in which each input is read once."""
    return groups(max(inputs - 1, 0), 3)


def mux_luts(choices: int) -> float:
    """One bit picked by a binary address."""
    return min(choices - 1, 0.83 * choices)
