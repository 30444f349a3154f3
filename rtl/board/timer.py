"""A pulse at a steady rate."""

from amaranth import Module, Mux, Signal


def every(m: Module, clocks: int, name: str) -> Signal:
    """High for one clock in `clocks`."""
    left, due = Signal(range(max(clocks, 2)), name=f"{name}_timer"), Signal(name=name)
    m.d.sync += [left.eq(Mux(left == 0, clocks - 1, left - 1)), due.eq(left == 0)]
    return due
