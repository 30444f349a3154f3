"""Claims that no word is lost, late or repeated, in a core and in the adapter that stalls it."""

from dataclasses import dataclass

from amaranth import Signal, Value
from amaranth.lib import data

from neurochip.chip_spec.plan import Plan
from neurochip.rtl.bus.lossless import QUEUE_CYCLES, Lossless
from neurochip.rtl.core import Core
from neurochip.rtl.formal.monitor import Monitor, implies

_STREAMS = "streams neither lose nor repeat a word"


@dataclass(frozen=True)
class Progress:
    """What the state of a core that holds one word at a time says of that word.

    With this, induction closes in a few clocks however long the latency is. It is proved along
    with the claims, never assumed.
    """

    held: Value
    """1 from the clock after a word is taken to the clock of its result."""
    left: Value
    """The most clocks until that result. It falls in every clock."""


def watch_streams(
    monitor: Monitor, core: Core[Plan], progress: Progress | None, *ignored: str
) -> None:
    """Every word taken has exactly one result, and in time, unless a reset drops it."""
    taken = core.i.valid & core.i.ready
    given = core.o.valid & (core.o.payload.last if core.plan.packet_words > 1 else 1)
    latency = core.plan.latency_cycles
    if core.plan.fixed_latency and progress is None:
        flying = monitor.trail(taken, latency, reset=True)
        once = (given == flying[-1]) & implies(core.idle, flying[:-1] == 0)
        in_time, answered = implies(flying[-1], given), flying[-1] & given
    else:
        owed = _level(monitor, taken, given, latency + 1)
        once = implies(given, owed != 0) & implies(core.idle, owed == given)
        age, ahead = _follow_a_word(monitor, taken, given, owed, latency)
        answered = (age != 0) & (ahead == 0) & given
        in_time = (age < latency) | (age == latency) & answered
        if progress:
            once &= owed == progress.held
            on_course = (owed == 1) & (ahead == 0) & (age + progress.left <= latency)
            in_time &= once & implies(age != 0, on_course)
    monitor.claim(_STREAMS, once, given, "a result is given", *ignored)
    name = f"every word gets its result within {latency} clocks"
    monitor.claim(name, in_time, answered, "a word gets its result", *ignored)


def _follow_a_word(
    monitor: Monitor, taken: Value, given: Value, owed: Signal, latency: int
) -> tuple[Signal, Signal]:
    """The age of a word that the solver picks, or 0, and how many results come before its own."""
    m, age, ahead = monitor.m, Signal(range(latency + 2)), Signal.like(owed)
    with m.If(age == 0):
        m.d.sync += [age.eq(taken & monitor.any_sequence(1, usual=1)), ahead.eq(owed - given)]
    with m.Elif(given & (ahead == 0)):
        m.d.sync += age.eq(0)
    with m.Else():
        m.d.sync += [age.eq(age + 1), ahead.eq(ahead - given)]
    return age, ahead


def watch_adapter(monitor: Monitor, credits: int, packet_words: int) -> None:
    """Results leave as they came, under any backpressure and from any core that behaves.

    The adapter never looks at a word beyond `last`, so two bits of data stand for all.
    """
    m, layout = monitor.m, data.StructLayout({"data": 2, "last": 1})
    m.submodules.adapter = adapter = Lossless(
        layout, layout, credits=credits, packet_words=packet_words
    )
    offered, result, out = adapter.to_core, adapter.from_core, adapter.o
    for port in adapter.i.valid, offered.ready, result.valid, result.payload.as_value(), out.ready:
        m.d.comb += port.eq(monitor.any_sequence(len(port)))

    ends = result.valid & (result.payload.last if packet_words > 1 else 1)
    in_core = _level(monitor, offered.valid & offered.ready, ends, credits + 1)
    in_packet = Signal(range(packet_words + 1))
    with m.If(result.valid):
        m.d.sync += in_packet.eq((in_packet + 1) & ~ends.replicate(len(in_packet)))
    monitor.assume(implies(result.valid, (in_core != 0) & (ends | (in_packet < packet_words - 1))))

    # The solver picks one word by its number, and that word is followed through the queue.
    leaves = out.valid & out.ready
    queued = _level(monitor, result.valid, leaves, credits * packet_words + 1)
    chosen = monitor.any_constant(len(queued))
    left, word = Signal(len(queued)), Signal(layout)
    m.d.sync += left.eq(left + leaves)
    with m.If(result.valid & ((left + queued)[: len(left)] == chosen)):
        m.d.sync += word.eq(result.payload)
    waiting = monitor.trail((queued != 0) & ~out.valid, QUEUE_CYCLES, reset=True)
    holds = (
        ((adapter.i.valid & adapter.i.ready) == (offered.valid & offered.ready))
        & implies(result.valid, adapter.queue.w_rdy)
        & implies(out.valid, (queued != 0) & implies(left == chosen, out.payload == word))
        & ~waiting.all()
    )
    monitor.span = QUEUE_CYCLES + credits * packet_words  # Time for the queue to fill.
    monitor.depth = monitor.span + QUEUE_CYCLES + 1  # Each clock more multiplies the time.
    stalled = monitor.past(out.valid & ~out.ready & result.valid)
    name = f"under backpressure, {_STREAMS}"
    monitor.claim(name, holds, stalled & leaves, "a word leaves after a stall")


def _level(monitor: Monitor, up: Value, down: Value, most: int) -> Signal:
    level = Signal(range(most + 1))
    monitor.m.d.sync += level.eq(level + up - down)
    return level
