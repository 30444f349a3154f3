"""Marsaglia's 32-bit xorshift generator, the source of all randomness in a core."""

from neurochip.golden_model.jit import compiled


@compiled()
def xorshift(word: int) -> int:
    """The random word after `word`. The first is `Spec.random_start`."""
    word ^= (word << 13) & 0xFFFFFFFF
    word ^= word >> 17
    return word ^ ((word << 5) & 0xFFFFFFFF)
