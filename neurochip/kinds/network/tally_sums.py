"""What synthesis finds of a parallel neuron's sums: which are constant, and what they read."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from neurochip.chip_spec.network.neuron import Synapse
from neurochip.chip_spec.network.parallel import FLUSH_CYCLES, ParallelPlan

_MOST_COMPARED = 32  # Windows on one source. Every pair is tried, so more would take too long.


class Window(NamedTuple):
    source: str
    delay: int
    stretch: int
    invert: bool = False

    def plain(self) -> "Window":
        return Window(self.source, self.delay, self.stretch)


Within = Callable[[Window, Window], bool]
"""Whether the logic shows that a pulse in one window of a source is also in another."""


def same(inner: Window, outer: Window) -> bool:
    """For windows that come from flip-flops, which hide how they were made."""
    return (inner.delay, inner.stretch) == (outer.delay, outer.stretch)


def starts(inner: Window, outer: Window) -> bool:
    """For cleared windows, as a hit wipes a tap by its place in the window."""
    return inner.delay == outer.delay and inner.stretch <= outer.stretch


def inside(inner: Window, outer: Window) -> bool:
    return 0 <= inner.delay - outer.delay <= outer.stretch - inner.stretch


class Sums(NamedTuple):
    """The `windows` that matter, and the `needs` that can be met."""

    windows: list[Window]
    needs: list[int]
    sides: dict[int, int]
    """For each need that can also be missed: the fewest windows that settle it, either way."""
    freedom: float
    """How many independent windows would take as many states."""


def sums_of(
    synapses: Iterable[Synapse], needs: list[int], within: Within, silent: Container[str] = ()
) -> Sums:
    by_source, least = defaultdict(list), 0
    for s in synapses:
        if s.source in silent:
            least += s.invert
        else:
            by_source[s.source].append(Window(s.source, s.delay, s.stretch, s.invert))
    windows: list[Window] = []
    most, freedom, related = least, 0.0, []
    for group in by_source.values():
        if not 1 < len(group) <= _MOST_COMPARED:
            most, freedom = most + len(group), freedom + len(group)
        else:
            low, high = _bounds(group, within)
            least, most, group = least + low, most + high, _uncancelled(group)
            related.append(group)
            nested = Counter(
                w.delay if within is not same else w for w in {w.plain() for w in group}
            )
            freedom += sum(math.log2(count + 1) for count in nested.values())
        windows += group
    needs = [need for need in needs if need <= most]
    sides = {need: min(need - least, most - need + 1) for need in needs if need > least}
    if not sides:
        return Sums([], needs, {}, 0)
    if len(sides) == 1 and most - least == len(windows) and 1 in sides.values():
        idle = {w for group in related for w in _implied(group, within, most in sides)}
        windows = [window for window in windows if window not in idle]
    return Sums(windows, needs, sides, min(freedom, len(windows)))


def _bounds(group: list[Window], within: Within) -> tuple[int, int]:
    """The fewest and the most of a source's windows that can be active at once."""

    def pairs(inner_inverts: bool) -> int:
        outers = sorted((w for w in group if w.invert != inner_inverts), key=lambda w: w.stretch)
        before = len(outers)
        for inner in (w for w in group if w.invert == inner_inverts):
            if outer := next((outer for outer in outers if within(inner, outer)), None):
                outers.remove(outer)
        return before - len(outers)

    return pairs(True), len(group) - pairs(False)


def _uncancelled(group: list[Window]) -> list[Window]:
    """A window and its inverse always add up to 1."""
    inverses = Counter(window._replace(invert=not window.invert) for window in group)
    return list((Counter(group) - inverses).elements())


def _implied(group: list[Window], within: Within, needs_all: bool) -> set[Window]:
    """Those that add nothing to an *and* of them all, or else to an *or*."""
    return {
        outer if outer.invert != needs_all else inner
        for inner in group
        for outer in group
        if inner != outer and inner.invert == outer.invert and within(inner, outer)
    }


def silent_neurons(plan: ParallelPlan) -> set[str]:
    """Those that synthesis knows never to spike, and so takes for constants.

    It sees that of a neuron that is its own gate, unless a flush stands between the gate and the
    history. The rest follow from those.
    """
    network, depths = plan.network, plan.registers("history").widths
    found = [
        neuron.name
        for neuron in network.neurons
        if neuron.gate == neuron.name
        and (
            depths[network.source_index[neuron.name]] > FLUSH_CYCLES or neuron.name in plan.leading
        )
    ]
    silent, readers = set(found), defaultdict(list)
    for neuron in network.neurons if found else ():
        for source in {neuron.gate, *(synapse.source for synapse in neuron.synapses)}:
            readers[source].append(neuron)
    for neuron in (neuron for source in found for neuron in readers[source]):
        left = sum(synapse.invert or synapse.source not in silent for synapse in neuron.synapses)
        starved = neuron.output == "spike" and left < neuron.need[-1]
        if neuron.name not in silent and (starved or neuron.gate in silent):
            silent.add(neuron.name)
            found.append(neuron.name)
    return silent
