"""The one bench: plays a stimulus on a simulated core and on its model, and compares them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.stores import RamStore, Rows, Store
from neurochip.chip_spec.words import Payloads, from_integers
from neurochip.golden_model.chain import model_of
from neurochip.sim.bus_adapter import plan_as_seen
from neurochip.sim.compare import compare_state, compare_trace, latencies
from neurochip.sim.device import Cell, Dut
from neurochip.sim.report import CosimReport, Mismatch
from neurochip.sim.stimulus import Control, Preset, Stimulus, overlaid, watch_of
from neurochip.sim.waveform import write_waveform
from neurochip.toolchain.hierarchy import Declared

_LONGEST_GAP = 48
_SETTLING_CLOCKS = 2  # For a poked value to land, and for registers that follow it.


@dataclass(frozen=True)
class BenchRun:
    """One co-simulation. `state` is what the Verilog has built in."""

    spec: Spec
    state: State | None
    stimulus: Stimulus
    ticks: int | None
    seed: int
    simulator: str
    waveform: Path | None
    state_names: dict[Cell, str] | None
    """Where the state is in the Verilog; None for a netlist, whose ports alone are compared."""
    writable: frozenset[Cell] = frozenset()
    """Those of `state_names` that a `Preset` may overwrite."""
    scrambled: Sequence[Declared] = ()
    """For a cold start: every register and RAM of the design."""


class Bench:
    """Adds idle gaps to the stimulus, and checks every clock's outputs and the final state."""

    def __init__(self, job: BenchRun, device: Dut) -> None:
        self.job, self.device = job, device
        self._power_up_model()
        self.report = CosimReport(job.simulator, job.seed)
        self._watch = watch_of(job.spec, self.plan.columns)
        self._covered: Counter[str] = Counter()
        self._gap_rng = np.random.default_rng([job.seed, 1])
        self._nothing = np.zeros((0, 1), np.uint32)

    def _power_up_model(self) -> None:
        self.plan, self.model = plan_as_seen(self.job.spec), model_of(self.job.spec)
        if self.job.state is not None:
            self.model.restore(self.job.state)
            self.model.reset()
        self._rewired = False
        self._latest: tuple[Any, ...] = ()
        self._repeat: Control | None = None

    def run(self, progress: Callable[[int], object]) -> CosimReport:
        """Play the whole stimulus, telling `progress` of the ticks as they are done."""
        job, report = self.job, self.report
        script = job.stimulus(job.spec, job.ticks, np.random.default_rng(job.seed))
        reply: object = None
        while not report.mismatches:
            try:
                step = script.send(reply)
            except StopIteration as end:
                self._check_state()
                report.coverage = end.value or {}
                break
            before = report.ticks
            if not report.clocks and isinstance(step, Spec | Preset | Control):
                self._rest()  # Only a word may be offered to a core that is still waking.
            if isinstance(step, Spec):
                reply = None
                self._rewire(step)
            elif isinstance(step, Preset):
                reply = self._preset(step.state)
            elif step is Control.PROGRESS:
                reply = self._watch, self._model_state()
            else:
                reply = self._control(step) if isinstance(step, Control) else self._batch(step)
            progress(report.ticks - before)
        report.coverage = report.coverage | self._covered
        report.outputs_changed = self._watch.outputs_changed
        report.not_verified = [] if report.mismatches else self._watch.not_verified()
        return report

    def _batch(self, words: Words) -> Words:
        payloads = self.plan.encode(words)
        gaps = self._gaps(len(payloads))
        expected = self.model.process(words)
        if not self._rewired:
            self._watch.see_results(expected)
        if self._repeat:  # This time words follow at once, and must wait for `i_ready`.
            self.device.pulse(self._repeat.value, self._nothing)
            self._repeat = None
        trace = self.device.stream(payloads, gaps)
        start, report = self.report.ticks, self.report
        self._latest = words, expected, trace, start
        self._fail(compare_trace(self.plan, trace, expected, len(payloads)), start)
        report.ticks, report.clocks = start + len(payloads), trace.end_clock
        longest = int(latencies(self.plan, trace).max(initial=0))
        report.latency_cycles = max(report.latency_cycles, longest)
        self._covered["idle gaps"] += int(np.count_nonzero(gaps))
        return {} if report.mismatches else self.plan.decode(trace.payloads)

    def _gaps(self, count: int) -> NDArray[np.int32]:
        """Stretches at the full rate between stretches with gaps, a few as long as the pipeline."""
        rng = self._gap_rng
        ragged = np.repeat(rng.random(count // 32 + 1) < 0.4, 32)[:count]
        long = rng.integers(1, min(self.plan.latency_cycles, _LONGEST_GAP) + 3, count)
        gaps = np.where(rng.random(count) < 0.1, long, rng.integers(0, 3, count))
        return (gaps * ragged).astype(np.int32)

    def _control(self, control: Control) -> State:
        state = self._check_state()
        if control is Control.RESET:
            self.model.reset()
            for doomed in self._doomed_runs():
                self._pulse(control, doomed)
        elif control is Control.FORGET:
            self.model.forget()
            self._pulse(control, self._nothing)
        else:
            return state
        self._repeat = None if self.job.spec.bus else control
        return self._check_state()

    def _doomed_runs(self) -> list[Payloads]:
        """Words for a reset to catch in flight, at several depths of the pipeline.

        They must vanish. They do not learn, so nothing is left in doubt.
        """
        if not self._latest or not len(self._latest[0]["learn"]):
            return [self._nothing]
        recent = {
            name: np.asarray(field)[-_LONGEST_GAP:] for name, field in self._latest[0].items()
        }
        words = self.plan.encode(recent | {"learn": np.zeros_like(recent["learn"])})
        longest = min(self.plan.latency_cycles, _LONGEST_GAP) + 2
        lengths = 1, longest, *self._gap_rng.integers(1, longest, 2)
        return [np.resize(words, (length, words.shape[1])) for length in lengths]

    def _pulse(self, control: Control, doomed: Payloads) -> None:
        if not self.report.mismatches:
            self.device.pulse(control.value, doomed)
            self._rest()
            self._covered["resets" if control is Control.RESET else "forgets"] += 1

    def _rewire(self, spec: Spec) -> None:
        """Load another network through the core's `config_word`. It must be blank and reset."""
        self.plan, self.model, self._latest = plan_as_seen(spec), model_of(spec), ()
        width = self.plan.config.size if self.plan.config else 0
        self.device.configure(from_integers(self.plan.configuration(), width))
        self._covered["rewirings"] += 1
        self._rewired = True

    def _preset(self, arrays: State) -> bool:
        """Start both sides from another state, if the Verilog lets its stores be overwritten."""
        before, names = self._check_state(), self.job.state_names
        if names is None or self.report.mismatches:
            return False
        after = overlaid(before, arrays)
        old = self._cells(self._peek_rows(names))
        was, new = (self._cells(self.plan.pack(state)) for state in (before, after))
        # Only the rows that change: others may hold bits that the model knows nothing of.
        changed = {place: value for place, value in new.items() if value != was[place]}
        if not self.job.writable.issuperset(cell for cell, _ in changed):
            return False
        self._poke([(names[cell], row, value) for (cell, row), value in changed.items()])
        if (
            self._cells(self._peek_rows(names)) != old | changed
        ):  # The simulator has optimised a register away.
            self._poke([(names[cell], row, old[cell, row]) for cell, row in changed])
            return False
        self.model.restore(after)
        self._repeat = None  # A second `forget` would undo it.
        self._covered["starts from a preset state"] += 1
        return True

    def _cells(self, rows: dict[str, Rows]) -> dict[tuple[Cell, int | None], int]:
        """The value of each register, and of each row of each memory, of the Verilog."""
        cells: dict[tuple[Cell, int | None], int] = {}
        for region in self.plan.state_map.regions:
            stage, store = region.stage, region.store
            for row, value in enumerate(rows[stage][store.name]):
                if isinstance(store, RamStore):
                    for name, bits in store.slices.items():
                        cells[(stage, name), row] = value % (1 << bits.stop) >> bits.start
                else:
                    cells[(stage, store.row_names[row]), None] = value
        return cells

    def _poke(self, cells: list[tuple[str, int | None, int]]) -> None:
        for cell in cells:
            self.device.poke(*cell)
        for _ in range(_SETTLING_CLOCKS):
            self._rest()

    def _rest(self) -> None:
        """Run for a clock, or until the core is idle. It must give no result."""
        trace = self.device.stream(self._nothing, np.zeros(0, np.int32))
        self._fail(compare_trace(self.plan, trace, {}, 0), self.report.ticks)

    def _model_state(self) -> State:
        state = self.model.state()
        if not self._rewired:
            self._watch.see_state(state)
        return state

    def _check_state(self) -> State:
        state = self._model_state()
        if self.job.state_names is not None and not self.report.mismatches:
            hardware = self.plan.unpack(self._peek_rows(self.job.state_names))
            self._fail(compare_state(hardware, state, max(self.report.ticks - 1, 0)), 0)
            self._covered["state comparisons"] += 1
        return state

    def _peek_rows(self, names: dict[Cell, str]) -> dict[str, Rows]:
        def peek(stage: str, name: str, rows: int | None) -> list[int]:
            if (stage, name) not in names:
                raise InputError(f"the Verilog has no {name}, so it was not made from this spec")
            return self.device.peek(names[stage, name], rows)

        def contents(stage: str, store: Store) -> list[int]:
            if not isinstance(store, RamStore):
                rows = zip(store.row_names, store.widths, strict=True)
                return [peek(stage, name, None)[0] if width else 0 for name, width in rows]
            parts = [
                [value << bits.start for value in peek(stage, name, store.depth)]
                for name, bits in store.slices.items()
            ]
            return [sum(row) for row in zip([0] * store.depth, *parts, strict=True)]

        return {
            stage: {name: contents(stage, store) for name, store in plan.stores.items()}
            for stage, plan in self.plan.stages.items()
        }

    def _fail(self, mismatches: list[Mismatch], first_tick: int) -> None:
        if not mismatches:
            return
        first = replace(mismatches[0], tick=first_tick + mismatches[0].tick)
        self.report.mismatches, self.report.first_mismatch = len(mismatches), first
        if self.job.waveform and self._latest:
            words, expected, trace, start = self._latest
            tick = first.tick - start
            write_waveform(self.job.waveform, self.plan, words, expected, trace, tick, start)
            self.report.waveform = str(self.job.waveform)
