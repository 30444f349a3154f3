"""`design monitor` and `watch` on the Numenta Anomaly Benchmark, in the folder `nab`.

A spec is designed from a file's opening rows, which NAB does not score, with or without the
file's range. A blank chip then watches the whole file, and its own `alarm` is scored.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import neurochip
from benchmarks.harness import Figure, data_set, main
from neurochip.chip_spec.alarm.spec import AlarmSpec
from neurochip.chip_spec.encoder.quantiser.spec import QuantiserSpec
from neurochip.chip_spec.stage import Stage
from neurochip.formats.readings import read_readings
from neurochip.golden_model.alarm.fast import AlarmModel
from neurochip.golden_model.chain import model_of
from neurochip.kinds.alarm.design.draft import Draft
from neurochip.kinds.alarm.design.monitor import design_monitor
from neurochip.kinds.alarm.stream import Feeder

DEVICE = "ice40-up5k"
FALSE_ALARM_COST = 0.11
SPLITS = 200
BINS = 10, 12, 13, 14, 16, 20
GRID = {
    "window": (8, 32),
    "memory": (512, 2048),
    "threshold": (1.25, 2.5, 5.0),
    "jolt": (15, 18),
}


@dataclass(frozen=True)
class Stream:
    path: Path
    values: NDArray[np.float64]
    windows: list[tuple[int, int]]
    """The first and last row of each anomaly."""

    @property
    def opening(self) -> int:
        return min(int(0.15 * len(self.values)), 750)

    def design(self, ranged: bool) -> Draft:
        limits = (self.values.min(), self.values.max()) if ranged else None
        opening = self.values[: self.opening]
        return design_monitor(opening, column="value", limits=limits, device=DEVICE)

    def earned(self, alarms: NDArray[np.bool_]) -> float:
        """By NAB's standard profile, counted from what no alarm at all earns."""
        total, found = 0.0, set()
        for row in self.opening + np.flatnonzero(alarms[self.opening :]):
            first, last = max((w for w in self.windows if w[0] <= row), default=(0, -1))
            if last < 0:
                total -= FALSE_ALARM_COST
            elif row > last:
                total += FALSE_ALARM_COST * _sigmoid((row - last) / (last - first))
            elif first not in found:
                found.add(first)
                total += 1 + _sigmoid(-(last - row + 1) / (last - first + 1)) / _sigmoid(-1)
        return total


def _sigmoid(place: float) -> float:
    return -1 if place > 3 else 2 / (1 + np.exp(5 * place)) - 1


def read_streams(folder: Path) -> list[Stream]:
    streams = []
    for name, windows in json.loads((folder / "combined_windows.json").read_bytes()).items():
        blocks = list(read_readings(folder / name, "value"))
        times = [time for block in blocks for time in block.times]
        rows = [(times.index(first[:19]), times.index(last[:19])) for first, last in windows]
        streams.append(Stream(folder / name, np.concatenate([b.values for b in blocks]), rows))
    return streams


def _first_visits(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    bins = np.minimum((values - values.min()) / (np.ptp(values) or 1) * 32, 31).astype(int)
    return np.isin(np.arange(len(values)), np.unique(bins, return_index=True)[1])


def _earned(stream: Stream, draft: Draft) -> float:
    return stream.earned(neurochip.open(draft.spec).watch(stream.values).alarm)


def _over_the_grid(stream: Stream, draft: Draft) -> Iterator[float]:
    """The surprises depend on the bins alone, so the automaton runs once for each."""
    for bins in BINS:
        spec = draft.with_keys("encoder", bins=bins).spec
        words = Feeder(spec.table(QuantiserSpec)).words(stream.values, learn=True)
        surprises = model_of(spec).process(words)["surprise"]
        for setting in product(*GRID.values()):
            alarm = spec.table(AlarmSpec).replace(**dict(zip(GRID, setting, strict=True)))
            _, alarms = AlarmModel(Stage(alarm)).score(surprises, words["start"], words["learn"])
            yield stream.earned(alarms)


def _half_and_half(streams: list[Stream], drafts: list[Draft]) -> NDArray[np.float64]:
    """For random halves of the files: each is scored by the setting that is best on the other."""
    earned = np.array([list(each) for each in map(_over_the_grid, streams, drafts)]).T
    rng, totals = np.random.default_rng(0), []
    for _ in range(SPLITS):
        half = rng.permutation(len(streams)) % 2 == 0
        totals.append(sum(earned[earned[:, h].sum(1).argmax(), ~h].sum() for h in (half, ~half)))
    return np.array(totals)


def figures(data: Path | None) -> Iterator[Figure]:
    if not (folder := data_set(data, "nab")):
        return
    streams = read_streams(folder)
    points = 100 / (2 * sum(len(stream.windows) for stream in streams))
    check = points * sum(stream.earned(_first_visits(stream.values)) for stream in streams)
    yield Figure("NAB, first visit to one of 32 bins", check, at_least=63.75, at_most=63.85)
    settings = {"given the range": (True, 71), "from the opening rows": (False, 66)}
    drafts = {name: [s.design(ranged) for s in streams] for name, (ranged, _) in settings.items()}
    for name, (_, target) in settings.items():
        score = points * sum(map(_earned, streams, drafts[name]))
        yield Figure(f"NAB, {name}", score, at_least=target)
    for name in settings:
        low, median, high = np.percentile(
            points * _half_and_half(streams, drafts[name]), [5, 50, 95]
        )
        for label, score in ("median", median), ("5th percentile", low), ("95th", high):
            yield Figure(f"NAB, {name}, set on the other half: {label}", score)


if __name__ == "__main__":
    main(figures)
