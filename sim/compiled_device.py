"""A core that CXXRTL or Verilator has compiled, driven a whole batch at a time."""

import ctypes
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.waking import WAKE_CYCLES
from neurochip.chip_spec.words import Payloads, lanes
from neurochip.rtl.ports import ports_of
from neurochip.sim.device import Traffic, hung

DRIVER = Path(__file__).with_name("compiled_driver.cc")


class _Variable(ctypes.Structure):
    """As in `toolchain/prelude.cc`."""

    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("now", "next")),
        *((name, ctypes.c_int64) for name in ("width", "depth", "stride")),
    ]


class CompiledDevice:
    """A `Dut`, in a `library` that was built with `DRIVER`."""

    def __init__(self, plan: ChipPlan, library: ctypes.CDLL) -> None:
        self.plan, self._library = plan, library
        library.create.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(library.create())
        weakref.finalize(self, library.destroy, self._handle)
        self._variables: dict[str, _Variable] = {}
        self._overwritten = False
        for port in ports_of(plan):
            if self._find(port.name).width != port.width:
                raise InputError(f"the Verilog has no {port.width}-bit port {port.name}")

    def stream(self, payloads: Payloads, gaps: NDArray[np.int32]) -> Traffic:
        count = len(payloads)
        taken_at, outcome = np.empty(count, np.int64), np.empty(4, np.int64)
        patience = self.plan.patience_cycles + WAKE_CYCLES
        self._run(
            "stream", np.ascontiguousarray(payloads), gaps, count, patience, taken_at, outcome
        )
        taken, results, clock, stuck = outcome.tolist()
        given = np.empty((results, lanes(self.plan.result.size)), np.uint32)
        given_at = np.empty(results, np.int64)
        self._run("collect", given, given_at)
        fault = hung(taken < count) if stuck else None
        return Traffic(taken_at[:taken], given, given_at, clock, fault)

    def pulse(self, port: str, doomed: Payloads) -> None:
        self._run("pulse", port, np.ascontiguousarray(doomed), len(doomed))

    def configure(self, words: Payloads) -> None:
        self._run("configure", words, len(words))

    def peek(self, name: str, rows: int | None) -> list[int]:
        found = self._find(name)
        if found.depth < (rows or 1):
            raise InputError(f"the Verilog's {name} is smaller than the spec's")
        octets, step = ctypes.string_at(found.now, (rows or 1) * found.stride), found.stride
        return [
            int.from_bytes(octets[at : at + step], "little") for at in range(0, len(octets), step)
        ]

    def poke(self, name: str, row: int | None, value: int) -> bool:
        return self.fill(name, [value], row or 0)

    def fill(self, name: str, values: Sequence[int], first: int = 0) -> bool:
        """Overwrite a register, or rows of a RAM from `first` on. False if there is no such."""
        found = self._find(name)
        if not found.next or first + len(values) > found.depth:
            return False
        mask = (1 << found.width) - 1
        octets = b"".join((value & mask).to_bytes(found.stride, "little") for value in values)
        for start in found.now, found.next:
            ctypes.memmove(start + first * found.stride, octets, len(octets))
        self._overwritten = True
        return True

    def set_input(self, name: str, value: int) -> None:
        """Hold an input that the bench does not drive."""
        port = self._find(name)
        ctypes.memmove(port.now, value.to_bytes(port.stride, "little"), port.stride)

    def _find(self, name: str) -> _Variable:
        if name not in self._variables:
            found = self._variables[name] = _Variable()
            self._library.find(self._handle, name.encode(), ctypes.byref(found))
        return self._variables[name]

    def _run(self, function: str, *arguments: NDArray[Any] | str | int) -> None:
        if self._overwritten:
            self._library.settle(self._handle)
            self._overwritten = False
        getattr(self._library, function)(self._handle, *map(_in_c, arguments))


def _in_c(argument: NDArray[Any] | str | int) -> object:
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    return argument.encode() if isinstance(argument, str) else ctypes.c_int64(argument)
