"""The claim that the stream adapter loses nothing, with lemmas that close it for any queue."""

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data

from neurochip.chip_spec.bus import QUEUE_CYCLES
from neurochip.rtl.bus.lossless import Lossless, Queue
from neurochip.rtl.formal.monitor import Monitor, case, implies
from neurochip.rtl.formal.one_row import OneRow
from neurochip.rtl.formal.streams import STREAMS, level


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
    leaves = out.valid & out.ready
    in_core = level(monitor, offered.valid & offered.ready, ends, credits + 1)
    queued = level(monitor, result.valid, leaves, credits * packet_words + 1)
    monitor.assume(implies(result.valid, in_core != 0))
    following, ahead, word = _follow(monitor, adapter.queue, queued)
    in_front = following & (ahead == 0)

    complete = queued
    if packet_words > 1:
        complete, ends_at = _packets(monitor, adapter, queued, in_core)
        monitor.lemma(implies(following, word[-1] == Cat(e == ahead + 1 for e in ends_at).any()))
        # The other words leave intact too, as the claim is about any word.
        monitor.assume(implies(out.valid & ~in_front, adapter.ends == (ends_at[0] == 1)))
    monitor.lemma((adapter.owed == in_core + complete) & (adapter.owed <= credits))
    monitor.lemma(adapter.has_credit == (adapter.owed < credits))

    waiting = monitor.trail((queued != 0) & ~out.valid, QUEUE_CYCLES, reset=True)
    holds = (
        ((adapter.i.valid & adapter.i.ready) == (offered.valid & offered.ready))
        & implies(out.valid, (queued != 0) & implies(in_front, out.payload.as_value() == word))
        & ~waiting.all()
    )
    monitor.span = QUEUE_CYCLES
    stalled = monitor.past(out.valid & ~out.ready & result.valid)
    name = f"under backpressure, {STREAMS}"
    monitor.claim(name, holds, stalled & leaves, "a word leaves after a stall")


def _follow(monitor: Monitor, queue: Queue, queued: Signal) -> tuple[Signal, Signal, Signal]:
    """Whether a word that the solver picks is in the queue, how many are ahead of it, and it."""
    m, depth, leaves = monitor.m, queue.depth, queue.o.valid & queue.o.ready
    following, ahead = Signal(), Signal.like(queued)
    word, row = (Signal(len(queue.i.payload), reset_less=True) for _ in range(2))
    address = monitor.any_constant(len(queue.tail))
    queue.rows = OneRow(monitor, row, address)
    with m.If(~following):
        picked = queue.i.valid & (queue.tail == address) & monitor.any_sequence(1)
        m.d.sync += [following.eq(picked), ahead.eq(queued - leaves), word.eq(queue.i.payload)]
    with m.Elif(leaves):
        m.d.sync += [following.eq(ahead != 0), ahead.eq(ahead - 1)]

    def from_head(places: Value) -> Value:
        return Mux(queue.head + places < depth, queue.head + places, queue.head + places - depth)

    stored = (row == word) & (address == from_head(ahead - queue.o.valid))
    for lemma in (
        queued == queue.level + queue.o.valid,
        (queue.head < depth) & (queue.tail < depth) & (queue.tail == from_head(queue.level)),
        queue.level <= Mux(queue.o.valid, depth, 1),
        implies(following, (ahead < queued) & implies(ahead >= queue.o.valid, stored)),
    ):
        monitor.lemma(lemma)
    return following, ahead, word


def _packets(
    monitor: Monitor, adapter: Lossless, queued: Signal, in_core: Signal
) -> tuple[Signal, list[Signal]]:
    """The whole packets in the queue, and for each the words up to its end; 0 past the last."""
    m, most, result = monitor.m, adapter.packet_words, adapter.from_core
    ends, leaves = result.valid & result.payload.last, adapter.o.valid & adapter.o.ready
    begun = Signal(range(most + 1))
    with m.If(result.valid):
        m.d.sync += begun.eq(Mux(ends, 0, begun + 1))
    monitor.assume(implies(result.valid & ~ends, begun < most - 1))

    ends_at = [Signal.like(queued) for _ in range(adapter.credits)]
    done = leaves & (ends_at[0] == 1)
    complete = level(monitor, ends, done, adapter.credits + 1)
    for k, (before, end, after) in enumerate(
        zip([Const(0), *ends_at], ends_at, [*ends_at[1:], Const(0)], strict=False)
    ):
        kept, new = Mux(done, after, end), ends & (complete - done == k)
        m.d.sync += end.eq(case((new, queued + 1 - leaves), (kept != 0, kept - leaves)))
        monitor.lemma(Mux(k < complete, (end > before) & (end <= before + most), end == 0))
    whole = case(*((complete == k + 1, end) for k, end in enumerate(ends_at)))
    monitor.lemma((whole <= queued) & (queued <= whole + begun) & (begun < most))
    monitor.lemma(implies(begun != 0, in_core != 0))
    return complete, ends_at
