"""A product with a constant, without a multiplier."""

from amaranth import Value

from neurochip.chip_spec.encoder.pcm import Coefficient


def plus(total: Value, constant: Coefficient, value: Value) -> Value:
    """`total` + `constant` x `value`: an adder for each term, and the shifts are wiring."""
    for sign, shift in constant:
        term = value.shift_right(shift)
        total = total + term if sign > 0 else total - term
    return total
