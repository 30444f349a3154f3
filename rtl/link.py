"""The joint between a stage and the rest of a chain."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.chain import LinkPlan
from neurochip.chip_spec.engine import TICK
from neurochip.rtl.core import completes, may_stall, results, words
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed


class Link(wiring.Component):
    """Gives each word to the first stage, and its result with the side fields to the rest.

    Backpressure is by admission: a word is taken only while the rest is ready and nothing that
    could change that is on its way. So the rest takes whatever arrives, and needs no queue.

    Ports
    -----
    i, o
        The streams of the two as one core.
    to_first, from_first, to_rest, from_rest
        The streams of each.
    first_idle, rest_idle, idle
        The `idle` of each, and of the two as one core.
    """

    i: stream.Interface
    o: stream.Interface
    to_first: stream.Interface
    from_first: stream.Interface
    to_rest: stream.Interface
    from_rest: stream.Interface
    first_idle: Signal
    rest_idle: Signal
    idle: Signal

    def __init__(self, plan: LinkPlan) -> None:
        self.plan = plan
        self.closed = Signal()
        """A word that may stall the rest is on its way."""
        self.unsent = Signal(range(plan.repeats + 1))
        self.unanswered = Signal(range(plan.repeats + 1))
        super().__init__(
            {
                "i": In(words(plan)),
                "o": Out(results(plan)),
                "to_first": Out(words(plan.first)),
                "from_first": In(results(plan.first)),
                "to_rest": Out(words(plan.rest)),
                "from_rest": In(results(plan.rest)),
                "first_idle": In(1),
                "rest_idle": In(1),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, closed, answer = self.plan, self.closed, self.from_first

        admits = ~closed & self.to_rest.ready & (self.rest_idle if plan.skips else 1)
        taken = self.i.valid & self.i.ready
        m.d.comb += self.i.ready.eq(admits & self.to_first.ready)

        # The word whose result the first stage is giving. Synthesis keeps only the fields read.
        word: Any
        if plan.streams:
            word = delayed(m, self.i.payload, plan.first.latency_cycles, "word")
        else:
            word = Signal(struct(plan.word), name="word", reset_less=True)
            with m.If(~closed):
                m.d.sync += word.eq(self.i.payload)

        ends = answer.valid & completes(plan.first.result, answer.payload)
        asked, final = self.i.payload, Value.cast(Const(1))
        if plan.repeats == 1:
            m.d.comb += self.to_first.valid.eq(self.i.valid & admits)
        else:
            unsent, unanswered = self.unsent, self.unanswered
            asked, final = word, unanswered == 1
            m.d.comb += self.to_first.valid.eq(unsent != 0)
            with m.If(self.to_first.valid & self.to_first.ready):
                m.d.sync += unsent.eq(unsent - 1)
            with m.If(ends):
                m.d.sync += unanswered.eq(unanswered - 1)
            with m.If(taken):
                m.d.sync += [unsent.eq(plan.repeats), unanswered.eq(plan.repeats)]
        m.d.comb += [self.to_first.payload[name].eq(asked[name]) for name in plan.first.word]

        with m.If(ends & final & may_stall(plan, word)):
            m.d.sync += closed.eq(0)
        with m.If(taken & may_stall(plan, self.i.payload)):
            m.d.sync += closed.eq(1)

        ticks = answer.payload[TICK] if plan.skips else Const(1)
        m.d.comb += self.to_rest.valid.eq(answer.valid & final & ticks)
        for name in plan.rest.word:
            m.d.comb += self.to_rest.payload[name].eq(
                (word if name in plan.side else answer.payload)[name]
            )

        skipped = answer.valid & final & ~ticks
        blank = plan.result.pack(last=1) if plan.packet_words > 1 else 0
        m.d.comb += [
            self.o.valid.eq(self.from_rest.valid | skipped),
            self.o.payload.eq(Mux(skipped, blank, self.from_rest.payload.as_value())),
            self.idle.eq(self.first_idle & self.rest_idle & ~closed & ~answer.valid),
        ]
        return m
