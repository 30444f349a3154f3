"""The bench's device for the simulator "cxxrtl". No other simulator ever stands in for it."""

from neurochip.chip_spec.chain import ChipPlan
from neurochip.sim.compiled_device import DRIVER, CompiledDevice
from neurochip.toolchain.cxxrtl import compile_library
from neurochip.toolchain.export import Verilog


class CxxrtlDevice(CompiledDevice):
    """If it is to start `cold`, every register can be overwritten, and not only the stores."""

    def __init__(self, plan: ChipPlan, verilog: Verilog, *, cold: bool = False) -> None:
        super().__init__(plan, compile_library(verilog, DRIVER, every_register=cold))
