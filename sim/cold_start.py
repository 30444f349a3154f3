"""The bench for a core that starts from random flip-flops and RAM."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from neurochip.chip_spec import registers
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import ToolError
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.waking import COLD_RESET_CYCLES
from neurochip.chip_spec.words import from_integers, levels
from neurochip.sim.bench import Bench, BenchRun
from neurochip.sim.device import Dut
from neurochip.sim.report import CosimReport
from neurochip.toolchain.export import Verilog

_MOST_STARTS, _FEWEST_STARTS = 8, 2
_ROWS_IN_ALL = 20_000  # Past this many, over all starts, there are fewer starts.
_CHECKING_WORDS = 16


def with_every_row(verilog: Verilog) -> Verilog:
    """Each RAM with a row for every address. Past its end a chip reads anything, but not an X."""

    def widened(found: re.Match[str]) -> str:
        return f"{found[1]}[0:{(1 << levels(int(found[2]) + 1)) - 1}];"

    return Verilog(verilog.name, re.sub(r"(\breg .*)\[0:(\d+)\];", widened, verilog.text))


def bench_of(job: BenchRun, device: Dut) -> Bench:
    return ColdBench(job, device) if job.scrambled else Bench(job, device)


class ColdBench(Bench):
    """Starts the core as the manual says, plays the stimulus, and then starts it a few more times.

    Each start is from new random contents, and is followed by a comparison of the whole state.
    """

    def __init__(self, job: BenchRun, device: Dut) -> None:
        super().__init__(job, device)
        self._noise, self._first_words = random.Random(job.seed), dict[str, object]()
        self._constants = [
            (region.stage, region.store)
            for region in self.plan.state_map.regions
            if isinstance(region.store, RamStore) and region.store.rom
        ]

    def run(self, progress: Callable[[int], object]) -> CosimReport:
        self._start()
        report = super().run(progress)
        played, rows = report.ticks, sum(cell.rows or 1 for cell in self.job.scrambled)
        for _ in range(min(max(_ROWS_IN_ALL // rows, _FEWEST_STARTS), _MOST_STARTS) - 1):
            if not report.mismatches:
                self._start()
            if not report.mismatches and self._first_words:
                self._batch(self._first_words)
                self._check_state()
        report.ticks = played
        report.coverage["cold starts"] = self._covered["cold starts"]
        if not self.job.spec.bus and not report.mismatches:
            report.not_verified += [
                f"a cold start of {stage}.{store.name}, which only a [bus] can load"
                for stage, store in self._constants
            ]
        return report

    def _batch(self, words: Words) -> Words:
        if not self._first_words and not self._rewired and len(words["learn"]):
            self._first_words = {name: np.asarray(words[name])[:_CHECKING_WORDS] for name in words}
        return super()._batch(words)

    def _start(self) -> None:
        self._power_up_model()
        self._scramble()
        for port, clocks in ("rst", COLD_RESET_CYCLES), ("forget", 1):
            self._hold(port, clocks)
        if self.job.spec.bus:
            if self.job.state is not None or self.plan.config or self._constants:
                self._load_image()
        elif self.plan.config:
            self.device.configure(from_integers(self.plan.configuration(), self.plan.config.size))
        self._hold("rst", 1)
        self._check_state()
        self._covered["cold starts"] += 1
        if mismatch := self.report.first_mismatch:
            signal = f"after a cold start, {mismatch.signal}"
            self.report.first_mismatch = replace(mismatch, signal=signal)

    def _scramble(self) -> None:
        names = self.job.state_names or {}
        spared = {
            names.get((stage, copy))
            for stage, store in ([] if self.job.spec.bus else self._constants)
            for name in store.slices
            for copy in store.copies(name)
        }
        for cell in self.job.scrambled:
            if (name := " ".join((*cell.path, cell.name))) not in spared:
                for row in range(cell.rows) if cell.rows else [None]:
                    if not self.device.poke(name, row, self._noise.getrandbits(cell.width)):
                        raise ToolError(f"{self.job.simulator} cannot overwrite {name}")

    def _hold(self, port: str, clocks: int) -> None:
        if not self.report.mismatches:
            for _ in range(clocks):
                self.device.pulse(port, self._nothing)
            self._rest()

    def _load_image(self) -> None:
        state_map, index = self.plan.state_map, None
        values = state_map.to_lanes(self.plan.pack(self.model.state()))
        for address, value in zip(state_map.addresses().tolist(), values.tolist(), strict=True):
            if address != index:
                self._write_register(registers.STATE_INDEX, address)
            self._write_register(registers.STATE_DATA, value)
            index = address + 1
        self._covered["words loaded through the bus"] += len(values)

    def _write_register(self, register: registers.Register, value: int) -> None:
        """The adapter writes over the bus what it finds in these registers of its own."""
        if not self.report.mismatches:
            for name, given in ("offset", register.offset), ("word", value), ("writing", 1):
                self.device.poke(name, None, given)
            self._rest()
