"""Tables, products and limits as logic, for the controller's blocks."""

from collections import defaultdict
from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value

from neurochip.chip_spec.controller.plan import ControllerPlan


def first_pair(plan: ControllerPlan, image: Value) -> Value:
    """The row of (image, action 0): `image * actions`, by shifts and adds."""
    bits = range(plan.actions.bit_length())
    first, *rest = (image.shift_left(bit) for bit in bits if plan.actions >> bit & 1)
    return sum(rest, first)


def outcome_row(plan: ControllerPlan, pair: Value, place: Value) -> Value:
    """The row of an outcome, from its place in the pair's ring."""
    return Cat(place[: plan.memory_bits], pair)


def look_up(m: Module, table: Sequence[int], index: Value, default: int, name: str) -> Signal:
    """`table[index]`, or `default` past its end. Only entries that differ from it cost logic."""
    indices = defaultdict(list)
    for place, value in enumerate(table):
        if value != default:
            indices[value].append(place)
    low, high = min([*indices, default]), max([*indices, default, 1])
    found = Signal(range(low, high + 1), name=name)
    m.d.comb += found.eq(default)
    for value, places in indices.items():
        with m.If(index.matches(*places)):
            m.d.comb += found.eq(value)
    return found


def saturate(value: Value, width: int) -> Value:
    """The nearest number to a signed `value` that fewer bits hold."""
    top, limit = value[width - 1 :], 1 << (width - 1)
    return Mux(top.all() | ~top.any(), value, Mux(value[-1], -limit, limit - 1))
