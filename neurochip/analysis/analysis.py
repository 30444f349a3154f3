"""The analysers: what a film does to a network, as data, as figures and as one report."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from neurochip.analysis.false_images import HORIZON_TICKS, FalseImages, false_images
from neurochip.analysis.images import describe
from neurochip.analysis.recording import NEVER, Probe, reach
from neurochip.chip_spec.base import suggest
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.reading import FilmLike, read_film
from neurochip.golden_model.state_file import state_of
from neurochip.html import Page, render
from neurochip.kinds.network.playback import running_time

if TYPE_CHECKING:
    from neurochip.html.figures import Figure

MAX_DIAGRAM_TICKS = 20_000
_TABLE_ROWS = 1000
_PRINTED_ROWS = 40

Chosen = Sequence[str] | None


def analyse(
    spec: Spec,
    film: FilmLike | None = None,
    *,
    state: State | PathLike | None = None,
    ticks: int | None = None,
    learn: bool = True,
    noise: ArrayLike | None = None,
) -> "Analysis":
    """Play `film` on the model, blank or from a `state` file, and watch every neuron.

    With `noise`, the chance of a pulse per input and tick, also predict false images.
    """
    return Analysis(spec, film, state, ticks, learn, noise)


class Analysis:
    """A notebook shows it as its report. Figures take neurons by name, or choose for themselves."""

    def __init__(
        self,
        spec: Spec,
        film: FilmLike | None,
        state: State | PathLike | None,
        ticks: int | None,
        learn: bool,
        noise: ArrayLike | None,
    ) -> None:
        self.spec, self.network, self.noise = spec, spec.table(NetworkSpec), noise
        self.false_images: FalseImages | None = None if noise is None else false_images(spec, noise)
        self._film = read_film([], self.network) if film is None else read_film(film, spec)
        whole = self._film.ticks if spec.encoder else running_time(self._film, self.network)
        self.ticks = whole if ticks is None else ticks
        self._probe = Probe(spec, state_of(state, spec), learn)
        self.recording = self._probe.record(self._film, self.ticks)
        self._spikes = self.recording.spikes.sum(axis=0, dtype=np.int64)
        self._trained = self.recording.trained_at != NEVER

    def neurons(self, neurons: Chosen = None) -> list[dict[str, Any]]:
        """A row for each neuron, ready for JSON or a data frame."""
        return self._rows(self._chosen(neurons, len(self._trained)))

    def _rows(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for index in indices:
            neuron, count = self.network.neurons[index], int(self.recording.counts[-1, index])
            when = int(self.recording.trained_at[index])
            rows.append({
                "name": neuron.name,
                "trained_at": None if when == NEVER else when,
                "count": count,
                "spikes": int(self._spikes[index]),
                "pattern": describe(self.network, neuron, count),
            })  # fmt: skip
            if self.false_images:
                rows[-1]["ticks_to_false_image"] = _finite(self.false_images.ticks[index])
        return rows

    def summary(self) -> dict[str, Any]:
        totals: dict[str, Any] = {
            "ticks": self.ticks,
            "trained": int(self._trained.sum()),
            "spikes": int(self._spikes.sum()),
        }
        if self.false_images:
            totals["ticks_to_false_image"] = _finite(self.false_images.first)
        return totals

    def training(self) -> "Figure":
        """How many images had formed by each tick."""
        from neurochip.analysis import plots

        return self._own(plots.training(self.recording))

    def patterns(self, neurons: Chosen = None) -> "Figure":
        """The pulses that each neuron stands for."""
        from neurochip.analysis import plots

        return self._own(plots.patterns(self.network, self._chosen(neurons, 12)))

    def raster(self, neurons: Chosen = None) -> "Figure":
        """Every spike, or their density where there are too many to tell apart."""
        from neurochip.analysis import plots

        return self._own(plots.raster(self.network, self.recording, self._chosen(neurons, 48)))

    def counts(self, neurons: Chosen = None) -> "Figure":
        """Counts over time, with a dot where an image forms."""
        from neurochip.analysis import plots

        shown = self._chosen(neurons, 12)
        counting = [index for index in shown if neurons or self.network.neurons[index].count_max]
        return self._own(plots.count_curves(self.network, self.recording, counting or shown))

    def graph(self, neurons: Chosen = None) -> "Figure":
        """Neurons and what they read."""
        from neurochip.analysis import diagrams

        return self._own(diagrams.graph(self.network, self._chosen(neurons, 40), self._trained))

    def timing(
        self, neuron: str | None = None, start: int | None = None, stop: int | None = None
    ) -> "Figure":
        """One neuron's signals from `start` up to `stop`; by default, around when it trained."""
        from neurochip.analysis import diagrams

        [index] = self._chosen(None if neuron is None else [neuron], 1)
        before = reach(self.network.neurons[index]) + 20
        if start is None:
            start = max(0, self._moment(index) - before)
        if stop is None:
            stop = max(start + 1, min(start + before + max(20, before // 4), self.ticks + 1))
        if not 0 <= start < stop <= start + MAX_DIAGRAM_TICKS:
            raise InputError(f"a timing diagram shows 1 to {MAX_DIAGRAM_TICKS:,} ticks from 0 on")
        trace = self._probe.trace(self._film, index, start, stop)
        return self._own(diagrams.timing(self.network.neurons[index], trace))

    def _own(self, figure: "Figure") -> "Figure":
        figure.chip = self.spec.name  # So that saving it cannot replace another chip's figure.
        return figure

    def figures(self, neurons: Chosen = None) -> dict[str, "Figure"]:
        """Every figure by name. Each of `neurons` gets a timing diagram."""
        figures = {"patterns": self.patterns(neurons), "graph": self.graph(neurons)}
        if self.ticks:
            figures |= {"training": self.training(), "counts": self.counts(neurons)}
            figures["raster"] = self.raster(neurons)
            for place, index in enumerate(self._chosen(neurons, 1), 1):
                figures[f"timing-{place}"] = self.timing(self.network.neurons[index].name)
        return figures

    def report(self, neurons: Chosen = None) -> Page:
        """One HTML page that needs no other file."""
        headings = ["Neuron", "Trained at tick", "Count", "Spikes", "Pattern"]
        indices = self._chosen(None, _TABLE_ROWS)
        rows = [list(row.values())[: len(headings)] for row in self._rows(indices)]
        if self.false_images:
            headings.append("Ticks to a false image")
            for row, index in zip(rows, indices, strict=True):
                innate = self.network.neurons[index].train_at == 0
                row.append("innate" if innate else worded(self.false_images.ticks[index]))
        return render(
            "analysis/report.html",
            self.spec.name,
            analysis=self,
            summary=self.summary(),
            first_false=self.false_images and worded(self.false_images.first),
            figures=self.figures(neurons),
            headings=headings,
            rows=rows,
        )

    def __str__(self) -> str:
        return self.text()

    def text(self, neurons: Chosen = None) -> str:
        trained, total = int(self._trained.sum()), len(self._trained)
        lines = [f"{trained:,} of {total:,} neurons are trained after {self.ticks:,} ticks"]
        rows = self._rows(self._chosen(neurons, _PRINTED_ROWS))
        width = max(len("neuron"), *(len(row["name"]) for row in rows))
        lines.append(f"{'neuron':{width}}  trained at      spikes  pattern")
        for row in rows:
            when = "-" if row["trained_at"] is None else row["trained_at"]
            lines.append(
                f"{row['name']:{width}}  {when:>10}  {row['spikes']:>10}  {row['pattern']}"
            )
        if total > len(rows) and not neurons:
            lines.append(f"and {total - len(rows):,} more")
        if self.false_images:
            lines.append(
                f"Expected ticks until noise trains a neuron: {worded(self.false_images.first)}"
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    @cached_property
    def _by_interest(self) -> list[int]:
        """Those that learned here come first, then the busiest, then the nearest to training."""
        learned = self.recording.trained_at > 0
        keys = self.recording.counts.max(axis=0), self._spikes, self._trained, learned
        order: list[int] = np.lexsort([-key.astype(np.int64) for key in keys]).tolist()
        return order

    def _chosen(self, names: Chosen, most: int) -> list[int]:
        if not names:
            return sorted(self._by_interest[:most])
        inputs, index = len(self.network.inputs), self.network.source_index
        names = [names] if isinstance(names, str) else names
        for name in names:
            if index.get(name, -1) < inputs:
                hint = suggest(name, self.network.sources[inputs:])
                raise InputError(f"{name!r} is no neuron; {hint}")
        return [index[name] - inputs for name in dict.fromkeys(names)]

    def _moment(self, index: int) -> int:
        """When the neuron trained, or else about when it first spiked or counted."""
        recording = self.recording
        if recording.trained_at[index] > 0:
            return int(recording.trained_at[index])
        if recording.events and self._spikes[index]:
            return int(recording.events[0][recording.events[1] == index][0])
        busy = (recording.spikes[:, index] > 0) | (np.diff(recording.counts[:, index]) != 0)
        return int(recording.sample_ticks[busy.argmax() + 1]) if busy.any() else 0


def worded(ticks: float) -> str:
    """An expected time, to the two digits that it is good for."""
    if not math.isfinite(ticks):
        return "not estimated" if math.isnan(ticks) else f"over {HORIZON_TICKS / 10:.0e}"
    return f"{float(f'{ticks:.2g}'):,.0f}" if ticks < 1e9 else f"{ticks:.1e}"


def _finite(ticks: float) -> float | None:
    return float(ticks) if math.isfinite(ticks) else None
