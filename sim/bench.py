"""The one bench: plays a stimulus on a simulated core and on its model, and compares them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import Payloads, from_integers
from neurochip.golden_model.chain import model_of
from neurochip.sim.backdoor import cells_of, peek_rows
from neurochip.sim.bus_adapter import plan_as_seen
from neurochip.sim.compare import compare_state, compare_trace, latencies
from neurochip.sim.device import Cell, Dut
from neurochip.sim.report import CosimReport, Mismatch
from neurochip.sim.stimulus import Control, Preset, Stimulus, overlaid, watch_of
from neurochip.sim.waveform import write_waveform
from neurochip.toolchain.hierarchy import Declared

_LONGEST_GAP = 48
_MOST_UPSETS, _WORDS_A_RESET, _WORDS_A_SPOILING = 64, 3, 12
_UPSET_SHARE = 12  # Each of the two sorts makes a run longer by one part in so many, at most.
_SETTLING_CLOCKS = 2  # For a poked value to land, and for registers that follow it.
_Place = tuple[str, int | None]
"""A register of the Verilog, or a memory and a row of it."""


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
        self._compared_at = 0
        stores = (region.store for region in self.plan.state_map.regions)
        self._rows = sum(store.depth for store in stores)

    def _power_up_model(self) -> None:
        self.plan, self.model = plan_as_seen(self.job.spec), model_of(self.job.spec)
        if self.job.state is not None:
            self.model.restore(self.job.state)
            self.model.reset()
        self._rewired = False
        self._latest: tuple[Any, ...] = ()
        self._recent: Words = {}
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
            elif step is Control.UPSET:
                reply = None
                self._upset()
            else:
                reply = self._control(step) if isinstance(step, Control) else self._batch(step)
            progress(report.ticks - before)
        report.coverage = report.coverage | self._covered
        report.outputs_changed = self._watch.outputs_changed
        report.not_verified = [] if report.mismatches else self._watch.not_verified()
        return report

    def _batch(self, words: Words) -> Words:
        """In pieces that grow with the run, each until the core is idle.

        So a broken core fails early, `idle` is tried on lone words, and a wrong state that would
        soon be overwritten is seen, as often as that costs little beside the clocks.
        """
        rng, report, count = self._gap_rng, self.report, len(words["learn"])
        first, results = 0, list[Payloads]()
        while not report.mismatches and (first < count or not results):
            size = 1 if rng.random() < 0.2 else int(rng.integers(2, 16 + report.ticks // 8))
            results.append(self._piece(_part(words, first, first + size)))
            first += size
            if first < count and report.clocks > self._compared_at + 2 * self._rows:
                self._check_state()
        if count:
            self._recent = _part(words, -_LONGEST_GAP, count)
        return {} if report.mismatches else self.plan.decode(np.concatenate(results))

    def _piece(self, words: Words) -> Payloads:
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
        return trace.payloads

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
            longest = min(self.plan.latency_cycles, _LONGEST_GAP) + 2
            for clocks in 1, longest, self._any(longest), self._any(self.plan.latency_cycles):
                self._pulse(control, self._doomed(clocks, learn=False))
        elif control is Control.FORGET:
            self.model.forget()
            self._pulse(control, self._nothing)
        else:
            return state
        self._repeat = None if self.job.spec.bus else control
        return self._check_state()

    def _any(self, most: int) -> int:
        return int(self._gap_rng.integers(most + 1))

    def _doomed(self, clocks: int, *, learn: bool) -> Payloads:
        """Words for a reset to catch in flight. Unless they `learn`, they must leave no trace."""
        if not self._recent:
            return self._nothing
        count = len(self._recent["learn"])
        words = self.plan.encode(self._recent | {"learn": np.full(count, learn)})
        return np.resize(np.roll(words, self._any(count), axis=0), (clocks, words.shape[1]))

    def _upset(self) -> None:
        """Resets at the worst moments. The words between them count for nothing in the report."""
        if self.job.spec.bus or not self._recent:  # Over a bus, no moment can be chosen.
            return
        plan, report = self.plan, self.report
        ticks, watch, spare = report.ticks, self._watch.copy(), report.clocks // _UPSET_SHARE
        busy = 2 * plan.clocks_per_tick + plan.latency_cycles
        for interrupt, longest in (self._reset_at, plan.latency_cycles), (self._spoil_at, busy):
            end = report.clocks + spare - longest - plan.sweep_cycles
            moments = np.resize(self._gap_rng.permutation(longest + 1) + 1, _MOST_UPSETS)
            for clocks in moments.tolist():
                if report.mismatches or report.clocks > end:
                    break
                interrupt(clocks)
        if not report.mismatches:
            report.ticks, self._watch = ticks, watch

    def _reset_at(self, clocks: int) -> None:
        """Each register of the pipeline has its own reset, which only a word in it puts to use."""
        self._pulse(Control.RESET, self._doomed(clocks, learn=False))
        self._resume(_WORDS_A_RESET)

    def _spoil_at(self, clocks: int) -> None:
        """A reset in mid-learning leaves the memory in doubt, until `forget`, which none stops."""
        self._check_state()
        self._pulse(Control.RESET, self._doomed(clocks, learn=True))
        self.device.pulse("forget", self._nothing)
        self._pulse(Control.RESET, self._doomed(self._any(self.plan.sweep_cycles), learn=False))
        self.model.forget()
        self._covered["resets during learning and forgetting"] += 1
        self._resume(_WORDS_A_SPOILING)

    def _resume(self, words: int) -> None:
        self.model.reset()
        self._repeat = None
        if self.report.clocks > self._compared_at + self._rows:
            self._check_state()
        if not self.report.mismatches:
            first = self._any(len(self._recent["learn"]) - 1)
            self._piece(_part(self._recent, first, first + words))

    def _pulse(self, control: Control, doomed: Payloads) -> None:
        if not self.report.mismatches:
            self.device.pulse(control.value, doomed)
            self._rest()
            self._covered["resets" if control is Control.RESET else "forgets"] += 1

    def _rewire(self, spec: Spec) -> None:
        """Load another network through the core's `config_word`. It must be blank and reset."""
        self.plan, self.model = plan_as_seen(spec), model_of(spec)
        self._latest, self._recent = (), {}
        width = self.plan.config.size if self.plan.config else 0
        self.device.configure(from_integers(self.plan.configuration(), width))
        self._covered["rewirings"] += 1
        self._rewired = True

    def _preset(self, arrays: State) -> bool:
        """Start both sides from another state, if the Verilog lets its stores be overwritten."""
        before, names = self._check_state(arrays), self.job.state_names
        if names is None or self.report.mismatches:
            return False
        after = overlaid(before, arrays)
        was, new = (self._cells(state, arrays) for state in (before, after))
        # Only the rows that change: others may hold bits that the model knows nothing of.
        changed = {place: value for place, value in new.items() if value != was[place]}
        if not self.job.writable.issuperset(cell for cell, _ in changed):
            return False
        wanted = {(names[cell], row): value for (cell, row), value in changed.items()}
        old = self._peek(wanted)
        self._poke(wanted)
        if self._peek(wanted) != wanted:  # The simulator has optimised a register away.
            self._poke(old)
            return False
        self.model.restore(after)
        self._repeat = None  # A second `forget` would undo it.
        self._covered["starts from a preset state"] += 1
        return True

    def _cells(self, state: State, stages: Iterable[str]) -> dict[tuple[Cell, int | None], int]:
        """The value of each register, and of each row of each memory, of those stages."""
        rows = {stage: self.plan.stages[stage].pack(state[stage]) for stage in stages}
        return {
            (cell, row if is_memory else None): value
            for cell, is_memory, values in cells_of(self.plan, rows)
            for row, value in enumerate(values)
        }

    def _peek(self, places: Collection[_Place]) -> dict[_Place, int]:
        depths = {name: row if row is None else row + 1 for name, row in sorted(places)}
        found = {name: self.device.peek(name, depth) for name, depth in depths.items()}
        return {(name, row): found[name][row or 0] for name, row in places}

    def _poke(self, values: dict[_Place, int]) -> None:
        for (name, row), value in values.items():
            self.device.poke(name, row, value)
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

    def _check_state(self, stages: Collection[str] = ()) -> State:
        """Compare the state of those stages, or of all, and give the whole."""
        state = self._model_state()
        if self.job.state_names is not None and not self.report.mismatches:
            rows = peek_rows(self.plan, self.device, self.job.state_names, stages)
            hardware = {name: self.plan.stages[name].unpack(rows[name]) for name in rows}
            expected = {name: state[name] for name in rows}
            self._fail(compare_state(hardware, expected, max(self.report.ticks - 1, 0)), 0)
            if not stages:
                self._covered["state comparisons"] += 1
                self._compared_at = self.report.clocks
        return state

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


def _part(words: Words, first: int, end: int) -> Words:
    return {name: np.asarray(field)[first:end] for name, field in words.items()}
