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
from neurochip.rtl.lib.logic import incremented, nudged, registered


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
        resetting = request.write & request.data[0] & self._is(registers.RESET)
        resetting = registered(m, self.request.valid & resetting, "resetting")
        waiting = Signal(name="result_waiting")
        pushing = self._access(m, WORD, "pushing", request.write & ~self._full)
        reading = self._access(m, RESULT, "reading", ~request.write & waiting)
        self._push(m, pushing, resetting)
        popped = self._pop(m, waiting, reading, resetting)
        events, enabled = self._interrupt(m, waiting)
        self._count(m)
        if self._streams:
            self._share(m)

        of_flags = registered(m, self._is(EVENTS) | self._is(IRQ_ENABLE), "of_flags")
        flags = registered(m, Mux(self._is(EVENTS), events, enabled), "flags")
        with m.If(self._answering):
            m.d.comb += response.data.eq(Mux(reading, popped, Mux(of_flags, flags, 0)))
            m.d.comb += response.error.eq(~(pushing | reading | of_flags))
        return m

    def _access(self, m: Module, register: Register, name: str, allowed: Value) -> Value:
        """High while an access to `register` is answered, if it was `allowed` a clock before."""
        asked = self.request.valid & ~self._answering & self._is(register)
        strobe: Value = registered(m, asked & allowed, name, reset=True)
        return strobe

    def _push(self, m: Module, writing: Value, resetting: Value) -> None:
        word = Signal(self._plan.word.size, reset_less=True, name="pushed_word")
        lane, last = self._lane(m, "word_lane", len(word), writing, resetting)
        for low in range(0, len(word), 32):
            with m.If(writing & (lane == low // 32)):
                m.d.sync += word[low : low + 32].eq(self.request.payload.data)
        m.d.comb += [self.to_core.payload.word.eq(word), self.to_core.valid.eq(self._full)]
        with m.If(self.to_core.ready & self._serving):
            m.d.sync += self._full.eq(0)
        with m.If(writing & last):
            m.d.sync += self._full.eq(1)

    def _pop(self, m: Module, waiting: Signal, reading: Value, resetting: Value) -> Value:
        """The result's next 32 bits. A wide one lies far apart, so there is a register each way."""
        result = Value.cast(self.from_core.payload.word)
        lane, last = self._lane(m, "result_lane", len(result), reading, resetting)
        popping = registered(m, reading & last, "popping", reset=True)
        m.d.comb += self.from_core.ready.eq(popping)
        m.d.sync += waiting.eq(self.from_core.valid & self._serving & ~(reading & last | popping))
        if len(result) > 32:
            result = registered(m, result.word_select(lane, 32), "result_bits")
        return result

    def _lane(
        self, m: Module, name: str, width: int, step: Value, resetting: Value
    ) -> tuple[Value, Value]:
        """Which 32 bits come next, and whether they are the last. RESET starts again."""
        if lanes(width) == 1:
            return Const(0), Const(1)
        lane = Signal(range(lanes(width)), name=name)
        last = lane == lanes(width) - 1
        with m.If(resetting | step):
            m.d.sync += lane.eq(Mux(resetting | last, 0, incremented(lane)))
        return lane, last

    def _interrupt(self, m: Module, waiting: Value) -> tuple[Value, Value]:
        results: Any = self.from_core
        data, write = self.request.payload.data, self.request.payload.write
        # A result that waits raises its flags once, so that they can be cleared before it is read.
        arrives = results.valid & ~registered(m, results.valid & ~results.ready, "result_seen")
        happening = Cat(
            self.response.valid & self.response.payload.error,
            *(arrives & results.payload.word[f] for f in registers.result_flags(self._plan)),
        )
        drained = ~self._full & ~(self._serving & self._owed.any())
        levels = Cat(~self._full, waiting, drained)
        happened = Signal(len(happening))
        cleared = Mux(self._access(m, EVENTS, "clearing", write), data[len(levels) :], 0)
        m.d.sync += happened.eq(happened & ~cleared | happening)

        events = Cat(levels, happened)
        enabled = Signal(len(events), name="irq_enable")
        with m.If(self._access(m, IRQ_ENABLE, "enabling", write)):
            m.d.sync += enabled.eq(data)
        m.d.sync += self.irq.eq((events & enabled).any())
        return events, enabled

    def _count(self, m: Module) -> None:
        results, owed = self.from_core, self._owed
        taken = self.to_core.valid & self.to_core.ready
        repaid = results.valid & results.ready & completes(self._plan.result, results.payload.word)
        m.d.sync += owed.eq(nudged(owed, taken, repaid))

    def _share(self, m: Module) -> None:
        # A word that the core has been offered is never withdrawn.
        offering = registered(m, self.to_core.valid & ~self.to_core.ready, "offering", reset=True)
        m.d.comb += self.o.payload.eq(self.from_core.payload)
        m.d.comb += self.to_core.payload.mark.eq(self.i.payload.mark)  # RESULT shows no mark.
        with m.If(~self._serving):
            admitted = offering | ~self._full
            m.d.comb += [
                self.to_core.payload.word.eq(self.i.payload.word),
                self.to_core.valid.eq(self.i.valid & admitted),
                self.i.ready.eq(self.to_core.ready & admitted),
                self.o.valid.eq(self.from_core.valid),
                self.from_core.ready.eq(self.o.ready),
            ]
        with m.If(~self._owed.any() & ~offering):
            m.d.sync += self._serving.eq(self._full)

    def _is(self, register: Register) -> Value:
        return self.request.payload.index == register.index
