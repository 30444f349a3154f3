"""Constants in logic, which need no power-up contents."""

from collections.abc import Sequence

from amaranth import Cat, Const, Value


def looked_up(values: Sequence[int], index: Value) -> Value:
    """`values[index]`. Each bit is its column shifted, which no tool takes for a ROM."""
    columns = (
        sum((value >> bit & 1) << row for row, value in enumerate(values))
        for bit in range(max(1, max(values).bit_length()))
    )
    return Cat((Const(column, len(values)) >> index)[0] for column in columns)
