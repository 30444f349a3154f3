"""`neurochip.explore`: from a spec and the keys to vary, to the Pareto front."""

import logging
import math
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.loading import parse, read_table
from neurochip.chip_spec.spec import Spec
from neurochip.exploration.cluster import cluster_runner
from neurochip.exploration.front import Point, best_of, pareto_front
from neurochip.exploration.grid import Settings, changed, grid
from neurochip.exploration.jobs import Job, Outcome, Runner
from neurochip.exploration.journal import Journal
from neurochip.exploration.local import local_runner, usable_cores
from neurochip.exploration.results import FILES, Exploration, write_results
from neurochip.flow.estimate import available_on, tools_for
from neurochip.flow.trial import Measure, Trial
from neurochip.toolchain.devices import DEFAULT_DEVICE, device_named

log = logging.getLogger(__name__)


def explore(
    spec: Spec | PathLike,
    vary: Mapping[str, Iterable[Any]],
    data: PathLike | None = None,
    *,
    test: PathLike | None = None,
    anomalous: PathLike | None = None,
    expected: PathLike | None = None,
    labels: str | None = None,
    tolerance: int | None = None,
    steps: int | None = None,
    seeds: int | None = None,
    environment: str | None = None,
    passes: int | None = None,
    device: str = DEFAULT_DEVICE,
    method: str | None = None,
    min_quality: float | None = None,
    output: PathLike = "explore",
    jobs: int | None = None,
    cluster: str | None = None,
    force: bool = False,
) -> Exploration:
    """Score and cost every combination of the values in `vary`, and write what was found.

    The arguments are the options of the command. To vary a template's parameters or `defaults`,
    give the spec as a file: a loaded `Spec` has only plain neurons left.
    """
    base = _Base(spec)
    given = {"data": data, "test": test, "anomalous": anomalous, "expected": expected}
    trial = Trial(
        labels=labels,
        tolerance=tolerance,
        steps=steps,
        seeds=seeds,
        environment=environment,
        passes=passes,
    )
    trial = trial.moved({name: Path(path) for name, path in given.items() if path is not None})
    measure: Measure = base.spec.kind.load("chip").measure
    trial.check(base.spec.kind.name, measure.options, folders=measure.reads_folders)
    quality = measure.name(trial)
    part, folder = device_named(device), Path(output)
    method = method or ("route" if part.nextpnr else "synth")
    if min_quality is not None and not math.isfinite(min_quality):
        raise InputError(f"--min-quality is {min_quality}; it must be a finite number")
    journal = Journal(folder / "done", trial, tools_for(part, method))
    paths, inputs = [folder / name for name in FILES.values()], [*base.files, *trial.files.values()]
    outputs.check(paths, base.spec.name, force=force, inputs=inputs)

    settings = grid(vary)
    specs = [base.variant(values) for values in settings]
    _warn_of_idle_keys(settings, specs)
    with _runner(trial, jobs, cluster, len(specs)) as runner:
        points, resumed = _measure(settings, specs, part.name, method, journal, runner)
    if all(point.error for point in points):
        raise InputError(f"no point is valid; the first says: {points[0].error}")

    front = pareto_front(points)
    best = best_of(front, min_quality, available_on(part))
    table = base.standalone(best.settings) if best else None
    files = {kind: folder / name for kind, name in FILES.items() if best or kind != "spec"}
    about = quality, part.name, method
    found = Exploration(
        *about, points, front, best, parse(table) if table else None, resumed, files, base.spec.name
    )
    write_results(found, folder, table, force=force)
    return found


class _Base:
    """The spec that is varied, as its tables were written."""

    def __init__(self, source: Spec | PathLike) -> None:
        if isinstance(source, Spec):
            self._table = source.model_dump(mode="json", exclude_defaults=True)
            self._folder, self.files, self.spec = Path(), [], source
        else:
            self._table, self._folder = read_table(source), Path(source).parent
            self.files = [Path(source)]
            self.spec = parse(self._table, source=str(source), folder=self._folder)

    def variant(self, settings: Settings) -> Spec | str:
        """The spec with these values, or what is wrong with it."""
        try:
            return parse(changed(self._table, settings), folder=self._folder)
        except InputError as error:
            return "; ".join(line.removeprefix("spec: ") for line in str(error).splitlines())

    def standalone(self, settings: Settings) -> dict[str, Any]:
        """The tables of a valid variant, with what came from other files written out."""
        table = changed(self._table, settings)
        tables = {stage.name: stage.table for stage in parse(table, folder=self._folder).stages}
        read = {f"{n}.{key}": getattr(t, key) for n, t in tables.items() for key in t.from_files}
        return changed(table, read)


def _warn_of_idle_keys(settings: list[Settings], specs: list[Spec | str]) -> None:
    valid = [(v, s.digest) for v, s in zip(settings, specs, strict=True) if isinstance(s, Spec)]
    for key in settings[0]:
        rest = [(repr(values | {key: None}), digest) for values, digest in valid]
        if len(valid) > len(set(rest)) == len(dict(rest)):
            log.warning("%s changes nothing: each of its values gives the same chip", key)


def _runner(
    trial: Trial, jobs: int | None, cluster: str | None, points: int
) -> AbstractContextManager[Runner]:
    if cluster is not None:
        if jobs is not None:
            raise InputError("--jobs counts local workers; leave it out with --cluster")
        if not cluster.strip():
            raise InputError("--cluster is empty; give the scheduler's address")
        return cluster_runner(trial, cluster)
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}; it must be at least 1")
    return local_runner(trial, min(jobs or usable_cores(), points))


def _measure(
    settings: list[Settings],
    specs: list[Spec | str],
    device: str,
    method: str,
    journal: Journal,
    runner: Runner,
) -> tuple[list[Point], int]:
    """Every point, and how many needed no work. Scores come first: they are quick, and a fault
    in the data shows before anything is synthesised."""
    distinct = {spec.digest: spec for spec in specs if isinstance(spec, Spec)}
    fresh: set[str] = set()

    def finish(jobs: list[Job], doing: str) -> dict[str, Outcome]:
        outcomes = {job.spec.digest: known for job in jobs if (known := journal.recall(job))}
        due = [job for job in jobs if job.spec.digest not in outcomes]
        fresh.update(job.spec.digest for job in due)
        if due:
            log.info("%s %d of %d designs", doing, len(due), len(jobs))
        bar = tqdm(runner(due), total=len(due), unit=" designs", disable=None, leave=False, delay=1)
        for index, outcome in bar:
            journal.keep(due[index], outcome)
            outcomes[due[index].spec.digest] = outcome
        return outcomes

    scores = finish([Job(spec) for spec in distinct.values()], "Scoring")
    scored = [spec for digest, spec in distinct.items() if not scores[digest].error]
    costs = finish([Job(spec, device, method) for spec in scored], "Costing")

    def point(values: Settings, spec: Spec | str) -> Point:
        if isinstance(spec, str):
            return Point(values, spec)
        score, cost = scores[spec.digest], costs.get(spec.digest, Outcome())
        details = dict(score.figures)
        quality = details.pop("quality", None)
        return Point(values, score.error or cost.error, quality, details, **cost.figures)

    resumed = sum(isinstance(spec, Spec) and spec.digest not in fresh for spec in specs)
    return list(map(point, settings, specs)), resumed
