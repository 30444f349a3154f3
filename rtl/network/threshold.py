"""The combinational parts of a parallel neuron: windows, and thresholds on their sum."""

from collections.abc import Iterable, Sequence

from amaranth import Cat, Const, Value

from neurochip.chip_spec.network.parallel import SORTED_MAX
from neurochip.rtl.lib.logic import total


def window(taps: Value, clearings: Value) -> Value:
    """Whether any tap k holds a pulse that none of the k latest `clearings` has wiped out."""
    if len(taps) == 1:
        return taps
    half = len(taps) // 2
    older = window(taps[half:], clearings[half:]) & ~clearings[:half].any()
    return window(taps[:half], clearings[:half]) | older


def thresholds(active: Sequence[Value], needs: Iterable[int]) -> dict[int, Value]:
    """For each of `needs`, whether at least that many of `active` are 1."""
    at_least: dict[int, Value] = {}
    summed: Value | None = None
    for need in needs:
        if need == len(active):
            at_least[need] = Cat(active).all()
        elif need == 1:
            at_least[need] = Cat(active).any()
        elif (need, len(active)) == (3, 4):  # In pairs, Yosys keeps it whole as one LUT.
            a, b, c, d = active
            at_least[need] = a & b & (c | d) | c & d & (a | b)
        elif len(active) <= SORTED_MAX:
            at_least[need] = _at_least(active, need)
        else:
            summed = total(active) if summed is None else summed
            at_least[need] = summed >= need
    return at_least


def _at_least(active: Sequence[Value], need: int) -> Value:
    """In plain gates, which map to fewer LUTs than adders do while the inputs are few."""
    if need <= 0 or need > len(active):
        return Const(need <= 0, 1)
    if need in (1, len(active)):
        return Cat(active).any() if need == 1 else Cat(active).all()
    return active[0] & _at_least(active[1:], need - 1) | _at_least(active[1:], need)
