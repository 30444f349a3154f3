"""A sweep's quality against each of its costs."""

from collections.abc import Callable
from typing import Any

from matplotlib.ticker import MaxNLocator

from neurochip.exploration.front import Point
from neurochip.exploration.grid import shown_value
from neurochip.html.figures import BLUE, MUTED, ORANGE, Figure, styled

_MOST_LABELS = 12


@styled()
def plot(
    points: list[Point], front: list[Point], best: Point | None, measure: str, costed: str
) -> Figure:
    """The front is in all four merits at once, so in one panel its points may look beaten."""
    valid = [point for point in points if not point.error]
    leading = set(map(id, front))
    beaten = [point for point in valid if point.fits and id(point) not in leading]
    groups: list[tuple[str, list[Point], dict[str, Any]]] = [
        ("does not fit", [p for p in valid if not p.fits], {"marker": "x", "color": MUTED}),
        ("beaten", beaten, {"facecolor": "none", "edgecolor": MUTED}),
        ("Pareto front", front, {"color": BLUE}),
        ("best", [best] if best else [], {"marker": "*", "s": 170, "color": ORANGE}),
    ]
    costs = _costs(valid)
    figure = Figure(4.0)
    panels = figure.subplots(1, len(costs), sharey=True, width_ratios=[2, 1, 1])
    for axes, (name, cost) in zip(panels, costs.items(), strict=True):
        for label, group, style in groups:
            if spots := [(cost(p), p.quality) for p in group if cost(p) is not None]:
                axes.scatter(*zip(*spots, strict=True), label=label, **style)
        axes.set_xlabel(name)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.margins(0.12)

    for point in front[:_MOST_LABELS]:
        text = ", ".join(f"{shown_value(value):.12}" for value in point.settings.values())
        spot = point.area, point.quality
        panels[0].annotate(text, spot, (6, -9), textcoords="offset points", fontsize=7)
    panels[0].set_ylabel(measure)
    keys = ", ".join(valid[0].settings)
    figure.suptitle(f"{keys:.100}\n{costed}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _costs(points: list[Point]) -> dict[str, Callable[[Point], float | None]]:
    area = "LUTs" if points[0].logic_cells is None else "logic cells"
    costs: dict[str, Callable[[Point], float | None]] = {
        area: lambda p: p.area,
        "RAM blocks": lambda p: p.ram_blocks,
    }
    if any(point.fmax_mhz for point in points):
        return costs | {"highest clock, MHz": lambda p: p.fmax_mhz}
    return costs | {"clocks per tick": lambda p: p.clocks_per_tick}
