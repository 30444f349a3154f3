"""A pulse at a steady rate."""

from amaranth import Module, Mux, Signal


def every(m: Module, clocks: int, name: str) -> Signal:
    """High for one clock in `clocks`, which is at least 2.

    It counts up: loading a constant sets some bits and clears others, and that breaks an iCE40's
    carry chain into slow pieces.
    """
    count, due = Signal(range(clocks), name=f"{name}_timer"), Signal(name=name)
    m.d.sync += [count.eq(Mux(due, 0, count + 1)), due.eq(count == clocks - 2)]
    return due
