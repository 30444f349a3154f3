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
        m.submodules.ram = ram = Ram(RamStore("frames", 8, 512))
        heard, said, exchange = self.i.payload, self.o.payload, self.exchange
        cursor, fetched = Signal(8, name="cursor"), Signal(name="fetched")
        rewind, advance = Signal(name="rewind"), Signal(name="advance")
        latest, opened = Signal(8, name="latest"), Signal(name="opened")
        reply_length = Signal(8)
        crc_bytes_sent = Signal(range(CRC_BYTES))
        crc = CRC32_ISO_HDLC(data_width=8).create()
        m.submodules.crc = ResetInserter(rewind)(crc)

        # One cursor walks whichever frame is being received, run or sent.
        m.d.sync += fetched.eq(~rewind & ~advance)
        with m.If(rewind):
            m.d.sync += cursor.eq(0)
        with m.Elif(advance):
            m.d.sync += cursor.eq(cursor + 1)
        m.d.comb += [
            exchange.request.payload.eq(ram.read.data),
            exchange.full.eq(reply_length == 1 + BODY_BYTES),
            ram.read.addr.eq(cursor),
            ram.write.addr.eq(Mux(self.listening, cursor, Cat(reply_length, 1))),
        ]
        with m.If(ram.write.en & ~self.listening):
            m.d.sync += reply_length.eq(reply_length + 1)

        with m.FSM():
            # The request comes in.
            with m.State("receive"):
                m.d.comb += [
                    self.listening.eq(1),
                    ram.write.data.eq(heard.byte),
                    crc.data.eq(heard.byte),
                ]
                with m.If(self.i.valid & ~heard.end):
                    m.d.comb += [ram.write.en.eq(1), crc.valid.eq(1), advance.eq(1)]
                with m.If(self.i.valid & heard.end):
                    m.d.comb += rewind.eq(1)
                    # Four zero bytes alone would pass as an empty frame and its CRC.
                    with m.If(crc.match_detected & (cursor >= HEADER_BYTES + CRC_BYTES)):
                        m.next = "check"

            # It is run, unless it has been.
            with m.State("check"):
                with m.If(fetched):
                    with m.If((ram.read.data == OPENING) | opened & (ram.read.data != latest)):
                        m.d.sync += [latest.eq(ram.read.data), opened.eq(1), reply_length.eq(0)]
                        m.next = "echo"
                    with m.Elif(opened):
                        m.next = "open"
                    with m.Else():
                        m.next = "receive"
            with m.State("echo"):
                m.d.comb += [ram.write.data.eq(latest), ram.write.en.eq(1), advance.eq(1)]
                m.d.comb += exchange.opening.eq(latest == OPENING)
                m.next = "run"
            with m.State("run"):
                m.d.comb += [
                    exchange.request.valid.eq(fetched),
                    advance.eq(fetched & exchange.request.ready),
                    ram.write.data.eq(exchange.reply.payload),
                    ram.write.en.eq(exchange.reply.valid),
                ]
                with m.If(exchange.done):
                    m.next = "open"

            # The reply goes out.
            with m.State("open"):
                m.d.comb += [said.end.eq(1), self.o.valid.eq(1), rewind.eq(1)]
                with m.If(self.o.ready):
                    m.next = "body"
            with m.State("body"):
                m.d.comb += [
                    ram.read.addr[-1].eq(1),
                    said.byte.eq(ram.read.data),
                    crc.data.eq(ram.read.data),
                ]
                with m.If(cursor == reply_length):
                    m.next = "crc"
                with m.Elif(fetched):
                    m.d.comb += self.o.valid.eq(1)
                    m.d.comb += [crc.valid.eq(self.o.ready), advance.eq(self.o.ready)]
            with m.State("crc"):
                # Fed its own low byte, which it shows inverted, a CRC register shifts by a byte.
                m.d.comb += [said.byte.eq(crc.crc), crc.data.eq(~crc.crc), self.o.valid.eq(1)]
                with m.If(self.o.ready):
                    m.d.comb += crc.valid.eq(1)
                    m.d.sync += crc_bytes_sent.eq(crc_bytes_sent + 1)
                    with m.If(crc_bytes_sent == CRC_BYTES - 1):
                        m.next = "close"
            with m.State("close"):
                m.d.comb += [said.end.eq(1), self.o.valid.eq(1), rewind.eq(1)]
                with m.If(self.o.ready):
                    m.next = "receive"
        return m
