"""Claims about the zero-crossing encoder."""

from amaranth import Cat

from neurochip.rtl.encoder.crossings.core import CrossingsCore
from neurochip.rtl.formal.monitor import Monitor, implies, ones
from neurochip.rtl.formal.streams import watch_streams

_ARITHMETIC = ("band_pass.high_*", "comparator.size", "comparator.threshold")
_SETTLING_SAMPLES = 32


def watch(monitor: Monitor, core: CrossingsCore) -> None:
    monitor.drive(core)
    step, word, latency = monitor.inside["step"], core.i.payload, core.plan.latency_cycles
    # Still the solver's choice, but rare in a simulation, where the filters need time to answer.
    monitor.m.d.comb += [flag.eq(monitor.any_sequence(4).all()) for flag in (word.pause, word.end)]
    monitor.lemma(ones(step) == monitor.inside["busy"])
    watch_streams(monitor, core, None, *_ARITHMETIC)

    taken = core.i.valid & core.i.ready
    paused = monitor.trail(taken & (word.pause | word.end), latency, reset=True)[-1]
    held = Cat(row for store in core.stores() for row in getattr(store, "rows", ()))
    rests = (held == 0) & (core.o.payload.pulses.as_value() == 0)
    name = "a pause gives no pulse and leaves no trace of the sound"
    monitor.claim(name, implies(paused, rests), paused, "a pause gets its result", *_ARITHMETIC)

    armed = Cat(core.comparator.armed.rows)
    monitor.span = _SETTLING_SAMPLES * latency
    name = "only one kind of crossing is awaited at a time"
    monitor.claim(name, ~armed.all(), armed.any(), "a crossing is awaited", *_ARITHMETIC)
