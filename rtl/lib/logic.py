"""Small pieces that every core uses."""

from collections.abc import Iterable, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value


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


def joined(values: Sequence[Value]) -> Value:
    """The OR of many values, bit by bit."""
    places = range(max(map(len, values), default=1))
    return Cat(Cat(each[bit] for each in values if bit < len(each)).any() for bit in places)


def reaches(bits: Value, number: int) -> Value:
    """`bits >= number` in gates. A carry chain is slow to enter and to leave."""
    width = number.bit_length()
    if width > len(bits):
        return Const(0)
    reached: Value = Const(1)
    for place in range(width):
        reached = bits[place] & reached if number >> place & 1 else bits[place] | reached
    return reached | bits[width:].any()


def incremented(bits: Value) -> Value:
    """`bits + 1` in gates, without the carry out."""
    return bits ^ Cat(bits[:place].all() for place in range(len(bits)))


def nudged(bits: Value, up: Value, down: Value) -> Value:
    """`bits + up - down` in gates, and with no enable, which `up` and `down` would reach later."""
    return bits ^ Cat(
        up & ~down & bits[:place].all() | down & ~up & ~bits[:place].any()
        for place in range(len(bits))
    )
