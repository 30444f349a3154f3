"""Pipelined trees of additions, comparisons and choices."""

from collections.abc import Callable, Sequence

from amaranth import Cat, Module, Signal, Value

from neurochip.chip_spec.automaton.plan import PICK_LANES
from neurochip.rtl.lib.logic import delayed


def add(_level: int, terms: Sequence[Value]) -> Value:
    return terms[0] + terms[1] if len(terms) == 2 else terms[0]


def exceeds(a: Value, b: Value) -> Value:
    """`a > b` as a borrow: that maps to one carry chain, where `>` gets levels of LUTs too."""
    return (b - a)[-1]


def pick(m: Module, lanes: Value, chosen: Value, clocks: int, name: str) -> Value:
    """The lane whose bit is set in `chosen`, or 0 if none is, `clocks` later."""
    bits, planes = len(lanes) // len(chosen), []
    for bit in range(bits):
        plane = lanes[bit::bits] & chosen
        hits = Cat(plane[at : at + PICK_LANES].any() for at in range(0, len(plane), PICK_LANES))
        planes.append(delayed(m, hits, min(clocks, 1), f"{name}{bit}").any())
    return delayed(m, Cat(planes), clocks - 1, name)


def tree(
    m: Module,
    leaves: Sequence[Value],
    join: Callable[[int, Sequence[Value]], Value],
    registers: Sequence[int],
    name: str,
) -> Value:
    """Join neighbours level by level, with `registers` before the first level and after each.

    `join` gets the level and two values, or a last lone one.
    """
    leaves = [delayed(m, leaf, registers[0], f"{name}_in{at}") for at, leaf in enumerate(leaves)]
    for level, clocks in enumerate(registers[1:]):
        joined = (join(level, leaves[at : at + 2]) for at in range(0, len(leaves), 2))
        leaves = [_named(m, node, clocks, f"{name}_{level}_{at}") for at, node in enumerate(joined)]
    [root] = leaves
    return root


def _named(m: Module, value: Value, clocks: int, name: str) -> Value:
    if clocks:
        return delayed(m, value, clocks, name)
    wire = Signal(value.shape(), name=name)
    m.d.comb += wire.eq(value)
    return wire
