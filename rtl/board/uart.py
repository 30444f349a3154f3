"""A UART: eight data bits, no parity, one stop bit."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.rtl.lib.synchroniser import Synchroniser

_BITS = 10


class Receiver(wiring.Component):
    """Samples each bit at its middle. Drops a byte whose start or stop bit is wrong."""

    rx: Signal
    o: stream.Interface

    def __init__(self, clocks_per_bit: int) -> None:
        self._clocks_per_bit = clocks_per_bit
        super().__init__({"rx": In(1, init=1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line = Signal()
        timer = Signal(range(self._clocks_per_bit))
        left = Signal(range(_BITS + 1))
        m.submodules.sampler = sampler = Synchroniser(init=1)
        m.d.comb += [sampler.i.eq(self.rx), line.eq(sampler.o)]
        m.d.sync += [self.o.valid.eq(0), timer.eq(timer - 1)]
        with m.If(left == 0):
            m.d.sync += timer.eq(self._clocks_per_bit // 2 - 1)
            with m.If(~line):
                m.d.sync += left.eq(_BITS)
        with m.Elif(timer == 0):
            m.d.sync += [timer.eq(self._clocks_per_bit - 1), left.eq(left - 1)]
            with m.If(left == 1):
                m.d.sync += self.o.valid.eq(line)
            with m.Else():
                m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], line))
            with m.If((left == _BITS) & line):
                m.d.sync += left.eq(0)
        return m


class Transmitter(wiring.Component):
    """`i.ready` is high once the stop bit of the last byte is over."""

    i: stream.Interface
    tx: Signal

    def __init__(self, clocks_per_bit: int) -> None:
        self._clocks_per_bit = clocks_per_bit
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = Signal(9, init=0x1FF)
        timer = Signal(range(self._clocks_per_bit))
        left = Signal(range(_BITS + 1))
        m.d.comb += [self.tx.eq(bits[0]), self.i.ready.eq(left == 0)]
        m.d.sync += timer.eq(timer - 1)
        with m.If(self.i.ready | (timer == 0)):
            m.d.sync += timer.eq(self._clocks_per_bit - 1)
        with m.If(self.i.ready):
            with m.If(self.i.valid):
                m.d.sync += [bits.eq(Cat(0, self.i.payload)), left.eq(_BITS)]
        with m.Elif(timer == 0):
            m.d.sync += [bits.eq(Cat(bits[1:], 1)), left.eq(left - 1)]
        return m
