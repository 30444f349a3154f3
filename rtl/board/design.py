"""The whole design of a board, real or virtual, up to its pins."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.rtl.board import slip, uart
from neurochip.rtl.board.commands import Commands
from neurochip.rtl.board.frames import Frames
from neurochip.rtl.bus.peripheral import Peripheral
from neurochip.rtl.cores import CoreChain


class BoardDesign(wiring.Component):
    """A core with a state port, behind a UART. While `busy` is low, only `rx` can stir it."""

    rx: Signal
    tx: Signal
    busy: Signal

    def __init__(self, core: CoreChain, clocks_per_bit: int) -> None:
        self._core, self._clocks_per_bit = core, clocks_per_bit
        super().__init__({"rx": In(1, init=1), "tx": Out(1), "busy": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The line is far slower than the core, so one word at a time keeps up with it.
        peripheral = Peripheral(self._core, credits=1)
        m.submodules.receiver = receiver = uart.Receiver(self._clocks_per_bit)
        m.submodules.decoder = decoder = slip.Decoder()
        m.submodules.frames = frames = Frames()
        m.submodules.commands = commands = Commands(peripheral)
        m.submodules.encoder = encoder = slip.Encoder()
        m.submodules.transmitter = transmitter = uart.Transmitter(self._clocks_per_bit)
        wiring.connect(m, receiver.o, decoder.i)
        wiring.connect(m, decoder.o, frames.i)
        wiring.connect(m, frames.exchange, commands.exchange)
        wiring.connect(m, frames.o, encoder.i)
        wiring.connect(m, encoder.o, transmitter.i)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        m.d.sync += self.busy.eq(~(frames.listening & transmitter.i.ready & peripheral.status.idle))
        return m
