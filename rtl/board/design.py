"""The whole design of a board, real or virtual, up to its pins."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.board_plan import BoardPlan, Timing
from neurochip.rtl.board import slip, uart
from neurochip.rtl.board.arbiter import Arbiter
from neurochip.rtl.board.commands import Commands
from neurochip.rtl.board.display import Display
from neurochip.rtl.board.feeder import Feeder
from neurochip.rtl.board.frames import Frames
from neurochip.rtl.bus.peripheral import Peripheral
from neurochip.rtl.cores import CoreChain


class BoardDesign(wiring.Component):
    """A core with a state port, behind a UART, and on the pins that its `[board]` table names.

    `inputs` and `outputs` are the plan's `input_pins` and `output_pins`, and are there only if it
    works alone. While `busy` is low, only `rx` and those pins can stir it.
    """

    rx: Signal
    tx: Signal
    busy: Signal
    inputs: Signal
    outputs: Signal

    def __init__(self, core: CoreChain, clocks_per_bit: int, timing: Timing) -> None:
        self._core, self._clocks_per_bit, self._timing = core, clocks_per_bit, timing
        self._plan = plan = BoardPlan(core.plan)
        ports = {"rx": In(1, init=1), "tx": Out(1), "busy": Out(1)}
        if plan.table.works_alone:
            ports["inputs"] = In(max(1, len(plan.input_pins)))
            ports["outputs"] = Out(max(1, len(plan.output_pins)))
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The line and the pins are far slower than the core, so one word at a time keeps up.
        m.submodules.ip = peripheral = Peripheral(self._core, credits=1)
        m.submodules.receiver = receiver = uart.Receiver(self._clocks_per_bit)
        m.submodules.decoder = decoder = slip.Decoder()
        m.submodules.frames = frames = Frames()
        m.submodules.commands = commands = Commands(self._core.plan)
        m.submodules.encoder = encoder = slip.Encoder()
        m.submodules.transmitter = transmitter = uart.Transmitter(self._clocks_per_bit)
        wiring.connect(m, receiver.o, decoder.i)
        wiring.connect(m, decoder.o, frames.i)
        wiring.connect(m, frames.exchange, commands.exchange)
        wiring.connect(m, frames.o, encoder.i)
        wiring.connect(m, encoder.o, transmitter.i)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        m.d.sync += self.busy.eq(~(frames.listening & transmitter.i.ready & peripheral.status.idle))

        port = self._with_pins(m, commands) if self._plan.table.works_alone else commands.core
        for name in "i", "o", "request", "response":
            wiring.connect(m, getattr(port, name), getattr(peripheral, name))
        m.d.comb += port.owing.eq(peripheral.status.owing)
        return m

    def _with_pins(self, m: Module, commands: Commands) -> Any:
        """The port on which the host and the pins take turns."""
        plan, timing = self._plan, self._timing
        m.submodules.feeder = feeder = Feeder(plan, timing)
        m.submodules.arbiter = arbiter = Arbiter(plan)
        m.submodules.display = display = Display(plan, timing)
        wiring.connect(m, commands.core, arbiter.host)
        wiring.connect(m, feeder.o, arbiter.words)
        wiring.connect(m, arbiter.results, display.i)
        shown = display.pins[: len(plan.outputs)]
        m.d.comb += [
            arbiter.wants.eq(commands.wants),
            commands.granted.eq(arbiter.granted),
            feeder.hold.eq(arbiter.hold),
            feeder.pins.eq(self.inputs),
            display.status.busy.eq(self.busy),
            display.status.listening.eq(feeder.listening & ~arbiter.hold),
            display.status.ready.eq(~feeder.o.valid & ~arbiter.hold),
            self.outputs.eq(Cat(shown, feeder.clock, feeder.select)),
        ]
        return arbiter.core
