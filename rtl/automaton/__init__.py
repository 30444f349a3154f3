"""The delay-line automaton in hardware."""

from neurochip.rtl.automaton.core import AutomatonCore

__all__ = ["AutomatonCore"]
