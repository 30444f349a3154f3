"""A neuron's timing diagram and the network's graph."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from neurochip.analysis.plots import label, name_rows, tick_axis
from neurochip.analysis.recording import NeuronTrace
from neurochip.chip_spec.network.layering import layers
from neurochip.chip_spec.network.neuron import Neuron, Synapse
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.html.figures import BLUE, GREEN, INK, MUTED, ORANGE, PALE, Figure, styled

_MOST_SYNAPSES = 16
_MOST_NODES = 80
_MOST_LAYERS = 10


@styled()
def timing(neuron: Neuron, trace: NeuronTrace) -> Figure:
    """The signals of the neuron's equations. Tick t is the stretch from t - 1/2 to t + 1/2."""
    synapses = neuron.synapses[:_MOST_SYNAPSES]
    read = [*(synapse.source for synapse in synapses), *filter(None, [neuron.gate])]
    rows: list[tuple[str, ArrayLike, str]] = [
        (label(name), trace.sources[name][trace.lead :], INK) for name in dict.fromkeys(read)
    ]
    for synapse in synapses:
        name = f"{'not ' if synapse.invert else ''}{label(synapse.source)}"
        name += f", delay {synapse.delay}, stretch {synapse.stretch}"
        rows.append((name, _latch(neuron, synapse, trace), ORANGE if synapse.invert else BLUE))
    rows += [
        ("hit b", trace.hit, INK),
        ("count N", trace.count, INK),
        ("formed l", trace.count >= neuron.train_at, GREEN),
        ("output O", trace.output, GREEN),
    ]
    axes = (figure := Figure(0.9 + 0.32 * len(rows))).subplots()
    edges = trace.start + np.arange(len(trace.count) + 1) - 0.5
    for row, (_, values, colour) in enumerate(rows):
        if values is trace.count:
            _bus(axes, row, edges, trace.count)
        else:
            heights = row + 0.3 - 0.6 * np.asarray(values, float)
            axes.stairs(heights, edges, baseline=row + 0.3, fill=True, color=colour, alpha=0.2)
            axes.stairs(heights, edges, baseline=None, color=colour)
    for row, synapse in enumerate(synapses, len(set(read))):  # What the clearing has cut off.
        uncut = _latch(neuron.replace(on_fire="mask"), synapse, trace)
        axes.stairs(row + 0.3 - 0.6 * uncut, edges, baseline=None, color=MUTED, ls=":", zorder=0.9)
    name_rows(axes, [""] * len(rows))
    axes.set_yticklabels([name for name, _, _ in rows])
    tick_axis(axes, edges[0], edges[-1])
    if len(edges) <= 100:
        axes.set_xticks(edges, minor=True)
        axes.tick_params(axis="x", which="minor", length=0)
        axes.grid(axis="x", which="minor", color=PALE, linewidth=0.4)
    axes.set(axisbelow=True, title=f"{label(neuron.name)} (on_fire = {neuron.on_fire})")
    return figure


def _latch(neuron: Neuron, synapse: Synapse, trace: NeuronTrace) -> NDArray[np.bool_]:
    """a_i: a bar from each delayed pulse, which with `clear` ends at the next hit."""
    active = np.zeros(len(trace.count), bool)
    hits = np.flatnonzero(trace.hit) if neuron.on_fire == "clear" else np.zeros(0, int)
    for first in np.flatnonzero(trace.sources[synapse.source]) + synapse.delay - trace.lead:
        end = min([first + synapse.stretch, *hits[hits > first][:1]])
        active[max(first, 0) : max(end, 0)] = True
    return active ^ synapse.invert


def _bus(axes: Axes, row: int, edges: NDArray[np.floating], values: NDArray[np.int64]) -> None:
    bounds = np.r_[0, np.flatnonzero(np.diff(values)) + 1, len(values)]
    spans = list(zip(edges[bounds[:-1]], np.diff(edges[bounds]), strict=True))
    axes.broken_barh(spans, (row - 0.3, 0.6), facecolor="white", edgecolor=INK, linewidth=0.8)
    for (left, width), value in zip(spans, values[bounds[:-1]], strict=True):
        if width >= len(values) * len(str(value)) / 80:
            axes.text(left + width / 2, row, str(value), ha="center", va="center_baseline")


@styled()
def graph(network: NetworkSpec, shown: Sequence[int], trained: NDArray[np.bool_]) -> Figure:
    """Sources on the left of the neurons that read them. Loops and gates are arcs."""
    links: dict[tuple[str, str, str], None] = {}
    nodes: dict[str, None] = {}
    for index in shown:
        neuron = network.neurons[index]
        own = [(s.source, neuron.name, "invert" if s.invert else "") for s in neuron.synapses]
        own = own[:_MOST_NODES] + ([(neuron.gate, neuron.name, "gate")] if neuron.gate else [])
        more = nodes | dict.fromkeys([*(source for source, _, _ in own), neuron.name])
        if nodes and len(more) > _MOST_NODES:
            break
        nodes, links = more, links | dict.fromkeys(own)
    places, rows = _lay_out(network, list(nodes), [link[:2] for link in links])
    axes = (figure := Figure(0.7 + 0.27 * rows)).subplots()
    boxes = {}
    for name, place in places.items():
        index = network.source_index[name] - len(network.inputs)
        fill = "white" if index < 0 else "#cfe3f5" if trained[index] else "#eef0f2"
        edge = INK if index < 0 else BLUE if trained[index] else PALE
        box = {"boxstyle": "square" if index < 0 else "round", "fc": fill, "ec": edge}
        boxes[name] = axes.text(*place, label(name), ha="center", va="center", bbox=box, size=8)
    for source, reader, kind in links:
        columns = places[reader][0] - places[source][0]
        if source == reader:
            boxes[source].set_text(f"{label(source)} ↺")
            continue
        bend = 0.05 * bool(kind) + 0.2 * (columns != 1) / max(1, abs(columns))
        arrow = {
            "arrowstyle": "-|>",
            "connectionstyle": f"arc3,rad={bend}",
            "color": {"invert": ORANGE, "gate": GREEN}.get(kind, MUTED),
            "linestyle": "--" if kind else "-",
            "linewidth": 0.6,
        }
        # From the right of one box to the left of the other, or the other way in a loop.
        head, tail = (float(columns <= 0), 0.5), (float(columns >= 0), 0.5)
        axes.annotate(
            "", head, tail, boxes[reader], boxes[source], arrow, size=7, zorder=1, in_layout=False
        )
    axes.set(xlim=(-0.4, max(x for x, _ in places.values()) + 0.4), ylim=(1, 0))
    axes.set_axis_off()
    return figure


def _lay_out(
    network: NetworkSpec, nodes: list[str], links: list[tuple[str, str]]
) -> tuple[dict[str, tuple[int, float]], int]:
    """Each node's column and height, near what it reads; and the rows of the fullest column."""
    depth = layers(network)
    depths = sorted({depth[name] for name in nodes})
    columns: dict[int, list[str]] = {}
    for name in sorted(nodes, key=network.source_index.__getitem__):
        column = depths.index(depth[name]) * min(len(depths), _MOST_LAYERS) // len(depths)
        columns.setdefault(column, []).append(name)
    places: dict[str, tuple[int, float]] = {}

    def pull(name: str) -> float:
        heights = [places[a][1] for a, b in links if b == name and a in places]
        return float(np.mean(heights)) if heights else 0.5

    for column, names in sorted(columns.items()):
        ordered = sorted(names, key=pull)
        places |= {name: (column, (row + 0.5) / len(names)) for row, name in enumerate(ordered)}
    return places, max(3, *map(len, columns.values()))
