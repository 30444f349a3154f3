"""The smallest pieces of Verilog."""

COLUMNS = 100
ROW = "k"
"""Counts the rows of a RAM that start alike."""
UNUSED = "unused"
"""Linters expect nothing to read a wire of this name."""
_WIDEST_LITERAL = 256


def span(width: int) -> str:
    """What stands before the name in a declaration."""
    return f"[{width - 1}:0] " if width > 1 else ""


def literal(value: int, width: int) -> str:
    """A sized number. A long one is a concatenation, so that a line can break in it."""
    value &= (1 << width) - 1
    if value >> _WIDEST_LITERAL:
        lows = reversed(range(0, width, _WIDEST_LITERAL))
        pieces = (literal(value >> low, min(width - low, _WIDEST_LITERAL)) for low in lows)
        return f"{{{', '.join(pieces)}}}"
    return f"1'b{value}" if width == 1 else f"{width}'h{value:x}"
