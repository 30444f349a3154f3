"""Runs the commands of checked requests on a peripheral."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from neurochip.chip_spec.protocol import COMMAND, word_bytes
from neurochip.rtl.board.frames import EXCHANGE
from neurochip.rtl.bus.peripheral import Peripheral
from neurochip.rtl.lib.layouts import struct


class Commands(wiring.Component):
    """Turns bytes into register accesses and input words, and what comes back into bytes.

    The streams are pipes of bytes, so a word may span frames and can have any width. A stream
    command ends when every word has had its result, or sooner if the reply is full; the host
    then sends the unused bytes again.
    """

    exchange: Any

    def __init__(self, peripheral: Peripheral) -> None:
        self._peripheral = peripheral
        self._command: Any = Signal(struct(COMMAND), name="command")
        self._left = Signal(8, name="bytes_left")
        in_bytes = word_bytes(peripheral.core.plan.word)
        self._gathered = Signal(8 * in_bytes, reset_less=True, name="gathered")
        self._filled = Signal(range(in_bytes + 1), name="filled")
        super().__init__({"exchange": In(EXCHANGE)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ip = ip = self._peripheral
        request, reply = self.exchange.request, self.exchange.reply
        m.d.comb += [
            ip.request.payload.index.eq(self._command.index),
            ip.request.payload.write.eq(self._command.write),
            ip.i.payload.word.eq(self._gathered),
            ip.i.valid.eq(self._filled == word_bytes(ip.core.plan.word)),
        ]
        # A host that was cut off may have left part of a word.
        with m.If(Mux(ip.i.valid, ip.i.ready, self.exchange.opening)):
            m.d.sync += self._filled.eq(0)

        with m.FSM():
            with m.State("command"):
                with self._byte_taken(m):
                    m.d.sync += self._command.eq(request.payload)
                    m.next = "count"
            with m.State("count"):
                with self._byte_taken(m):
                    m.d.sync += self._left.eq(request.payload)
                    m.next = "choose"
            with m.State("choose"):
                with m.If(self._command.stream):
                    m.next = "stream"
                with m.Elif(self._left == 0):
                    m.next = "finish"
                with m.Elif(self._command.write):
                    m.next = "gather"
                with m.Else():
                    m.next = "access"
            self._registers(m)
            self._streams(m)
            with m.State("finish"):
                m.d.comb += [reply.payload.eq(self._left), reply.valid.eq(1)]
                m.d.comb += self.exchange.done.eq(1)
                m.next = "command"
        return m

    def _byte_taken(self, m: Module) -> Any:
        m.d.comb += self.exchange.request.ready.eq(1)
        return m.If(self.exchange.request.valid)

    def _registers(self, m: Module) -> None:
        ip, request, reply = self._peripheral, self.exchange.request, self.exchange.reply
        word, left = ip.request.payload.data, self._left
        shift = [word.eq(Cat(word[8:], request.payload)), left.eq(left - 1)]
        with m.State("gather"):
            with self._byte_taken(m):
                m.d.sync += shift
                with m.If(left[:2] == 1):
                    m.next = "access"
        with m.State("access"):
            m.d.comb += ip.request.valid.eq(1)
            with m.If(ip.response.valid):
                m.d.sync += word.eq(ip.response.payload.data)
                with m.If(self._command.write):
                    m.next = "choose"
                with m.Else():
                    m.next = "scatter"
        with m.State("scatter"):
            m.d.comb += [reply.payload.eq(word), reply.valid.eq(1)]
            m.d.sync += shift
            with m.If(left[:2] == 1):
                m.next = "choose"

    def _streams(self, m: Module) -> None:
        ip, exchange = self._peripheral, self.exchange
        gathered, filled, out_bytes = self._gathered, self._filled, word_bytes(ip.core.plan.result)
        emptied = Signal(range(max(out_bytes, 2)))
        with m.State("stream"):
            with m.If(~ip.i.valid & (self._left != 0)):
                with self._byte_taken(m):
                    m.d.sync += gathered.eq(Cat(gathered[8:], exchange.request.payload))
                    m.d.sync += [filled.eq(filled + 1), self._left.eq(self._left - 1)]
            result = Value.cast(ip.o.payload.word)
            m.d.comb += exchange.reply.payload.eq(result.word_select(emptied, 8))
            with m.If(ip.o.valid & ~exchange.full):
                m.d.comb += [exchange.reply.valid.eq(1), ip.o.ready.eq(emptied == out_bytes - 1)]
                m.d.sync += emptied.eq(Mux(ip.o.ready, 0, emptied + 1))
            with m.If(exchange.full | (self._left == 0) & ~ip.i.valid & ~ip.status.owing):
                m.next = "finish"
