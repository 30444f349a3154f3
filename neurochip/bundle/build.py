"""`build`: runs the steps, and keeps their products so that an unchanged rebuild only copies."""

import hashlib
import logging
import shutil
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import metadata
from pathlib import Path

from pydantic import TypeAdapter

from neurochip import golden_model, sim
from neurochip.bundle.datasheet import write_datasheet
from neurochip.bundle.result import Build
from neurochip.bundle.sources import FILES, Constraint, files_of, run_bench, write_sources
from neurochip.bundle.vectors import golden_vectors
from neurochip.chip_spec import outputs
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.chip_spec.spec import Spec
from neurochip.flow.estimate import estimate
from neurochip.flow.verification import file_stimulus
from neurochip.flow.verilog import write_verilog
from neurochip.formats.folders import data_digest
from neurochip.golden_model.state_file import state_of
from neurochip.rtl.top import Top
from neurochip.sim.cosim import cosimulate
from neurochip.sim.report import CosimReport
from neurochip.sim.simulators import default_simulator, simulator_version
from neurochip.sim.stimulus import default_stimulus
from neurochip.toolchain.cache import cached, source_digest, state_digest
from neurochip.toolchain.devices import DEFAULT_DEVICE, device_named
from neurochip.toolchain.export import export_top
from neurochip.toolchain.synthesis import ROUTE_LOG, SYNTHESIS_LOG, logs_of

_WAVEFORM = ".mismatch.vcd"
_AFTER_A_FAILURE = {
    "waveform": _WAVEFORM,
    "yosys_log": f".{SYNTHESIS_LOG}",
    "nextpnr_log": f".{ROUTE_LOG}",
}
_FOUND = "found.json"
_SIMULATION = [Path(package.__path__[0]) for package in (golden_model, sim)]
_SOURCES = [Path(__file__).parent.with_name(folder) for folder in ("bundle", "flow", "html")]
_READERS = [Path(__file__).parent.with_name(folder) for folder in ("formats", "kinds")]

log = logging.getLogger(__name__)


def build(
    spec: Spec,
    folder: PathLike,
    *,
    data: PathLike | None = None,
    state: State | PathLike | None = None,
    device: str = DEFAULT_DEVICE,
    method: str = "synth",
    simulator: str | None = None,
    ticks: int | None = None,
    clock_mhz: float | None = None,
    force: bool = False,
) -> Build:
    """Write the bundle into `folder`, even if a check fails. `state` is built in.

    The co-simulation plays `data`, a file or a folder of examples, if there is one.
    """
    if clock_mhz is not None and not 0.001 <= clock_mhz <= 10_000:
        raise InputError(f"the clock must be from 0.001 to 10,000 MHz, not {clock_mhz:g}")
    simulator, device = simulator or default_simulator(), device_named(device).name
    order = _Order(
        spec, Path(data) if data else None, state, device, method, simulator, ticks, clock_mhz
    )
    files = {role: Path(folder) / name for role, name in files_of(spec).items()}
    outputs.check(files.values(), spec.name, force=force)
    bundle = cached("bundle", order.key(), order.fill)
    found = TypeAdapter(Build).validate_json((bundle / _FOUND).read_bytes())

    endings = {role: file.ending for role, file in FILES.items()} | _AFTER_A_FAILURE
    possible = {role: Path(folder) / (spec.name + ending) for role, ending in endings.items()}
    files = {role: path for role, path in possible.items() if (bundle / path.name).exists()}
    if found.cosim.waveform:
        found.cosim.waveform = str(files["waveform"])
    contents = {path: (bundle / path.name).read_bytes() for path in files.values()}
    outputs.write_all(contents, spec.name, force=force)
    for role in possible.keys() - files.keys():
        outputs.remove(possible[role], spec.name)  # One from an earlier build would now mislead.
    return replace(found, files=files)


@dataclass(frozen=True)
class _Order:
    """What was asked for. Keys use the state file's bytes, since loading it loads the model."""

    spec: Spec
    data: Path | None
    given_state: State | PathLike | None
    device: str
    method: str
    simulator: str
    ticks: int | None
    clock_mhz: float | None

    def key(self) -> object:
        router = f"yowasp-nextpnr-{device_named(self.device).family}"
        versions = [package.version for package in metadata.distributions(name=router)]
        choices = self.device, self.method, self.clock_mhz, metadata.version("neurochip")
        return self._cosim_key, choices, versions, source_digest(*_SOURCES)

    def fill(self, work: Path) -> None:
        spec, state = self.spec, self._state
        write_verilog(spec, work, state=state)
        cost = estimate(spec, self.device, self.method, state=state)
        report = self._cosimulate(work)

        log.info("Writing the bundle")
        top, clock = Top(ChipPlan(spec)), Constraint.chosen(self.clock_mhz, cost.fmax_mhz)
        golden = golden_vectors(top.plan, state)
        device = device_named(self.device)
        write_sources(top, golden, clock, device, work)
        bench_passed = run_bench(spec.name, work) if self.simulator == "icarus" else None
        found = Build(report, cost, clock, golden.ticks, bench_passed, golden.not_verified)
        if found.misses_clock:
            for kept in logs_of(export_top(spec, state=state), device):
                shutil.copy(kept, work / f"{spec.name}.{kept.name}")
        write_datasheet(top, found, work, preloaded=state is not None)
        (work / _FOUND).write_bytes(TypeAdapter(Build).dump_json(found))

    def _cosimulate(self, work: Path) -> CosimReport:
        """Cached by itself, so that another device or clock does not repeat it."""
        waveform = self.spec.name + _WAVEFORM

        def run(folder: Path) -> None:
            report = cosimulate(
                self.spec,
                simulator=self.simulator,
                ticks=self.ticks,
                stimulus=partial(file_stimulus, self.data.resolve())
                if self.data
                else default_stimulus,
                state=self._state,
                waveform=folder / waveform,
            )
            report.waveform = report.waveform and waveform
            (folder / _FOUND).write_bytes(TypeAdapter(CosimReport).dump_json(report))

        shutil.copytree(cached("cosim", self._cosim_key, run), work, dirs_exist_ok=True)
        return TypeAdapter(CosimReport).validate_json((work / _FOUND).read_bytes())

    @cached_property
    def _cosim_key(self) -> object:
        if self.given_state is None or isinstance(self.given_state, dict):
            state = state_digest(self.given_state)
        else:
            with reading(self.given_state), Path(self.given_state).open("rb") as file:
                state = hashlib.file_digest(file, "sha256").hexdigest()
        tools = simulator_version(self.simulator), metadata.version("cocotb")
        return (
            source_digest(*_SIMULATION),
            self.spec.digest,
            self.data and (data_digest(self.data), source_digest(*_READERS)),
            state,
            self.simulator,
            self.ticks,
            tools,
        )

    @cached_property
    def _state(self) -> State | None:
        return state_of(self.given_state, self.spec)
