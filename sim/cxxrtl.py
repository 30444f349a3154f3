"""A core compiled with CXXRTL: a device for the bench, and an engine for `neurochip.open`."""

import ctypes
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.errors import InputError, ToolError
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.waking import WAKE_CYCLES
from neurochip.chip_spec.words import Payloads, from_integers, lanes, to_integers
from neurochip.rtl.ports import ports_of
from neurochip.sim.device import Traffic, hung
from neurochip.toolchain.cxxrtl import compile_library
from neurochip.toolchain.export import Verilog, export_core

_DRIVER = Path(__file__).with_name("cxxrtl_driver.cc")
_CLOCKS_PER_CALL = 1 << 20  # Python sees Ctrl-C only between calls.


class CxxrtlDevice:
    """A `Dut` that runs whole batches in compiled code."""

    def __init__(
        self, plan: ChipPlan, verilog: Verilog, *, access: bool = False, cold: bool = False
    ) -> None:
        self.plan = plan
        defines = ["STATE_PORT"] if access else ["CONFIG_PORT"] * bool(plan.config)
        self._library = compile_library(verilog, _DRIVER, defines, every_register=cold)
        self._library.create.restype = ctypes.c_void_p
        self._library.find.restype = ctypes.POINTER(ctypes.c_uint32)
        self._handle = ctypes.c_void_p(self._library.create())
        weakref.finalize(self, self._library.destroy, self._handle)
        for port in [] if access else ports_of(plan):
            if self._find(port.name)[1] != port.width:
                raise InputError(f"the Verilog has no {port.width}-bit port {port.name}")

    def stream(self, payloads: Payloads, gaps: NDArray[np.int32]) -> Traffic:
        count, out_lanes = len(payloads), lanes(self.plan.result.size)
        taken_at, outcome = np.empty(count, np.int64), np.empty(4, np.int64)
        patience = self.plan.patience_cycles + WAKE_CYCLES
        words = np.ascontiguousarray(payloads)
        self._call("stream", words, gaps, count, out_lanes, patience, taken_at, outcome)
        taken, results, clock, stuck = outcome.tolist()
        given, given_at = np.empty((results, out_lanes), np.uint32), np.empty(results, np.int64)
        self._call("collect", given, given_at)
        fault = hung(taken < count) if stuck else None
        return Traffic(taken_at[:taken], given, given_at, clock, fault)

    def pulse(self, port: str, doomed: Payloads) -> None:
        self._call("pulse", port == "rst", np.ascontiguousarray(doomed), len(doomed))

    def configure(self, words: Payloads) -> None:
        self._call("configure", words, len(words))

    def peek(self, name: str, rows: int | None) -> list[int]:
        start, width, depth = self._find(name)
        if depth < (rows or 1):
            raise InputError(f"the Verilog's {name} is smaller than the spec's")
        return to_integers(np.ctypeslib.as_array(start, (rows or 1, lanes(width))))

    def poke(self, name: str, row: int | None, value: int) -> bool:
        words = from_integers([value], max(self._find(name)[1], value.bit_length(), 1))
        return bool(self._call("poke", _c_string(name), row or 0, words))

    def set_input(self, name: str, value: int) -> None:
        """Hold an input that the bench does not drive, of up to 32 bits."""
        self._find(name)[0][0] = value

    def access_state(self, values: NDArray[np.uint32] | None) -> NDArray[np.uint32]:
        """Through the state port, write `values` to every address, or read them if None."""
        addresses = self.plan.state_map.addresses()
        buffer = np.zeros_like(addresses) if values is None else values.copy()
        self._call("access_state", values is not None, addresses, buffer, len(addresses))
        return buffer

    def _find(self, name: str) -> tuple[Any, int, int]:
        shape = np.zeros(2, np.int64)
        start = self._call("find", _c_string(name), shape)
        return start, int(shape[0]), int(shape[1])

    def _call(self, function: str, *arguments: NDArray[Any] | int) -> Any:
        converted = [
            ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else ctypes.c_int64(a)
            for a in arguments
        ]
        return getattr(self._library, function)(self._handle, *converted)


def _c_string(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode() + b"\0", np.uint8)


class CxxrtlEngine:
    """An `Engine` on the exported Verilog, with a state port added to save and restore it."""

    def __init__(self, spec: Spec) -> None:
        self.plan = ChipPlan(spec)
        self.device = CxxrtlDevice(self.plan, export_core(spec, access=True), access=True)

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
        return self.plan.unpack(self.plan.state_map.from_lanes(self.device.access_state(None)))

    def restore(self, state: State) -> None:
        self.device.access_state(self.plan.state_map.to_lanes(self.plan.pack(state)))

    def _pulse(self, port: str) -> None:
        nothing = np.zeros((0, 1), np.uint32)
        self.device.pulse(port, nothing)
        self._stream(nothing)

    def _stream(self, payloads: Payloads) -> Payloads:
        trace = self.device.stream(payloads, np.zeros(len(payloads), np.int32))
        if trace.fault:
            raise ToolError(f"the simulated core hung: {trace.fault[0]} stayed low")
        return trace.payloads
