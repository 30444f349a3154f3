"""The timer of the leak, for both architectures."""

from amaranth import Module, Mux, Signal, Value


def leak_timer(m: Module, phase: Signal, last_phase: Value | int, learning: Value) -> Value:
    """Count learning ticks in `phase`; the result is high at the tick that ends a period."""
    with m.If(learning):
        m.d.sync += phase.eq(Mux(phase == last_phase, 0, phase + 1))
    return learning & (phase == last_phase)
