"""A design as amounts of named parts, and the sizes of common pieces of logic."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from neurochip.chip_spec.words import levels
from neurochip.flow.quick.tables import LUT_INPUTS, table_size
from neurochip.toolchain.devices import Family

_JOINING_SHARE = 0.4
_LONGEST_WITHOUT_CHAIN = {"ice40": 2, "ecp5": 4}


@dataclass
class Tally:
    """Each amount is a count before fitting, so every coefficient should come out near 1."""

    family: Family
    with_state: bool = False
    """What was learned is there at power-up."""
    access: bool = False
    """The chip has a state port."""
    unread: frozenset[str] = frozenset()
    """The fields and pulses of the stage being counted that nothing after it reads."""
    ignored: frozenset[str] = frozenset()
    """What that stage in turn does not read of the one before it."""
    luts: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    flip_flops: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    lone_carries: float = 0
    ram_blocks: int = 0
    lut_rams: int = 0
    subtotals: dict[str, "Tally"] = field(default_factory=dict)
    """For each block, in order, the tally up to and with it."""

    @property
    def lone_cells(self) -> dict[str, float]:
        """What has an iCE40 cell to itself: flip-flops and carries that join no LUT."""
        joined = {f"{part} joined": -_JOINING_SHARE * luts for part, luts in self.luts.items()}
        return self.flip_flops | joined | {"carries": self.lone_carries}

    def close_block(self, name: str) -> None:
        self.subtotals[name] = replace(
            self, luts=dict(self.luts), flip_flops=dict(self.flip_flops), subtotals={}
        )

    def add(self, part: str, luts: float = 0, flip_flops: float = 0) -> None:
        if luts:
            self.luts[part] += luts
        if flip_flops:
            self.flip_flops[part] += flip_flops

    def adder(self, bits: int, copies: float = 1, *, inverted: int = 0) -> None:
        """Two operands. An iCE40's carries need a LUT for each bit that must be `inverted`."""
        if bits <= _LONGEST_WITHOUT_CHAIN[self.family]:
            self.add("logic.short_adders", copies * (0, 1, 2, 3.5, 5.5)[bits])
        else:
            self.add("logic.adders", copies * self._chain(bits))
            self.add("logic.inverters", copies * inverted * (self.family == "ice40"))

    def sum(self, widths: Sequence[int], bits: int, copies: float = 1) -> None:
        """Operands with no register between them. Full adders bring them down to two."""
        if len(widths) > 1:
            spare = sum(sorted(min(width, bits) for width in widths)[:-2])
            self.add("logic.full_adders", copies * 2 * spare)
            self.adder(bits, copies)

    def comparison(self, bits: int, copies: float = 1, *, inverted: int | None = None) -> None:
        """`a < b` or `a >= b`. On an iCE40 only the `inverted` bits of b take LUTs."""
        if bits <= _LONGEST_WITHOUT_CHAIN[self.family]:
            self.add("logic.short_comparisons", copies * gate_luts(2 * bits))
        elif self.family == "ice40":
            self.add("logic.inverters", copies * (bits if inverted is None else inverted))
            self.lone_carries += copies * bits
        else:
            self.add("logic.comparisons", copies * (bits - bits % 2 / 2))

    def equality(self, bits: int, copies: float = 1) -> None:
        """`a == b`. Yosys also adds this to a comparison to make `a > b`."""
        self.add("logic.equalities", copies * gate_luts(2 * bits))

    def threshold(self, bits: int, least: int, *, exceeds: bool = False) -> None:
        """`a >= least`, written as `a > least - 1` if it `exceeds`.

        The low zeros of the constant as written take no carry chain.
        """
        chained, read = (bits - low_zeros(number, bits) for number in (least - exceeds, least))
        if chained <= LUT_INPUTS or (self.family == "ice40" and least.bit_count() == 1):
            self.add("logic.short_comparisons", gate_luts(read))
        else:
            self.comparison(chained, inverted=0)

    def counter(self, states: int, *, waits: bool = False) -> None:
        """With its flip-flops, and the test for its last state.

        If it `waits` for an enable and has a reset too, its return to 0 takes an ECP5 a LUT a bit.
        """
        bits = levels(states)
        chained = bits > _LONGEST_WITHOUT_CHAIN[self.family]
        self.add("logic.counters", (self._chain(bits) if chained else bits) + gate_luts(bits), bits)
        self.add("logic.wrapping", bits * (waits and chained and self.family == "ecp5"))

    def table(self, part: str, values: Sequence[int], clocks: int = 0) -> int:
        """Constants in logic, `clocks` after their index. Returns how many distinct bits vary."""
        luts, columns = table_size(values)
        self.add(part, luts, clocks * columns)
        return columns

    def _chain(self, bits: int) -> int:
        """An ECP5's carry cells come in pairs."""
        return bits + bits % 2 * (self.family == "ecp5")


def low_zeros(value: int, most: int) -> int:
    return levels(value & -value) if value % (1 << most) else most


def groups(count: int, size: int) -> int:
    return -(-count // size)


def gate_luts(inputs: int) -> int:
    """A tree of four-input LUTs in which each input is read once."""
    return groups(max(inputs - 1, 0), 3)


def mux_luts(choices: int) -> float:
    """One bit picked by a binary address."""
    return min(choices - 1, 0.83 * choices)
