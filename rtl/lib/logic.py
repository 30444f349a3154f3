"""Small pieces that every core uses."""

from collections.abc import Iterable
from typing import Any

from amaranth import Module, Mux, Signal, Value


def registered(m: Module, value: Any, name: str, *, reset: bool = False, **options: Any) -> Any:
    """`value` a clock later, in the same shape. Only flags that start something need a `reset`."""
    register = Signal(value.shape(), name=name, reset_less=not reset, **options)
    m.d.sync += register.eq(value)
    return register


def delayed(m: Module, value: Any, clocks: int, name: str, *, reset: bool = False) -> Any:
    """`value` as it was `clocks` ago."""
    for clock in range(clocks):
        value = registered(m, value, f"{name}_{clock + 1}", reset=reset)
    return value


def select(choices: Iterable[Value], index: Value) -> Value:
    """`choices[index]` as a tree. Indexing would put a multiplier in the Verilog."""
    rows = list(choices)
    if len(rows) == 1:
        return rows[0]
    bit = (len(rows) - 1).bit_length() - 1
    return Mux(index[bit], select(rows[1 << bit :], index), select(rows[: 1 << bit], index))


def total(terms: Any) -> Value:
    """The sum of a list of values, or of the bits of one, as a balanced tree."""
    half = len(terms) // 2
    return total(terms[:half]) + total(terms[half:]) if half else terms[0]
