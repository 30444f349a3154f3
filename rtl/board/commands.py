"""Runs the commands of checked requests on a peripheral."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.plan import Plan
from neurochip.chip_spec.protocol import COMMAND, word_bytes
from neurochip.rtl.board.frames import EXCHANGE
from neurochip.rtl.bus.peripheral import REQUEST, RESPONSE, marked
from neurochip.rtl.lib.layouts import struct


def core_port(plan: Plan) -> wiring.Signature:
    """A `Peripheral`, as what drives it sees it."""
    return wiring.Signature(
        {
            "i": Out(stream.Signature(marked(struct(plan.word)))),
            "o": In(stream.Signature(marked(struct(plan.result)))),
            "request": Out(stream.Signature(REQUEST)),
            "response": In(stream.Signature(RESPONSE)),
            "owing": In(1),
        }
    )


class Commands(wiring.Component):
    """Turns bytes into register accesses and input words, and what comes back into bytes.

    The streams are pipes of bytes, so a word may span frames and can have any width. A stream
    command ends when every word has had its result, or sooner if the reply is full; the host
    then sends the unused bytes again.

    Every command `wants` the core and waits until it is `granted`, but for a release, which gives
    it back.
    """

    exchange: Any
    core: Any
    wants: Signal
    granted: Signal

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        sharing = {"wants": Out(1), "granted": In(1, init=1)}
        super().__init__({"exchange": In(EXCHANGE), "core": Out(core_port(plan))} | sharing)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ip = self.core
        exchange, request, reply = self.exchange, self.exchange.request, self.exchange.reply
        in_bytes, out_bytes = word_bytes(self._plan.word), word_bytes(self._plan.result)
        command: Any = Signal(struct(COMMAND))
        release = command.stream & command.write
        word, left = ip.request.payload.data, Signal(8, name="bytes_left")
        shift = [word.eq(Cat(word[8:], request.payload)), left.eq(left - 1)]
        gathered = Signal(8 * in_bytes, reset_less=True)
        filled = Signal(range(in_bytes + 1))
        emptied = Signal(range(max(out_bytes, 2)))
        m.d.comb += [
            ip.request.payload.index.eq(command.index),
            ip.request.payload.write.eq(command.write),
            ip.i.payload.word.eq(gathered),
            ip.i.valid.eq(filled == in_bytes),
        ]
        # A host that was cut off may have left part of a word.
        with m.If(Mux(ip.i.valid, ip.i.ready, exchange.opening)):
            m.d.sync += filled.eq(0)

        with m.FSM():
            with m.State("command"):
                m.d.comb += request.ready.eq(1)
                with m.If(request.valid):
                    m.d.sync += command.eq(request.payload)
                    m.next = "count"
            with m.State("count"):
                m.d.comb += request.ready.eq(1)
                with m.If(request.valid):
                    m.d.sync += left.eq(request.payload)
                    m.d.sync += self.wants.eq(~release)
                    m.next = "choose"
            with m.State("choose"):
                with m.If(release):
                    m.next = "finish"
                with m.Elif(~self.granted):
                    m.next = "choose"
                with m.Elif(command.stream):
                    m.next = "stream"
                with m.Elif(left == 0):
                    m.next = "finish"
                with m.Elif(command.write):
                    m.next = "gather"
                with m.Else():
                    m.next = "access"

            # Registers, four bytes each.
            with m.State("gather"):
                m.d.comb += request.ready.eq(1)
                with m.If(request.valid):
                    m.d.sync += shift
                    with m.If(left[:2] == 1):
                        m.next = "access"
            with m.State("access"):
                m.d.comb += ip.request.valid.eq(1)
                with m.If(ip.response.valid):
                    m.d.sync += word.eq(ip.response.payload.data)
                    with m.If(command.write):
                        m.next = "choose"
                    with m.Else():
                        m.next = "scatter"
            with m.State("scatter"):
                m.d.comb += [reply.payload.eq(word), reply.valid.eq(1)]
                m.d.sync += shift
                with m.If(left[:2] == 1):
                    m.next = "choose"

            # Words in and results out, both at once.
            with m.State("stream"):
                with m.If(~ip.i.valid & (left != 0)):
                    m.d.comb += request.ready.eq(1)
                    with m.If(request.valid):
                        m.d.sync += gathered.eq(Cat(gathered[8:], request.payload))
                        m.d.sync += [filled.eq(filled + 1), left.eq(left - 1)]
                result = Value.cast(ip.o.payload.word)
                m.d.comb += reply.payload.eq(result.word_select(emptied, 8))
                with m.If(ip.o.valid & ~exchange.full):
                    m.d.comb += [reply.valid.eq(1), ip.o.ready.eq(emptied == out_bytes - 1)]
                    m.d.sync += emptied.eq(Mux(ip.o.ready, 0, emptied + 1))
                with m.If(exchange.full | (left == 0) & ~ip.i.valid & ~ip.owing):
                    m.next = "finish"

            with m.State("finish"):
                m.d.comb += [reply.payload.eq(left), reply.valid.eq(1)]
                m.d.comb += exchange.done.eq(1)
                m.next = "command"
        return m
