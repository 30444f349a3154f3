"""Co-simulation: the exported Verilog against the golden model, in any simulator."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from neurochip.chip_spec import outputs
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import CheckFailed, InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.state_file import state_of
from neurochip.sim import bus_adapter
from neurochip.sim.bench import BenchRun
from neurochip.sim.cold_start import bench_of, with_every_row
from neurochip.sim.device import state_names
from neurochip.sim.report import CosimReport
from neurochip.sim.simulators import default_simulator, simulator_version
from neurochip.sim.stimulus import Stimulus, default_stimulus
from neurochip.toolchain.export import Verilog, export_top
from neurochip.toolchain.hierarchy import declarations

log = logging.getLogger(__name__)


def cosimulate(
    spec: Spec,
    *,
    simulator: str | None = None,
    ticks: int | None = None,
    stimulus: Stimulus = default_stimulus,
    seed: int | None = None,
    state: State | PathLike | None = None,
    verilog: Verilog | None = None,
    compare_state: bool = True,
    cold_start: bool = False,
    waveform: PathLike | None = None,
    force: bool = False,
) -> CosimReport:
    """Compare every output on every clock, the latency and the state.

    `verilog` stands in for a fresh export; it must have `state` built in. A netlist has lost
    the names of its state, and needs `compare_state=False`. A mismatch writes `waveform`.
    `state` may be a state file. A stimulus with no word in it raises `CheckFailed`.

    With `cold_start` every flip-flop and RAM starts random, and `state` is loaded over the bus.
    """
    state = state_of(state, spec)
    simulator = simulator or default_simulator()
    simulator_version(simulator)
    job, verilog = prepare(
        spec,
        simulator,
        ticks=ticks,
        stimulus=stimulus,
        seed=seed,
        state=state,
        verilog=verilog,
        compare_state=compare_state,
        cold_start=cold_start,
    )
    # The bench may run in the simulator's process, so the user's file is written from here.
    with tempfile.TemporaryDirectory(prefix="neurochip-") as folder:
        draft = Path(folder) / "mismatch.vcd"
        report = _run(replace(job, waveform=draft if waveform else None), verilog)
        if waveform and report.waveform:
            try:
                written = outputs.write(waveform, draft.read_bytes(), spec.name, force=force)
                report.waveform = str(written.resolve())
            except InputError as error:  # The verdict is worth more than its picture.
                log.warning("No waveform: %s", error)
                report.waveform = None
    if not report.ticks and not report.mismatches:
        raise CheckFailed("the co-simulation compared no tick, as its input has none")
    return report


def prepare(
    spec: Spec,
    simulator: str,
    *,
    ticks: int | None = None,
    stimulus: Stimulus = default_stimulus,
    seed: int | None = None,
    state: State | None = None,
    verilog: Verilog | None = None,
    compare_state: bool = True,
    cold_start: bool = False,
) -> tuple[BenchRun, Verilog]:
    """What `cosimulate` gives the bench, and the design to simulate, with a bare core's ports."""
    if cold_start and not compare_state:
        raise InputError("a cold start needs the registers' names, which a netlist has lost")
    if cold_start and state is not None and not spec.bus:
        raise InputError("a cold start loses the state, and only a [bus] can load it; add one")
    verilog = verilog or export_top(spec, state=None if cold_start else state)
    scrambled = []
    if cold_start:
        verilog = with_every_row(verilog)
        inside = (bus_adapter.INSTANCE,) if spec.bus else ()
        found = (each for each in declarations(verilog.text, verilog.name) if each.is_register)
        scrambled = [replace(each, path=inside + each.path) for each in found]
    stages = [stage.name for stage in spec.stages]
    if spec.bus:
        verilog = bus_adapter.adapted(spec, verilog)
    names = state_names(verilog, stages)
    writable = frozenset(state_names(verilog, stages, writable=True))
    job = BenchRun(
        spec=spec,
        state=state,
        stimulus=stimulus,
        ticks=ticks,
        seed=spec.seed if seed is None else seed,
        simulator=simulator,
        waveform=None,
        state_names=names if compare_state else None,
        writable=writable,
        scrambled=scrambled,
    )
    return job, verilog


def _run(job: BenchRun, verilog: Verilog) -> CosimReport:
    spec, simulator = job.spec, job.simulator
    log.info("Co-simulating %s in %s", spec.name, simulator)
    hidden = None if log.isEnabledFor(logging.INFO) else True  # None: only on a terminal.
    with tqdm(total=job.ticks, unit=" ticks", leave=False, delay=1, disable=hidden) as bar:
        if simulator == "cxxrtl":
            from neurochip.sim.cxxrtl import CxxrtlDevice

            device = CxxrtlDevice(bus_adapter.plan_as_seen(spec), verilog, cold=bool(job.scrambled))
            return bench_of(job, device).run(bar.update)
        from neurochip.sim.cocotb_runner import run_cocotb

        return run_cocotb(job, verilog, bar.update)
