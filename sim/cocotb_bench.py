"""The cocotb test. It runs in the simulator's process, on the job that `cocotb_runner` left."""

import os
import pickle
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import RisingEdge, Timer
from numpy.typing import NDArray

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError, NeurochipError
from neurochip.chip_spec.waking import WAKE_CYCLES
from neurochip.chip_spec.words import Payloads, from_integers, to_integers
from neurochip.rtl.ports import ports_of
from neurochip.sim.bus_adapter import plan_as_seen
from neurochip.sim.cocotb_runner import JOB, OUTCOME, PROGRESS, WORK_VARIABLE
from neurochip.sim.cold_start import bench_of
from neurochip.sim.device import Traffic, hung


class CocotbDevice:
    """A `Dut`. The bench is plain code in a thread, and `resume` crosses back to cocotb."""

    def __init__(self, dut: Any, plan: ChipPlan) -> None:
        self.dut, self.plan, self.clock = dut, plan, 0
        self._edge = RisingEdge(dut.clk)
        self._outputs = {p.name: dut[p.name] for p in ports_of(plan) if not p.is_input}

    def stream(self, payloads: Payloads, gaps: NDArray[np.int32]) -> Traffic:
        return resume(self._stream)(to_integers(payloads), gaps.tolist())

    def pulse(self, port: str, doomed: Payloads) -> None:
        resume(self._pulse)(port, to_integers(doomed))

    def configure(self, words: Payloads) -> None:
        resume(self._configure)(to_integers(words))

    def peek(self, name: str, rows: int | None) -> list[int]:
        return resume(self._peek)(name, rows)

    def poke(self, name: str, row: int | None, value: int) -> bool:
        resume(self._poke)(name, row, value)
        return True

    async def _tick(self) -> dict[str, str]:
        """Wait for a clock edge, and return the outputs as they stood before it."""
        await self._edge
        self.clock += 1
        return {name: str(handle.value) for name, handle in self._outputs.items()}

    async def _stream(self, words: list[int], gaps: list[int]) -> Traffic:
        dut, ones = self.dut, (1 << self.plan.word.size) - 1
        taken_at: list[int] = []
        given_at, given, waited, fault = [], [], 0, None
        while fault is None:
            index = len(taken_at)
            left = index < len(words)
            offered = left and waited >= gaps[index]
            dut.i_valid.value = int(offered)
            if left:
                dut.i_payload.value = words[index] if offered else words[index] ^ ones
            now, seen = self.clock, await self._tick()
            undefined = [name for name, bits in seen.items() if bits.strip("01")]
            if undefined:
                fault = undefined[0], seen[undefined[0]], "defined"
                break
            if seen["o_valid"] == "1":
                given_at.append(now)
                given.append(int(seen["o_payload"], 2))
            waited += 1
            if offered and seen["i_ready"] == "1":
                taken_at.append(now)
                waited = 0
            elif not left and seen["idle"] == "1":
                break
            elif waited > self.plan.patience_cycles + WAKE_CYCLES + (gaps[index] if left else 0):
                fault = hung(left)
        payloads = from_integers(given, self.plan.result.size)
        times = np.array(taken_at, np.int64), np.array(given_at, np.int64)
        return Traffic(times[0], payloads, times[1], self.clock, fault)

    async def _pulse(self, port: str, doomed: list[int]) -> None:
        for word in doomed:
            self.dut.i_valid.value, self.dut.i_payload.value = 1, word
            await self._tick()
        self.dut.i_valid.value, self.dut[port].value = 0, 1
        await self._tick()
        self.dut[port].value = 0

    async def _configure(self, words: list[int]) -> None:
        port = self.dut.config_word
        for word in words:
            for value, write in (word, 1), (word ^ 1, 0):
                port.value, self.dut.config_write.value = value, write
                await self._tick()

    async def _peek(self, name: str, rows: int | None) -> list[int]:
        handle = reduce(getitem, name.split(), self.dut)
        cells = [handle] if rows is None else [handle[row] for row in range(rows)]
        texts = [str(cell.value) for cell in cells]
        if any(text.strip("01") for text in texts):
            raise InputError(f"{name} is undefined in the simulated Verilog")
        return [int(text, 2) for text in texts]

    async def _poke(self, name: str, row: int | None, value: int) -> None:
        handle = reduce(getitem, name.split(), self.dut)
        (handle if row is None else handle[row]).value = value


def _leave(outcome: object, work: Path) -> None:
    """By a rename, so that a simulator that is killed now leaves no half of it."""
    (work / "draft").write_bytes(pickle.dumps(outcome))
    (work / "draft").rename(work / OUTCOME)


def _check_ports(dut: Any, plan: ChipPlan) -> None:
    for port in ports_of(plan):
        handle = dut._get(port.name)
        if handle is None or len(handle) != port.width:
            raise InputError(f"the Verilog has no {port.width}-bit port {port.name}")


@cocotb.test()
async def hardware_matches_model(dut: Any) -> None:
    work = Path(os.environ[WORK_VARIABLE])
    job = pickle.loads((work / JOB).read_bytes())
    plan = plan_as_seen(job.spec)
    try:
        _check_ports(dut, plan)
        for port in ports_of(plan):
            if port.is_input:
                dut[port.name].value = 0
        await Timer(1, "ns")
        Clock(dut.clk, 10, "ns", impl="gpi").start(start_high=False)
        with (work / PROGRESS).open("wb", buffering=0) as progress:
            bench = bench_of(job, CocotbDevice(dut, plan))
            report = await bridge(bench.run)(lambda ticks: progress.truncate(bench.report.ticks))
    except NeurochipError as error:
        _leave(error, work)
        raise
    _leave(report, work)
    assert not report.mismatches, report.first_mismatch
