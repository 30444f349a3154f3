"""A four-pin frame in which a design with any number of ports can be routed."""

from typing import Any

from amaranth import Cat, ClockSignal, Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

_GROUP = 3


class Harness(wiring.Component):
    """Every input of the design has a flip-flop of a shift register to itself, and every output
    is folded into a chain of XORs, so no port is constant or unused. The design stays a module of
    its own through synthesis, and only that module is counted.
    """

    serial_in: Signal
    serial_out: Signal

    def __init__(self, name: str, ports: dict[str, Any]) -> None:
        """`ports` is as in Yosys's JSON. Inputs whose names end in "clk" get the clock."""
        super().__init__({"serial_in": In(1), "serial_out": Out(1)})
        self._name, self._ports = name, ports

    def elaborate(self, platform: object) -> Module:
        m = Module()
        connections, inputs, outputs = [], [], []
        for name, port in self._ports.items():
            signal = Signal(len(port["bits"]), name=f"design_{name}", reset_less=True)
            if port["direction"] == "output":
                outputs.append(signal)
                connections.append(("o", name, signal))
            elif name.endswith("clk"):
                connections.append(("i", name, ClockSignal()))  # type: ignore[arg-type]
            else:
                inputs.append(signal)
                connections.append(("i", name, signal))
        m.submodules.design = Instance(self._name, *connections)
        m.d.sync += Cat(inputs).eq(Cat(self.serial_in, *inputs))

        # Outputs are registered first, as the logic around a real core would do.
        seen = Signal(len(Cat(outputs)), reset_less=True)
        groups = [seen[start : start + _GROUP].xor() for start in range(0, len(seen), _GROUP)]
        chain = Signal(len(groups), reset_less=True)
        m.d.sync += [seen.eq(Cat(outputs)), chain.eq(Cat(groups) ^ chain.shift_left(1))]
        m.d.comb += self.serial_out.eq(chain[-1])
        return m
