"""The controller's discount over many steps, as a table of shifts and adds."""

from functools import cache
from typing import NamedTuple

_TOLERANCE = 1 / 256
"""The error allowed in a discount, as a share of what that discount takes away."""


class Factor(NamedTuple):
    """For a count of steps with any bit of `mask`: value += sign * (value >> shift)."""

    mask: int
    sign: int
    shift: int


@cache
def discount_factors(horizon: int, step_bits: int) -> tuple[Factor, ...]:
    """Applied in order, they take a value to value * (1 - 1 / horizon) ** steps.

    Each bit of `steps` gets the few factors whose product is close to its own power.
    """
    factors: list[Factor] = []
    choices = [(sign, shift) for sign in (-1, 1) for shift in range(1, horizon.bit_length() + 9)]
    wanted = 1 - 1 / horizon
    for bit in range(step_bits):
        allowed = (1 - wanted) * _TOLERANCE
        if wanted <= allowed:  # Nothing is left after this many steps, or after more.
            return (*factors, Factor((1 << step_bits) - (1 << bit), -1, 0))
        product = 1.0
        while abs(product - wanted) > allowed:
            products = {product * (1 + sign / 2**shift): (sign, shift) for sign, shift in choices}
            _, product = min((abs(option - wanted), option) for option in products)
            factors.append(Factor(1 << bit, *products[product]))
        wanted *= wanted
    return tuple(factors)
