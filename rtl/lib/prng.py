"""Marsaglia's 32-bit xorshift generator."""

from amaranth import Value


def xorshift(word: Value) -> Value:
    """The random word after `word`. The first is `Spec.random_start`."""
    word = word ^ word.shift_left(13)[:32]
    word = word ^ word.shift_right(17)
    return word ^ word.shift_left(5)[:32]
