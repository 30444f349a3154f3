"""Folded cores whose RAMs have more read ports than Yosys can map in one memory."""

import pytest

import neurochip
from tests.generators.samples import network


def wide(synapses, **keys):
    def neuron(n):
        sources = ["a", "b", "c", f"n{n // 2}"]
        wiring = [{"from": sources[(n + k) % 4], "delay": n * k % 3} for k in range(synapses)]
        need = [synapses // 2, synapses // 3]
        return {"name": f"n{n}", "synapses": wiring, "need": need, "train_at": n % 3}

    return network(list(map(neuron, range(10))), "abc", architecture="folded", **keys)


@pytest.mark.parametrize(
    ("synapses", "lanes", "bus"), [(17, 1, None), (9, 1, {}), (3, 10, None)], ids=str
)
def test_every_copy_of_a_ram_matches_the_model(synapses, lanes, bus):
    spec = wide(synapses, lanes=lanes).replace(bus=bus)
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=120, cold_start=True)
    assert report.first_mismatch is None
    assert report.coverage["spikes"] and report.coverage["cold starts"]


def test_sixteen_synapses_a_neuron_synthesise_for_the_default_device():
    found, quick = neurochip.estimate(wide(16)), neurochip.estimate(wide(16), method="quick")
    assert found.fits
    assert found.luts == pytest.approx(quick.luts, rel=0.25)
