import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.chip_spec.network.layer import LayerPlan
from neurochip.flow import proof
from tests.generators.sounds import encoder, random_crossings, random_filterbank, steps

SMALL = {"bands": 3, "frame": 3, "slopes": steps((1, 1)), "peaks": [], "changes": steps((1, 1))}


def listener(*neurons, more=None, **network):
    """A small filter bank, a folded network and a classifier."""
    network |= {"architecture": "folded", "defaults": {"train_at": 0}, "neurons": list(neurons)}
    tables = {"encoder": {"type": "filterbank"} | SMALL, "network": network}
    return neurochip.parse({"name": "ear"} | tables | {"classifier": {"classes": 2}} | (more or {}))


def patterns(size, **keys):
    usual = {"template": "random", "name": f"p{size}", "synapses": 3, "inverted": 1, "max_delay": 2}
    return usual | {"size": size} | keys


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("random_spec", [random_filterbank, random_crossings])
def test_an_encoder_agrees_with_its_model(random_spec, seed):
    spec = random_spec(np.random.default_rng(seed))
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=240)
    assert report.mismatches == 0, report.first_mismatch
    assert report.outputs_changed


LAYERS = {
    "wiring that repeats": listener(patterns(13, period=5)),
    "wiring in RAM": listener(patterns(135)),
    "fewer synapses, and no delay": listener(
        patterns(3, max_delay=0), patterns(2, synapses=1, inverted=0, max_delay=0)
    ),
}


@pytest.mark.parametrize("spec", LAYERS.values(), ids=LAYERS)
def test_a_layer_agrees_with_the_model(spec):
    assert isinstance(ChipPlan(spec).stages["network"], LayerPlan)
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=150)
    assert report.mismatches == 0, report.first_mismatch
    assert report.coverage["corrections"]


def test_a_layer_keeps_one_period_of_its_wiring():
    plan = ChipPlan(listener(patterns(200, period=20))).stages["network"]
    assert [len(rows) for rows in plan.tables.values()] == [20, 19, 18]
    assert list(plan.stores) == ["history"]


@pytest.mark.parametrize("keys", [{"train_at": 1}, {"max_stretch": 2}, {"need": 2}])
def test_other_neurons_get_the_whole_folded_core(keys):
    assert isinstance(ChipPlan(listener(patterns(9, **keys))).stages["network"], FoldedPlan)


def test_the_state_port_carries_a_chip_on_in_mid_frame():
    spec, rng = LAYERS["wiring in RAM"], np.random.default_rng(0)
    sounds = [rng.normal(0, 0.1, size).cumsum() / 20 for size in rng.integers(20, 60, 8)]
    model, hardware = neurochip.open(spec), neurochip.open(spec, "cxxrtl")
    [words] = model.words(neurochip.Examples.of(sounds, [0, 1] * 4))
    model.engine.process({name: field[:100] for name, field in words.items()})
    hardware.engine.restore(model.engine.state())
    rest = {name: field[100:] for name, field in words.items()}
    np.testing.assert_equal(hardware.engine.process(rest), model.engine.process(rest))
    np.testing.assert_equal(hardware.engine.state(), model.engine.state())


@pytest.mark.parametrize(
    "spec",
    [encoder("crossings", tick_rate=8000), listener(patterns(3, period=3))],
    ids=["crossings", "filter bank and layer"],
)
def test_every_claim_is_proved_by_induction(spec):
    report = proof.prove(spec)
    assert not report.failed and not report.inconclusive
    assert {finding.method for finding in report.proved} == {"induction"}
