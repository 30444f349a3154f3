"""A parallel neuron's saturating count N, in the plan's `CountCode`. In gates throughout, as `+`
and `>=` would take carry chains."""

from amaranth import Cat, Const, Mux, Value

from neurochip.chip_spec.network.parallel import CountCode


def at_least(code: CountCode, bits: Value, count: int) -> Value:
    """N >= count."""
    reached: Value = Const(1)
    if count <= 0:
        return reached
    if code.binary:
        for place, bit in enumerate(bits):
            reached = bit & reached if count >> place & 1 else bit | reached
        return reached
    if not code.two_laps or count == code.lap + 1:
        return bits[count - 1]
    if count <= code.lap:
        return bits[count - 1] | bits[-1]
    return bits[-1] & ~bits[count - code.lap - 1]


def counted(code: CountCode, bits: Value, up: Value, down: Value, forget: Value) -> Value:
    """The next bits: up, as far as `count_max`; failing that down, as far as 0.

    A thermometer forgets by shifting zeros in. The flip-flops of an ECP5 tile share one reset
    wire, so with a reset of their own they would be placed far from the neuron's logic.
    """
    if not code.binary:
        stepped = Cat(~forget, bits[:-1])
        if code.two_laps:
            turned = bits[-2:].any()
            stepped = Cat(~turned & ~forget, bits[:-2], turned & ~forget)
        return Mux(up | forget, stepped, bits)
    flips = [bits[:place].all() for place in range(code.width)]
    changes = up & ~at_least(code, bits, code.count_max)
    if code.leaks:
        flips = [Mux(up, carry, ~bits[:place].any()) for place, carry in enumerate(flips)]
        changes |= ~up & down & bits.any()
    return Mux(forget, 0, Mux(changes, bits ^ Cat(flips), bits))
