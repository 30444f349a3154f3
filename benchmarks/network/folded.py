"""Area, routed clock and rate of the folded core, with one lane and with several."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, main, routed
from neurochip.chip_spec.network.lanes import sizes_of
from neurochip.chip_spec.network.spec import NetworkSpec
from tests.generators.networks import layer

_TICKS = 2000
_folded = partial(layer, architecture="folded", seed=7, on_fire="clear")


def figures(data: Path | None) -> Iterator[Figure]:
    # Within 3% of the area and 5% of the clock of release 0.1.0.
    yield from _measure("4,000", _folded(4000, feedback=0.5), "ecp5-25f", mhz=131, size=516)
    yield from _measure("480", _folded(480, feedback=0.5), "ice40-up5k", mhz=59, size=1273)

    yield from _measure("layer of 1,000", _folded(1000), "ecp5-25f", rate=2000)
    looped = _folded(1000, feedback=0.5)
    looped = looped.replace(network=looped.table(NetworkSpec).replace(lanes=3))
    yield from _measure("1,000 with feedback, lanes = 3", looped, "ecp5-25f")


def _measure(
    name: str,
    spec: neurochip.Spec,
    device: str,
    mhz: int | None = None,
    size: int | None = None,
    rate: int | None = None,
) -> Iterator[Figure]:
    used, clock = routed(spec, device)
    name, network = f"{name} on {device}", spec.table(NetworkSpec)
    for row, (label, count, available) in enumerate(used.rows()):
        yield Figure(f"{name}: {label}", count, at_most=size if size and not row else available)
    yield Figure(f"{name}: clock", clock, "MHz", at_least=mhz)

    updates = clock * sum(len(neuron.synapses) for neuron in network.neurons)
    cases = [("", used.clocks_per_tick, None)]
    if fewest := used.fewest_clocks_per_tick:
        cases = [(", no spikes", fewest, rate), (", all spike", used.clocks_per_tick, None)]
        for density, target in (0.1, rate), (0.25, None):
            share, waits = _activity(spec, density)
            case = f", inputs {density:.0%} active and {share:.1%} of neurons spike"
            cases.append((case, fewest + waits, target))
    for case, clocks, target in cases:
        yield Figure(f"{name}{case}: clocks a tick", clocks)
        yield Figure(f"{name}{case}: synapse updates", updates / clocks, "M/s", at_least=target)


def _activity(spec: neurochip.Spec, density: float) -> tuple[float, float]:
    """Once fully trained, by the model: the share of neurons that spike at a tick, and the clocks
    that this adds. Each spike of a slot after its first takes one.
    """
    rng, chip = np.random.default_rng(0), neurochip.open(spec)
    sizes = sizes_of(spec.stage(NetworkSpec))
    chip.run(rng.random((_TICKS, sizes.inputs)) < 0.6)
    spikes = np.asarray(chip.run(rng.random((_TICKS, sizes.inputs)) < density), int)
    in_slot = np.add.reduceat(spikes, np.arange(0, sizes.neurons, sizes.lanes), axis=1)
    return float(spikes.mean()), float(np.maximum(in_slot - 1, 0).sum() / _TICKS)


if __name__ == "__main__":
    main(figures)
