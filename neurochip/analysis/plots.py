"""Figures of a run: when neurons trained, their counts, their spikes and their patterns."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from neurochip.analysis.images import causes
from neurochip.analysis.recording import NEVER, Recording
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.html.figures import BLUE, INK, MUTED, ORANGE, PALE, Figure, styled

_LABEL_CHARACTERS = 22
_LINE_STYLES = "-", "--", ":"


def label(name: str) -> str:
    """A name short enough for an axis. Templates' names differ at their ends, so those stay."""
    half = _LABEL_CHARACTERS // 2
    return name if len(name) <= _LABEL_CHARACTERS else f"{name[:half]}…{name[1 - half :]}"


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Rows 0, 1 ... from the top down."""
    axes.set_yticks(range(len(names)), map(label, names))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def tick_axis(axes: Axes, first: float, last: float) -> None:
    axes.set_xlim(first, max(last, first + 1))
    axes.set_xlabel("tick")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


@styled()
def training(recording: Recording) -> Figure:
    axes = (figure := Figure(2.2)).subplots()
    ticks, new = np.unique(recording.trained_at[recording.trained_at != NEVER], return_counts=True)
    formed, end = np.r_[0, new.cumsum()], recording.sample_ticks[-1]
    axes.step(np.r_[0, ticks, end], np.r_[formed, formed[-1]], where="post", color=BLUE)
    axes.set(ylabel="images formed", ylim=(0, max(formed[-1], 1) * 1.05))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    tick_axis(axes, 0, end)
    return figure


@styled()
def count_curves(network: NetworkSpec, recording: Recording, shown: Sequence[int]) -> Figure:
    axes = (figure := Figure(3.0)).subplots()
    every_tick = len(recording.sample_ticks) > recording.sample_ticks[-1]
    lines, joined = [], "steps-post" if every_tick else "default"
    for place, index in enumerate(shown):
        neuron, when = network.neurons[index], recording.trained_at[index]
        ticks, counts = recording.sample_ticks, recording.counts[:, index]
        if when > 0:
            at = np.searchsorted(ticks, when)
            ticks, counts = np.insert(ticks, at, when), np.insert(counts, at, neuron.train_at)
        style = _LINE_STYLES[place // 10 % len(_LINE_STYLES)]
        lines += axes.plot(ticks, counts, style, drawstyle=joined, linewidth=1.2)
        if when > 0:
            axes.plot(when, neuron.train_at, "o", color=lines[-1].get_color(), markersize=4)
    names = [label(network.neurons[index].name) for index in shown]
    figure.legend(lines, names, loc="outside right upper")
    axes.set_ylabel("count N")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    tick_axis(axes, 0, _last_change(recording, shown))
    return figure


def _last_change(recording: Recording, shown: Sequence[int]) -> int:
    """A little past the last change of a count, as what follows is flat."""
    changes = np.flatnonzero(np.diff(recording.counts[:, shown], axis=0).any(axis=1))
    end = int(recording.sample_ticks[-1])
    return min(end, int(recording.sample_ticks[changes[-1] + 1] * 1.1) + 1) if len(changes) else end


@styled()
def raster(network: NetworkSpec, recording: Recording, shown: Sequence[int]) -> Figure:
    axes = (figure := Figure(0.9 + 0.19 * len(shown))).subplots()
    if recording.events is None:
        rates = recording.spikes[:, shown].T / np.diff(recording.sample_ticks)
        extent = 0, recording.sample_ticks[-1], len(shown) - 0.5, -0.5
        image = axes.imshow(
            rates, "Blues", PowerNorm(0.5, 0), aspect="auto", interpolation="none", extent=extent
        )
        figure.colorbar(image, label="spikes a tick")
    else:
        rows = np.full(len(network.neurons), -1)
        rows[shown] = np.arange(len(shown))
        ticks, neurons = recording.events
        visible = rows[neurons] >= 0
        axes.plot(ticks[visible], rows[neurons[visible]], "|", color=INK, markersize=8,
                  markeredgewidth=0.7, rasterized=visible.sum() > 2000, clip_on=False)  # fmt: skip
        axes.grid(axis="y", color=PALE, linewidth=0.4)
    name_rows(axes, [network.neurons[index].name for index in shown])
    tick_axis(axes, 0, recording.sample_ticks[-1])
    return figure


@styled()
def patterns(network: NetworkSpec, shown: Sequence[int]) -> Figure:
    windows = [causes(network, network.neurons[index]) for index in shown]
    sources = [list(dict.fromkeys(cause.source for cause in own)) for own in windows]
    columns = min(3, len(shown))
    tallest = [max(map(len, sources[at : at + columns])) for at in range(0, len(shown), columns)]
    figure = Figure(0.3 + sum(0.65 + 0.18 * rows for rows in tallest))
    grid = figure.add_gridspec(len(tallest), columns, height_ratios=tallest)
    for place, (index, own, names) in enumerate(zip(shown, windows, sources, strict=True)):
        axes = figure.add_subplot(grid[place], sharex=figure.axes[0] if place else None)
        for cause in own:
            span = -cause.earliest - 0.45, cause.earliest - cause.latest + 0.9
            face, edge = ("none", ORANGE) if cause.absent else (BLUE, BLUE)
            axes.broken_barh([span], (names.index(cause.source) - 0.35, 0.7), fc=face, ec=edge)
        name_rows(axes, names)
        axes.axvline(0, color=MUTED, linewidth=0.8, linestyle=":")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.set_title(label(network.neurons[index].name))
    figure.supxlabel("ticks from the spike", fontsize="medium")
    return figure
