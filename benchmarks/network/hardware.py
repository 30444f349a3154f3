"""The parallel core's area and routed clock, bare and on a bus, and the time to write it."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import neurochip
from benchmarks.harness import Figure, command_usage, empty_cache, main, routed
from neurochip.chip_spec.bus import BusSpec
from neurochip.formats.writing import write_spec
from tests.generators.networks import layer

_WIRING = 3  # The core was tuned on that of seed 0.


def figures(data: Path | None) -> Iterator[Figure]:
    yield from _layer("layer256", layer(seed=_WIRING))
    for on_fire in "clear", "mask":
        yield Figure(f"verilog of 4,000, {on_fire}", _writing(on_fire), "CPU s", at_most=10)


def _layer(name: str, masking: neurochip.Spec) -> Iterator[Figure]:
    network = masking.network
    assert network
    neurons = [neuron.replace(on_fire="clear") for neuron in network.neurons]
    clearing, bus = masking.replace(network=network.replace(neurons=neurons)), BusSpec()

    yield from _measure(f"{name}, clear", clearing, "ecp5-25f", mhz=210, luts=15 * 256)
    # Within 3% of the area and 5% of the clock of release 0.1.0.
    yield from _measure(f"{name}, mask", masking, "ecp5-25f", mhz=223, luts=2740)
    yield from _measure(f"{name}, mask", masking, "ice40-hx8k", mhz=150, luts=2743)
    wrapped = neurochip.estimate(clearing.replace(bus=bus), "ecp5-25f", "route")
    yield Figure(f"{name}, clear, AXI on ecp5-25f: LUTs", wrapped.luts)
    yield Figure(f"{name}, clear, AXI on ecp5-25f: flip-flops", wrapped.flip_flops)
    yield Figure(f"{name}, clear, AXI on ecp5-25f: clock, one seed", wrapped.fmax_mhz or 0, "MHz")
    yield from _measure(f"{name}, mask, AXI", masking.replace(bus=bus), "ecp5-25f", 180, 4500)


def _measure(
    name: str, spec: neurochip.Spec, device: str, mhz: int | None = None, luts: int | None = None
) -> Iterator[Figure]:
    assert spec.network
    used, clock = routed(spec, device)
    name, synapses = f"{name} on {device}", sum(len(n.synapses) for n in spec.network.neurons)
    for label, count, available in used.rows():
        yield Figure(f"{name}: {label}", count, at_most=(label == "LUTs" and luts) or available)
    yield Figure(f"{name}: clock", clock, "MHz", at_least=mhz)
    yield Figure(f"{name}: synapse updates", synapses * clock, "M/s")


def _writing(on_fire: str) -> float:
    """The whole command, with nothing cached."""
    with tempfile.TemporaryDirectory() as folder, empty_cache():
        path = Path(folder, "chip.toml")
        write_spec(layer(4000, seed=_WIRING, on_fire=on_fire), path)
        return command_usage("verilog", path, "-o", folder).cpu_seconds


if __name__ == "__main__":
    main(figures)
