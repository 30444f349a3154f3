"""Checked frames, each acted on exactly once."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.protocol import BODY_BYTES, CRC_BYTES, HEADER_BYTES, OPENING
from neurochip.chip_spec.stores import RamStore
from neurochip.rtl.board.slip import TOKEN
from neurochip.rtl.lib.storage import Ram

EXCHANGE = wiring.Signature(
    {
        "opening": Out(1),
        "request": Out(stream.Signature(8)),
        "reply": In(stream.Signature(8, always_ready=True)),
        "full": Out(1),
        "done": In(1),
    }
)
"""One request, from its command byte on, and its reply. `opening` pulses before the first of a
session. `full` leaves room for one more byte of reply, and `done` comes with the last."""


class Frames(wiring.Component):
    """Stores a request until its CRC has passed, and keeps the reply until the next one.

    Nothing reaches the core from a damaged frame: the link stays silent, and the host asks again.
    If it was the reply that was lost, the request comes with the sequence number of the last one,
    and gets the stored reply without being run twice. After power-up only an opening is answered,
    so a host cannot carry on with a board that has lost its state. Bytes that arrive while the
    link is not `listening` are dropped.

    Request and reply have half each of one 512-byte RAM, the smallest block that any FPGA has.
    """

    i: stream.Interface
    o: stream.Interface
    exchange: Any
    listening: Signal

    def __init__(self) -> None:
        self._crc = CRC32_ISO_HDLC(data_width=8).create()
        self._ram = Ram(RamStore("frames", 8, 512))
        self._cursor = Signal(8, name="cursor")
        self._rewind = Signal(name="rewind")
        self._advance = Signal(name="advance")
        self._fetched = Signal(name="fetched")
        self._length = Signal(8, name="reply_length")
        super().__init__(
            {
                "i": In(stream.Signature(TOKEN, always_ready=True)),
                "o": Out(stream.Signature(TOKEN)),
                "exchange": Out(EXCHANGE),
                "listening": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.submodules.crc = ResetInserter(self._rewind)(self._crc)

        # One cursor walks whichever frame is being received, run or sent.
        m.d.sync += self._fetched.eq(~self._rewind & ~self._advance)
        with m.If(self._rewind):
            m.d.sync += self._cursor.eq(0)
        with m.Elif(self._advance):
            m.d.sync += self._cursor.eq(self._cursor + 1)
        m.d.comb += [
            self.exchange.request.payload.eq(ram.read.data),
            self.exchange.full.eq(self._length == 1 + BODY_BYTES),
            ram.read.addr.eq(self._cursor),
            ram.write.addr.eq(Mux(self.listening, self._cursor, Cat(self._length, 1))),
        ]
        with m.If(ram.write.en & ~self.listening):
            m.d.sync += self._length.eq(self._length + 1)

        with m.FSM():
            self._receive(m)
            self._run(m)
            self._send(m)
        return m

    def _receive(self, m: Module) -> None:
        token, ram, crc = self.i.payload, self._ram, self._crc
        with m.State("receive"):
            m.d.comb += [
                self.listening.eq(1),
                ram.write.data.eq(token.byte),
                crc.data.eq(token.byte),
            ]
            with m.If(self.i.valid & ~token.end):
                m.d.comb += [ram.write.en.eq(1), crc.valid.eq(1), self._advance.eq(1)]
            with m.If(self.i.valid & token.end):
                m.d.comb += self._rewind.eq(1)
                # Four zero bytes alone would pass as an empty frame and its CRC.
                with m.If(crc.match_detected & (self._cursor >= HEADER_BYTES + CRC_BYTES)):
                    m.next = "check"

    def _run(self, m: Module) -> None:
        exchange = self.exchange
        ram, sequence = self._ram, self._ram.read.data
        latest, opened = Signal(8, name="latest"), Signal(name="opened")
        with m.State("check"):
            with m.If(self._fetched):
                with m.If((sequence == OPENING) | opened & (sequence != latest)):
                    m.d.sync += [latest.eq(sequence), opened.eq(1), self._length.eq(0)]
                    m.next = "echo"
                with m.Elif(opened):
                    m.next = "open"
                with m.Else():
                    m.next = "receive"
        with m.State("echo"):
            m.d.comb += [ram.write.data.eq(latest), ram.write.en.eq(1), self._advance.eq(1)]
            m.d.comb += exchange.opening.eq(latest == OPENING)
            m.next = "run"
        with m.State("run"):
            m.d.comb += [
                exchange.request.valid.eq(self._fetched),
                self._advance.eq(self._fetched & exchange.request.ready),
                ram.write.data.eq(exchange.reply.payload),
                ram.write.en.eq(exchange.reply.valid),
            ]
            with m.If(exchange.done):
                m.next = "open"

    def _send(self, m: Module) -> None:
        token, ram, crc = self.o.payload, self._ram, self._crc
        sent = Signal(range(CRC_BYTES), name="crc_bytes_sent")
        with m.State("open"):
            m.d.comb += [token.end.eq(1), self.o.valid.eq(1), self._rewind.eq(1)]
            with m.If(self.o.ready):
                m.next = "body"
        with m.State("body"):
            m.d.comb += [
                ram.read.addr[-1].eq(1),
                token.byte.eq(ram.read.data),
                crc.data.eq(ram.read.data),
            ]
            with m.If(self._cursor == self._length):
                m.next = "crc"
            with m.Elif(self._fetched):
                m.d.comb += self.o.valid.eq(1)
                m.d.comb += [crc.valid.eq(self.o.ready), self._advance.eq(self.o.ready)]
        with m.State("crc"):
            # Fed its own low byte, which it shows inverted, a CRC register just shifts by a byte.
            m.d.comb += [token.byte.eq(crc.crc), crc.data.eq(~crc.crc), self.o.valid.eq(1)]
            with m.If(self.o.ready):
                m.d.comb += crc.valid.eq(1)
                m.d.sync += sent.eq(sent + 1)
                with m.If(sent == CRC_BYTES - 1):
                    m.next = "close"
        with m.State("close"):
            m.d.comb += [token.end.eq(1), self.o.valid.eq(1), self._rewind.eq(1)]
            with m.If(self.o.ready):
                m.next = "receive"
