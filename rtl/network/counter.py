"""A parallel neuron's saturating count N, in the plan's `CountCode`. In gates throughout, as `+`
and `>=` would take carry chains."""

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data

from neurochip.chip_spec.network.parallel import CountCode
from neurochip.rtl.lib.logic import reaches


def at_least(code: CountCode, bits: Value, count: int) -> Value:
    """N >= count."""
    if count <= 0:
        return Const(1)
    if code.binary:
        return reaches(bits, count)
    if not code.two_laps or count == code.lap + 1:
        return bits[count - 1]
    if count <= code.lap:
        return bits[count - 1] | bits[-1]
    return bits[-1] & ~bits[count - code.lap - 1]


def will_reach(code: CountCode, bits: Value, count: int, up: Value, down: Value) -> Value:
    """N >= count, once the `up` or `down` of this clock has been counted."""
    stays = at_least(code, bits, count)
    if code.leaks and 0 < count < code.count_max:
        stays = Mux(down, at_least(code, bits, count + 1), stays)
    return stays | up & at_least(code, bits, count - 1)


def stepping(code: CountCode, hit: Value, tick: data.View) -> Value:
    """The `up` for `counted`."""
    return hit & tick.learning if code.binary else hit & tick.learning | tick.forgetting


def counted(code: CountCode, bits: Value, up: Value, down: Value, forget: Value) -> Value:
    """The next bits: up, as far as `count_max`; failing that down, as far as 0.

    A thermometer forgets by shifting zeros in. The flip-flops of an ECP5 tile share one reset
    wire, so with a reset of their own they would be placed far from the neuron's logic. A binary
    count is left for the caller to clear.
    """
    if not code.binary:
        stepped = Cat(~forget, bits[:-1])
        if code.two_laps:
            turned = bits[-2:].any()
            stepped = Cat(~turned & ~forget, bits[:-2], turned & ~forget)
        return Mux(up, stepped, bits)
    flips = [bits[:place].all() for place in range(code.width)]
    changes = up & ~at_least(code, bits, code.count_max)
    if code.leaks:
        flips = [Mux(up, carry, ~bits[:place].any()) for place, carry in enumerate(flips)]
        changes |= ~up & down & bits.any()
    return Mux(changes, bits ^ Cat(flips), bits)
