"""Area and routed clock of the reference networks.

DATA may hold `layer256.toml`; otherwise the layer is drawn at random in the same shape.
"""

from collections.abc import Iterator
from pathlib import Path

import neurochip
from benchmarks.harness import Figure, main, routed
from tests.generators.networks import layer


def figures(data: Path | None) -> Iterator[Figure]:
    masking = layer()
    if data and (data / "layer256.toml").exists():
        masking = neurochip.load(data / "layer256.toml")
    network = masking.network
    assert network
    neurons = [neuron.replace(on_fire="clear") for neuron in network.neurons]
    clearing = masking.replace(network=network.replace(neurons=neurons))
    folded = {
        n: layer(n, architecture="folded", on_fire="clear", feedback=0.5) for n in (4000, 480)
    }

    yield from _measure("layer256", masking, "ecp5-25f", mhz=220, luts=11 * 256)
    yield from _measure("layer256, clear", clearing, "ecp5-25f", mhz=180)
    yield from _measure("layer256", masking, "ice40-hx8k", mhz=150)
    yield from _measure("folded 4,000", folded[4000], "ecp5-25f", mhz=135, luts=2000)
    yield from _measure("folded 480", folded[480], "ice40-up5k")


def _measure(
    name: str, spec: neurochip.Spec, device: str, mhz: int | None = None, luts: int | None = None
) -> Iterator[Figure]:
    assert spec.network
    used, clock = routed(spec, device)
    name, synapses = f"{name} on {device}", sum(len(n.synapses) for n in spec.network.neurons)
    for label, count, available in used.rows():
        yield Figure(f"{name}: {label}", count, at_most=(label == "LUTs" and luts) or available)
    yield Figure(f"{name}: clock", clock, "MHz", at_least=mhz)
    yield Figure(f"{name}: clocks a tick", used.clocks_per_tick, at_most=4100)
    rate = synapses * clock / used.clocks_per_tick
    yield Figure(f"{name}: synapse updates", rate, "M/s")
    yield Figure(f"{name}: the same for each LUT4", rate / used.luts, "M/s")


if __name__ == "__main__":
    main(figures)
