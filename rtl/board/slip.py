"""SLIP coding, which keeps one byte value free to mark the end of a frame."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.protocol import END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE

TOKEN = data.StructLayout({"byte": 8, "end": 1})
"""A byte of a frame, or the mark between frames."""


class Decoder(wiring.Component):
    """A wrong escape gives a wrong byte, which the frame's CRC then shows."""

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        coded, tokens = (stream.Signature(shape, always_ready=True) for shape in (8, TOKEN))
        super().__init__({"i": In(coded), "o": Out(tokens)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        byte, escaped = self.i.payload, Signal(name="escaped")
        with m.If(self.i.valid):
            m.d.sync += escaped.eq(byte == ESCAPE)
        plain = Mux(byte[0] == ESCAPED_END & 1, END, ESCAPE)
        m.d.comb += [
            self.o.payload.byte.eq(Mux(escaped, plain, byte)),
            self.o.payload.end.eq(byte == END),
            self.o.valid.eq(self.i.valid & (byte != ESCAPE)),
        ]
        return m


class Encoder(wiring.Component):
    """A token that needs an escape is taken with its second byte."""

    i: stream.Interface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(TOKEN)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        token, escaped = self.i.payload, Signal(name="escaped")
        escaping = ~token.end & ~escaped & ((token.byte == END) | (token.byte == ESCAPE))
        with m.If(escaped):
            m.d.comb += self.o.payload.eq(Mux(token.byte == END, ESCAPED_END, ESCAPED_ESCAPE))
        with m.Else():
            m.d.comb += self.o.payload.eq(Mux(token.end, END, Mux(escaping, ESCAPE, token.byte)))
        m.d.comb += [self.o.valid.eq(self.i.valid), self.i.ready.eq(self.o.ready & ~escaping)]
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += escaped.eq(escaping)
        return m
