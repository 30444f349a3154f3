"""A window that a hit does not empty, made of ordinary neurons.

A hit clears a neuron's stretched synapses, and a succession cannot have that: in "c a a t" it may
be the second "a" that the "t" follows in time, so the first must not use up the "c". Synapses of
one tick lose nothing, so a short window becomes one for each tick, and a long one a latch.
"""

from collections.abc import Callable

from neurochip.chip_spec.network.neuron import MAX_STRETCH, Neuron
from neurochip.chip_spec.network.templates.library import INNATE, Table, synapse

_LONGEST_WITHOUT_LATCH = 3


def with_lasting_window(neuron: Neuron) -> list[Neuron]:
    """A link of a succession (a window of delay 0 or 1, then a pulse), rewired so that a hit
    leaves the window as it is. The two neurons of its latch, if it needs one, come first."""
    window, pulse = neuron.synapses
    if window.stretch == 1 or neuron.on_fire == "mask":
        return [neuron]
    delays = range(window.delay, window.delay + window.stretch)
    latch: list[Table] = []
    if window.stretch > _LONGEST_WITHOUT_LATCH:
        # A formula's twin of the neuron shares its latch.
        latch = _latch(neuron.name.removesuffix(".formed"), window.source, delays[-1])
        taps = [synapse(latch[-1]["name"])] + [synapse(window.source)] * (0 in delays)
    else:
        taps = [synapse(window.source, delay) for delay in delays]
    # The pulse weighs as much as all the taps, so one more than that takes both.
    wiring = {
        "synapses": taps + [pulse] * len(taps),
        "need": [1 if need == 1 else len(taps) + 1 for need in neuron.need],
    }
    return [Neuron.model_validate(table) for table in (*latch, dict(neuron) | wiring)]


def with_plain_window(neuron: Neuron, find: Callable[[str], Neuron | None]) -> Neuron:
    """For analysis, the two synapses that `with_lasting_window` made `neuron` of; or else `neuron`.

    `find` gives the network's neuron of a name.
    """
    first, pulse, taps = neuron.synapses[0], neuron.synapses[-1], len(neuron.synapses) // 2
    source, delay, stretch = first.source, first.delay, taps
    if source.endswith(".held") and (lapsed := find(source.removesuffix("held") + "lapsed")):
        last = lapsed.synapses[0]
        source, delay, stretch = last.source, 2 - taps, last.delay + taps
    if delay not in (0, 1) or not 1 < stretch <= MAX_STRETCH or neuron.on_fire == "mask":
        return neuron
    need = [min(need, 2) for need in neuron.need]
    plain = neuron.replace(synapses=[synapse(source, delay, stretch), pulse], need=need)
    return plain if with_lasting_window(plain)[-1] == neuron else neuron


def _latch(stem: str, source: str, ticks: int) -> list[Table]:
    """`held` spikes from 1 to `ticks` ticks after each pulse, and `lapsed` in the last of them.

    `lapsed` is hit only while its stretched window is empty, so clearing takes nothing from it.
    """
    lapsed, held = f"{stem}.lapsed", f"{stem}.held"
    last_pulse = [synapse(source, ticks - 1), synapse(source, 0, ticks - 1, invert=True)]
    set_or_kept = [synapse(source), synapse(held), synapse(lapsed, invert=True)]
    return [
        INNATE | {"name": lapsed, "synapses": last_pulse},
        INNATE | {"name": held, "synapses": set_or_kept, "need": 2},
    ]
