"""What a table of constants takes in logic."""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from neurochip.chip_spec.words import levels

LUT_INPUTS = 4
_Inputs = frozenset[Hashable]


class TableSize(NamedTuple):
    luts: int
    columns: int
    """How many differ from each other and are no constants. Each takes a flip-flop to hold."""


def table_size(values: Sequence[int]) -> TableSize:
    """Of `values[index]`, with zeros past the end."""
    bits = levels(len(values))
    columns = set(_columns(values)) - {0, _ones(bits)}
    mapper = _Mapper()
    for column in columns:
        # An index bit needs no LUT, unless it is inverted.
        if len(mapper.inputs_of(column, bits)) > 1 or column & 1:
            mapper.luts.add(_node(column, bits))
    return TableSize(len(mapper.luts), len(columns))


def varying(values: Sequence[int]) -> int:
    """A mask of the bits that are not alike in all."""
    return reduce(or_, values) ^ reduce(and_, values)


def as_selected(values: Sequence[int]) -> list[int]:
    """What a tree of multiplexers gives at every index: past the end, the last rows again."""
    half = 1 << levels(len(values)) >> 1
    if not half:
        return list(values)
    upper = as_selected(values[half:])
    return [*values[:half], *upper * (half // len(upper))]


def _columns(values: Sequence[int]) -> Iterable[int]:
    width = max(values).bit_length()
    rows = (f"{value:0{width}b}" for value in reversed(values))
    return (int("".join(digits), 2) for digits in zip(*rows, strict=True))


def _ones(bits: int) -> int:
    return (1 << (1 << bits)) - 1


def _halves(column: int, bits: int) -> tuple[int, int]:
    return column & _ones(bits - 1), column >> (1 << bits - 1)


def _node(column: int, bits: int) -> tuple[int, int]:
    """One name for a function and its inverse, whatever the high bits that it ignores."""
    while bits and len(set(halves := _halves(column, bits))) == 1:
        column, bits = halves[0], bits - 1
    return column ^ _ones(bits) * (column & 1), bits


class _Mapper:
    """Splits a column on its highest bit, and packs the multiplexers greedily into LUTs."""

    def __init__(self) -> None:
        self.luts: set[tuple[int, int]] = set()
        self._inputs: dict[tuple[int, int], _Inputs] = {(0, 0): frozenset()}

    def inputs_of(self, column: int, bits: int) -> _Inputs:
        """What the last LUT of a column reads: bits of the index, and other LUTs."""
        column, bits = node = _node(column, bits)
        if node not in self._inputs:
            halves = {
                _node(half, bits - 1): self.inputs_of(half, bits - 1)
                for half in _halves(column, bits)
            }
            while len(inputs := frozenset([bits]).union(*halves.values())) > LUT_INPUTS:
                widest = max(halves, key=lambda half: len(halves[half]))
                self.luts.add(widest)
                halves[widest] = frozenset([widest])
            self._inputs[node] = inputs
        return self._inputs[node]
