"""The registers through which a processor feeds the core, and its interrupt."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec import registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.registers import EVENTS, IRQ_ENABLE, RESULT, WORD, Register
from neurochip.chip_spec.words import lanes
from neurochip.rtl.bus.peripheral import REQUEST, RESPONSE, marked
from neurochip.rtl.core import completes
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered


class Mailbox(wiring.Component):
    """The registers WORD, RESULT, EVENTS and IRQ_ENABLE, and the interrupt.

    It answers for those at once, with an error if there is no room or no result: a processor that
    waited could never make either. Other requests pass to `core_request`.

    With `streams`, words also come from `i`. A result leaves the way its word came, so the two
    ways take turns, each once the other has had its results. `in_flight` is the most words that
    can be between `to_core` and `from_core`.
    """

    request: stream.Interface
    response: stream.Interface
    core_request: stream.Interface
    core_response: stream.Interface
    to_core: stream.Interface
    from_core: stream.Interface
    i: stream.Interface
    o: stream.Interface
    irq: Signal

    def __init__(self, plan: ChipPlan, in_flight: int, *, streams: bool) -> None:
        self._plan, self._streams = plan, streams
        words, results = (stream.Signature(marked(struct(s))) for s in (plan.word, plan.result))
        super().__init__(
            {
                "request": In(stream.Signature(REQUEST)),
                "response": Out(stream.Signature(RESPONSE)),
                "core_request": Out(stream.Signature(REQUEST)),
                "core_response": In(stream.Signature(RESPONSE)),
                "to_core": Out(words),
                "from_core": In(results),
                **({"i": In(words), "o": Out(results)} if streams else {}),
                "irq": Out(1),
            }
        )
        self._owed = Signal(range(in_flight + 1), name="owed")
        self._full = Signal(name="word_full")
        self._serving = Signal(name="serving_registers") if streams else Const(1)
        self._answering = Signal(name="answering")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request, response = self.request.payload, self.response.payload
        own = request.index >= WORD.index
        m.d.sync += self._answering.eq(self.request.valid & own & ~self._answering)
        m.d.comb += [
            self.core_request.payload.eq(request),
            self.core_request.valid.eq(self.request.valid & ~own),
            self.request.ready.eq(self._answering | self.core_request.ready & ~own),
            response.eq(self.core_response.payload),
            self.response.valid.eq(self._answering | self.core_response.valid),
            self.core_response.ready.eq(1),
        ]
        waiting = self.from_core.valid & self._serving
        self._push(m)
        popped = self._pop(m, waiting)
        events, enabled = self._interrupt(m, waiting)
        self._count(m)
        if self._streams:
            self._share(m)

        with m.If(self._answering):
            flags = Mux(self._is(EVENTS), events, enabled)
            m.d.comb += response.data.eq(Mux(self._is(RESULT), popped, flags))
            no_push = self._is(WORD) & (~request.write | self._full)
            no_pop = self._is(RESULT) & (request.write | ~waiting)
            m.d.comb += response.error.eq(no_push | no_pop)
        return m

    def _push(self, m: Module) -> None:
        word = Signal(self._plan.word.size, reset_less=True, name="pushed_word")
        writing = self._writes(WORD) & ~self._full
        lane, last = self._lane(m, "word_lane", len(word), writing)
        for low in range(0, len(word), 32):
            with m.If(writing & (lane == low // 32)):
                m.d.sync += word[low : low + 32].eq(self.request.payload.data)
        m.d.comb += [self.to_core.payload.word.eq(word), self.to_core.valid.eq(self._full)]
        with m.If(self.to_core.ready & self._serving):
            m.d.sync += self._full.eq(0)
        with m.If(writing & last):
            m.d.sync += self._full.eq(1)

    def _pop(self, m: Module, waiting: Value) -> Value:
        result = Value.cast(self.from_core.payload.word)
        reading = self._answering & self._is(RESULT) & ~self.request.payload.write & waiting
        lane, last = self._lane(m, "result_lane", len(result), reading)
        m.d.comb += self.from_core.ready.eq(reading & last)
        return Mux(waiting, result.word_select(lane, 32) if len(result) > 32 else result, 0)

    def _lane(self, m: Module, name: str, width: int, step: Value) -> tuple[Value, Value]:
        """Which 32 bits come next, and whether they are the last. RESET starts again."""
        if lanes(width) == 1:
            return Const(0), Const(1)
        lane = Signal(range(lanes(width)), name=name)
        last = lane == lanes(width) - 1
        request = self.request.payload
        resetting = self.request.valid & self._is(registers.RESET) & request.write & request.data[0]
        with m.If(resetting | step & last):
            m.d.sync += lane.eq(0)
        with m.Elif(step):
            m.d.sync += lane.eq(lane + 1)
        return lane, last

    def _interrupt(self, m: Module, waiting: Value) -> tuple[Value, Value]:
        results: Any = self.from_core
        data = self.request.payload.data
        # A result that waits raises its flags once, so that they can be cleared before it is read.
        arrives = results.valid & ~registered(m, results.valid & ~results.ready, "result_seen")
        happening = Cat(
            self.response.valid & self.response.payload.error,
            *(arrives & results.payload.word[f] for f in registers.result_flags(self._plan)),
        )
        drained = ~self._full & ~(self._serving & self._owed.any())
        levels = Cat(~self._full, waiting, drained)
        happened = Signal(len(happening))
        cleared = Mux(self._writes(EVENTS), data[len(levels) :], 0)
        m.d.sync += happened.eq(happened & ~cleared | happening)

        events = Cat(levels, happened)
        enabled = Signal(len(events), name="irq_enable")
        with m.If(self._writes(IRQ_ENABLE)):
            m.d.sync += enabled.eq(data)
        m.d.sync += self.irq.eq((events & enabled).any())
        return events, enabled

    def _count(self, m: Module) -> None:
        results, owed = self.from_core, self._owed
        taken = self.to_core.valid & self.to_core.ready
        repaid = results.valid & results.ready & completes(self._plan.result, results.payload.word)
        with m.If(taken != repaid):
            m.d.sync += owed.eq(Mux(taken, owed + 1, owed - 1))

    def _share(self, m: Module) -> None:
        # A word that the core has been offered is never withdrawn.
        offering = registered(m, self.to_core.valid & ~self.to_core.ready, "offering", reset=True)
        m.d.comb += self.o.payload.eq(self.from_core.payload)
        with m.If(~self._serving):
            admitted = offering | ~self._full
            m.d.comb += [
                self.to_core.payload.eq(self.i.payload),
                self.to_core.valid.eq(self.i.valid & admitted),
                self.i.ready.eq(self.to_core.ready & admitted),
                self.o.valid.eq(self.from_core.valid),
                self.from_core.ready.eq(self.o.ready),
            ]
        with m.If(~self._owed.any() & ~offering):
            m.d.sync += self._serving.eq(self._full)

    def _is(self, register: Register) -> Value:
        return self.request.payload.index == register.index

    def _writes(self, register: Register) -> Value:
        return self._answering & self._is(register) & self.request.payload.write
