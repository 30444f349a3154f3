"""Rows of readings as the words of a chip, and its results as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.quantiser.spec import QuantiserSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.formats.columns import csv_cell
from neurochip.formats.readings import read_readings
from neurochip.formats.samples import first_words, sliced
from neurochip.kinds.encoder.quantiser.chip import samples_of
from neurochip.sim.stimulus import Script

CSV_HEADER = "row,time,value,score,alarm\n"
_LONGEST_FILLED_GAP = 2
_COSIM_BATCH = 8192


@dataclass(frozen=True)
class Rows:
    """An entry for each row of a stream. A missing reading is NaN, scores 0 and has no alarm."""

    value: NDArray[np.float64]
    score: NDArray[np.float64]
    alarm: NDArray[np.bool_]
    time: Sequence[str] = ()
    """The file's first column, unless that holds the readings."""

    def csv(self, first: int) -> str:
        """Lines under `CSV_HEADER`, numbered from `first`."""
        times: Any = self.time or repeat("")
        if self.time and _needs_care("\n" + "\n".join(self.time)):
            times = (csv_cell(time.strip()).replace("\n", " ") for time in self.time)
        numbers, values = range(first, first + len(self.value)), self.value.tolist()
        ends = self._spelled("{!r},{:d}\n")
        rows = zip(numbers, times, values, ends, strict=False)
        return "".join([f"{number},{time},{value!r},{end}" for number, time, value, end in rows])

    def json(self) -> str:
        """The objects of a JSON list."""
        text = ", ".join(self._spelled('{{"score": {!r}, "alarm": {!s}}}'))
        return text.replace("False", "false").replace("True", "true")

    def _spelled(self, form: str) -> list[str]:
        """Few scores are distinct, so each is spelled once."""
        scores, places = np.unique(self.score, return_inverse=True)
        texts = [form.format(score, alarm) for score in scores.tolist() for alarm in (False, True)]
        return np.array(texts, object)[2 * places + self.alarm].tolist()


def _needs_care(cells: str) -> bool:
    return any(mark in cells for mark in ('"', ",", ";", "\n=", "\n+", "\n-", "\n@", "\n "))


class Feeder:
    """Makes a word of each row, and remembers a gap from one block to the next.

    The automaton fills a short gap with its own prediction, which keeps its place in a cycle.
    After a longer one it starts a new history, as its guesses would have strayed.
    """

    def __init__(self, quantiser: QuantiserSpec) -> None:
        self._quantiser, self._gap = quantiser, 0

    def words(self, values: NDArray[np.float64], *, learn: bool) -> Words:
        missing = np.isnan(values)
        present, start = np.flatnonzero(~missing), np.zeros(len(values), bool)
        start[present] = np.diff(present, prepend=-1 - self._gap) > _LONGEST_FILLED_GAP + 1
        self._gap = len(values) - 1 - present[-1] if len(present) else self._gap + len(values)
        sample = samples_of(self._quantiser, values)
        return {"sample": sample, "start": start, "replay": missing, "learn": ~missing & learn}


def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
    """Score each row and then learn it, as `watch` does, for at most `ticks` rows."""
    quantiser = spec.table(QuantiserSpec)
    feeder, covered = Feeder(quantiser), {"rows": 0, "alarms": 0}

    def batches() -> Iterator[Words]:
        for values, _ in read_readings(path, quantiser.column):
            yield from sliced(feeder.words(values, learn=True), _COSIM_BATCH)

    for words in first_words(batches(), ticks):
        results = yield words
        covered["rows"] += len(words["learn"])
        covered["alarms"] += int(np.count_nonzero(results["alarm"]))
    return covered
