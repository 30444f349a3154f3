"""The engine "cxxrtl" of `neurochip.open`: the core's Verilog, compiled to native code.

Verilator compiles the engine "cxxrtl" if release 5.006 or later is on the path, and otherwise
CXXRTL, which needs only a C++ compiler. The results are the same. `chip.engine.simulator` says
which it was, and `NEUROCHIP_SIMULATOR`, set to `verilator` or `cxxrtl`, forces the choice.
"""

import logging
import os

import numpy as np

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.errors import InputError, ToolError
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import Payloads
from neurochip.rtl.ports import ports_of
from neurochip.rtl.settable import SettableCore
from neurochip.sim.backdoor import cells_of, peek_rows
from neurochip.sim.compiled_device import DRIVER, CompiledDevice
from neurochip.sim.device import state_names
from neurochip.toolchain import cxxrtl, verilator
from neurochip.toolchain.compiler import compiler_version
from neurochip.toolchain.export import Verilog, export
from neurochip.toolchain.tools import ToolKilled

CHOICE = "NEUROCHIP_SIMULATOR"
_CLOCKS_PER_CALL = 1 << 20  # Python sees Ctrl-C only between calls.
_SETTLING_CLOCKS = 8  # For the registers that follow a store.
_NOTHING = np.zeros((0, 1), np.uint32)

log = logging.getLogger(__name__)


class CompiledEngine:
    """An `Engine` that saves and restores the stores by their names, and so needs no state port."""

    def __init__(self, spec: Spec) -> None:
        self.plan = plan = ChipPlan(spec)
        forced = os.environ.get(CHOICE, "")
        if forced not in ("", "cxxrtl", "verilator"):
            raise InputError(f"{CHOICE} is {forced!r}; choose from cxxrtl, verilator, or unset it")
        compiler_version()
        verilog = export(spec, None, "settable", lambda: (SettableCore(plan), []))
        self._names = state_names(verilog, list(plan.stages))
        self.simulator = forced or ("verilator" if verilator.is_usable() else "cxxrtl")
        try:
            self._device = self._compiled(verilog)
        except ToolError as error:
            if forced or self.simulator == "cxxrtl" or isinstance(error, ToolKilled):
                raise
            log.warning("Using CXXRTL, as %s\nSet %s=cxxrtl to skip Verilator.", error, CHOICE)
            self.simulator = "cxxrtl"
            self._device = self._compiled(verilog)
        self._stream(_NOTHING)

    def _compiled(self, verilog: Verilog) -> CompiledDevice:
        if self.simulator == "cxxrtl":
            return CompiledDevice(self.plan, cxxrtl.compile_library(verilog, DRIVER))
        library = verilator.compile_library(verilog, ports_of(self.plan), DRIVER)
        return CompiledDevice(self.plan, library)

    def process(self, words: Words) -> Words:
        payloads = self.plan.encode(words)
        size = max(1, _CLOCKS_PER_CALL // self.plan.clocks_per_tick)
        batches = np.split(payloads, range(size, len(payloads), size))
        return self.plan.decode(np.concatenate([self._stream(batch) for batch in batches]))

    def reset(self) -> None:
        self._pulse("rst")

    def forget(self) -> None:
        self._pulse("forget")

    def state(self) -> State:
        return self.plan.unpack(peek_rows(self.plan, self._device, self._names))

    def restore(self, state: State) -> None:
        for cell, _, values in cells_of(self.plan, self.plan.pack(state)):
            if not self._device.fill(self._names[cell], values):
                raise ToolError(f"{self.simulator} cannot overwrite {self._names[cell]}")
        for _ in range(_SETTLING_CLOCKS):
            self._stream(_NOTHING)

    def _pulse(self, port: str) -> None:
        self._device.pulse(port, _NOTHING)
        self._stream(_NOTHING)

    def _stream(self, payloads: Payloads) -> Payloads:
        trace = self._device.stream(payloads, np.zeros(len(payloads), np.int32))
        if trace.fault:
            raise ToolError(f"the simulated core hung: {trace.fault[0]} stayed low")
        return trace.payloads
