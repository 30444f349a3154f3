"""The page that `watch --report` writes, gathered in bounded memory."""

from typing import Any

import numpy as np

from neurochip.html.figures import BLUE, MUTED, ORANGE, Figure, styled
from neurochip.html.page import Page, render
from neurochip.kinds.alarm.stream import Rows

_MOST_SPANS = 2048
_MOST_LISTED = 500
_LOW, _HIGH, _SCORE, _ALARM = range(4)


class Outline:
    """A stream's extremes over equal spans of rows. When the spans run out, they join in pairs."""

    def __init__(self) -> None:
        self.rows = self.missing = self.alarms = 0
        self.listed: list[list[Any]] = []
        self._span = 1
        # The lows are kept negated, so that every column joins by its maximum.
        self._spans = np.full((_MOST_SPANS, 4), np.nan)

    def add(self, rows: Rows) -> None:
        count, raised = len(rows.value), np.flatnonzero(rows.alarm)
        while self.rows + count > self._span * _MOST_SPANS:
            joined = np.fmax(self._spans[::2], self._spans[1::2])
            self._spans, self._span = np.vstack([joined, joined * np.nan]), 2 * self._span
        shown = np.where(np.abs(rows.value) < 1e300, rows.value, np.nan)
        places = (self.rows + np.arange(count)) // self._span
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        found = np.fmax.reduceat(np.column_stack([-shown, shown, rows.score, rows.alarm]), firsts)
        self._spans[places[firsts]] = np.fmax(self._spans[places[firsts]], found)
        for at in raised[: _MOST_LISTED - len(self.listed)].tolist():
            time = rows.time[at] if rows.time else ""
            self.listed.append([self.rows + at + 1, time, f"{rows.value[at]:.8g}", rows.score[at]])
        self.rows, self.alarms = self.rows + count, self.alarms + len(raised)
        self.missing += int(np.count_nonzero(np.isnan(rows.value)))

    @styled()
    def figure(self, column: str, threshold: float) -> Figure:
        spans = self._spans[: -(-self.rows // self._span)]
        rows = 1 + self._span * np.arange(len(spans))
        figure = Figure(4.6)
        readings, scores = figure.subplots(2, sharex=True, height_ratios=[2, 1])
        both = np.column_stack([-spans[:, _LOW], spans[:, _HIGH]]).ravel()
        readings.plot(np.repeat(rows, 2), both, color=BLUE, linewidth=0.7)
        raised = rows[spans[:, _ALARM] > 0]
        where = readings.get_xaxis_transform()
        readings.vlines(raised, 0, 1, ORANGE, transform=where, label="alarm", lw=1, zorder=1)
        readings.set_ylabel(column)
        scores.plot(rows, spans[:, _SCORE], color=BLUE, linewidth=0.7)
        scores.axhline(threshold, color=MUTED, linestyle="--", linewidth=0.8, label="threshold")
        scores.set(xlabel="row", ylabel="score")
        figure.legend(loc="outside upper right", ncols=2)
        return figure

    def page(self, name: str, source: str, column: str, threshold: float) -> Page:
        plot = self.figure(column, threshold) if self.rows else None
        context = {"name": name, "source": source, "threshold": threshold, "plot": plot}
        return render("kinds/alarm/report.html", name, outline=self, **context)
