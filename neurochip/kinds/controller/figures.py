"""The learning curve, and the phase plane with the control law."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.typing import NDArray

from neurochip.chip_spec.controller.base import Reason
from neurochip.chip_spec.engine import Words
from neurochip.golden_model.chain import ModelChain
from neurochip.html.figures import BLUE, INK, MUTED, ORANGE, Figure, styled
from neurochip.kinds.controller.run import Run
from neurochip.sim.environments.senses import Senses

_MOST_DOTS = 2000
_MOST_EDGES = 48


@styled()
def learning_curve(run: Run, faults: Mapping[int, str]) -> Figure:
    """Each episode's return, a running mean, and a line at each fault."""
    figure = Figure(3.2)
    axes = figure.subplots()
    ends, totals = np.array(run.episodes).T
    window = int(np.clip(len(ends) // 10, 1, 100))
    shown = slice(None, None, 1 + len(ends) // _MOST_DOTS)
    axes.plot(ends[shown], totals[shown], ".", color=MUTED, markersize=4, label="an episode")
    means = np.convolve(totals, np.ones(window) / window, "valid")
    axes.plot(ends[window - 1 :][shown], means[shown], color=BLUE, label=f"mean of {window}")
    for step, name in faults.items():
        if step < run.steps:
            axes.axvline(step, color=ORANGE, linestyle="--", label=f"thrusters {name}")
    axes.set(xlabel="steps", ylabel="return", xlim=(0, run.steps))
    figure.legend(loc="outside right upper")
    return figure


@styled()
def formation_curve(run: Run, places: int) -> Figure:
    """How many images had formed, under the number that the memory holds."""
    figure = Figure(2.6)
    axes = figure.subplots()
    axes.plot(*np.array(run.formed).T, color=BLUE, label="images formed")
    axes.axhline(places, color=MUTED, linestyle="--", label="places")
    axes.set(xlabel="steps", ylabel="images", xlim=(0, run.steps), ylim=(0, None))
    figure.legend(loc="outside right upper")
    return figure


@styled()
def phase_plane(model: ModelChain, senses: Senses, run: Run, plane: tuple[str, ...]) -> Figure:
    """The action that the knowledge favours in each region, under the run's last steps.

    Any other measurement is held at its median over those steps.
    """
    names, trail = senses.names, np.array([row for row, _ in run.trail])
    x, y = (names.index(name) for name in plane)
    whole = bool(senses.digits)
    xs, ys = (_borders(senses.edges[n], trail[:, n]) for n in (x, y))
    usual = np.quantile(trail, 0.5, axis=0, method="lower")
    points = np.tile(usual, (len(ys) - 1, len(xs) - 1, 1))
    points[..., x], points[..., y] = np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2)
    law = _favoured(model, senses.fields(points.reshape(-1, len(names))))
    law = law.reshape(points.shape[:2])

    figure, actions = Figure(5), list(senses.controller.actions)
    axes = figure.subplots()
    palette = colormaps["Pastel1" if len(actions) <= 8 else "turbo"]
    colours = palette(range(len(actions)) if palette.N < 16 else np.linspace(0, 1, len(actions)))
    mesh = axes.pcolormesh(xs - whole / 2, ys - whole / 2, law, edgecolor="white", lw=0.5)
    mesh.set(cmap=ListedColormap(colours), clim=(-0.5, len(actions) - 0.5))
    axes.yaxis.set_inverted(whole)  # Rows of a board count downwards.
    breaks = np.flatnonzero([last for _, last in run.trail]) + 1
    path = np.insert(trail[:, [x, y]], breaks, np.nan, axis=0)
    (line,) = axes.plot(*path.T, color=INK, lw=0.5, label=f"the last {len(trail):,} steps")
    held = [f"{name} = {usual[n]:.3g}" for n, name in enumerate(names) if n not in (x, y)]
    axes.set(xlabel=names[x], ylabel=names[y], title=", ".join(held[:6]))
    patches = [Patch(color=colour) for colour in colours]
    blank = Patch(facecolor="white", edgecolor=MUTED)
    labels = [*actions, "nothing known", str(line.get_label())]
    figure.legend([*patches, blank, line], labels, loc="outside right upper")
    return figure


def _borders(edges: NDArray[Any], visited: NDArray[Any]) -> NDArray[Any]:
    """The sensors' edges, with an outer band at each end that takes in all that was visited."""
    edges = edges[:: 1 + len(edges) // _MOST_EDGES] if len(edges) else visited[:1]
    margin = np.diff(edges).max() if len(edges) > 1 else max(np.ptp(visited) / 2, 1)
    low, high = min(edges[0] - margin, visited.min()), max(edges[-1] + margin, visited.max())
    return np.r_[low, edges, high]


def _favoured(model: ModelChain, sensed: Words) -> NDArray[Any]:
    """Ask the model, with learning off. Masked where it has tried nothing."""
    off = np.zeros(len(next(iter(sensed.values()))), np.uint8)
    results = model.process(sensed | {"start": off + 1, "reward": off, "end": off, "learn": off})
    if "recognised" in results:
        known = results["recognised"] > 0
    else:
        known = model.stages["controller"].learned.tries[results["images"]].any(axis=(1, 2))
    return np.ma.masked_where(~known & (results["reason"] != Reason.LAW), results["action"])
