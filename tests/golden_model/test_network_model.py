import numpy as np
import pytest

import neurochip
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.network.lanes import lay_out
from neurochip.golden_model.network.spikes import Spikes
from tests.generators.networks import random_network
from tests.generators.samples import network


def spike_ticks(spec, pulses, ticks=40):
    x = np.zeros((ticks, len(pulses)), int)
    for column, times in enumerate(pulses):
        x[times, column] = 1
    spikes = neurochip.open(spec).run(x)
    by_reference = model_of(spec, part="reference").process({"pulses": x, "learn": [1] * ticks})
    np.testing.assert_array_equal(spikes, by_reference["spikes"])
    return (spikes.events()[0] + 1).tolist()


@pytest.mark.parametrize(("on_fire", "ticks"), [("mask", [4, 13, 15, 23, 25]), ("clear", [13, 23])])
def test_the_worked_example(on_fire, ticks):
    synapses = [{"from": "a", "delay": 2, "stretch": 3}, {"from": "b", "stretch": 3}]
    neuron = {"name": "n", "synapses": synapses, "need": [2], "train_at": 2, "on_fire": on_fire}
    assert spike_ticks(network([neuron]), [[0, 10, 20], [2, 12, 22]]) == ticks


def test_a_ring_keeps_a_pulse_going():
    synapses = [{"from": "a"}, {"from": "ring", "delay": 6}]
    ring = {"name": "ring", "synapses": synapses, "need": 1, "train_at": 0}
    assert spike_ticks(network([ring], "a"), [[1]], 200) == list(range(2, 201, 7))


def test_a_leak_keeps_rare_events_from_forming_an_image():
    spec = network([{"name": "n", "synapses": [{"from": "a"}], "train_at": 3}], "a", leak_period=10)
    assert spike_ticks(spec, [list(range(0, 400, 12))], 400) == []
    assert spike_ticks(spec, [[0, 3, 6, 300]], 400) == [7, 301]


@pytest.fixture(params=["as it comes", "always", "now and then"])
def lanes(request, monkeypatch):
    """When loops run in the lanes. As it comes, that is seldom in a small network."""

    def laid_out(neurons, synapses, members, inputs):
        found, sweep = lay_out(neurons, synapses, members, inputs), neurons["taps"][members].sum()
        cost = {"always": 0, "now and then": 3 * int(sweep) + 16 * len(members)}
        return found._replace(cost=cost.get(request.param, found.cost))

    monkeypatch.setattr("neurochip.golden_model.network.model.lay_out", laid_out)


@pytest.mark.parametrize("seed", range(120))
def test_the_model_follows_the_reference_in_results_and_state(seed, lanes):
    rng = np.random.default_rng(seed)
    spec = random_network(rng, "parallel", 150 if seed % 40 == 0 else 12)
    x = rng.random((300, len(spec.network.inputs))) < rng.choice([0.05, 0.3, 0.7])
    learn = rng.random(300) < 0.8
    model, reference = model_of(spec), model_of(spec, part="reference")
    for ticks in np.split(np.arange(300), np.sort(rng.integers(301, size=3))):
        words = {"pulses": x[ticks], "learn": learn[ticks]}
        spikes = np.asarray(model.process(words)["spikes"])
        np.testing.assert_array_equal(spikes, reference.process(words)["spikes"], strict=True)
        state = reference.state()
        for name, array in model.state()["network"].items():
            np.testing.assert_array_equal(array, state["network"][name], name, strict=True)

        # One at a time is made anew, so that the other shows whatever the state leaves out.
        if (step := rng.choice(["model", "model", "reference", "reset", "forget"])) == "model":
            model = model_of(spec, state)
        elif step == "reference":
            reference = model_of(spec, state, "reference")
        else:
            getattr(model, step)()
            getattr(reference, step)()


def test_a_sigmoid_becomes_its_table():
    need = {"end": 2, "midpoint": 4, "width": 1.5}
    spec = network([{"name": "n", "synapses": [{"from": "a"}] * 5, "need": need}])
    # 2 + 3 / (1 + exp((N - 4) / 1.5)) is 4.81, 4.64, 4.37, 3.98, 3.5, 3.02, 2.63, 2.36.
    assert spec.network.neurons[0].need == (5, 5, 4, 4, 4, 3, 3, 2)


def test_histories_past_the_limit_are_refused():
    neurons = [
        {"name": f"n{i}", "synapses": [{"from": f"n{i}", "delay": 4095}]} for i in range(8193)
    ]
    with pytest.raises(neurochip.InputError, match="histories add up to 33,558,528 ticks"):
        network(neurons)


def test_spikes_act_as_their_array():
    raster = (np.random.default_rng(0).random((131, 5)) < 0.3).astype(np.uint8)
    spikes = Spikes.of(raster)
    np.testing.assert_array_equal(spikes, raster)
    np.testing.assert_array_equal(spikes.events(), np.nonzero(raster))
    np.testing.assert_array_equal(spikes.totals(), raster.sum(axis=0))
    assert (spikes == raster).all() and (spikes + spikes).max() == 2
    assert (spikes.shape, spikes.sum(), spikes[7, 2]) == (raster.shape, raster.sum(), raster[7, 2])


@pytest.mark.parametrize(
    ("pulses", "message"),
    [([[0, 2]], r"pulses\[0, 1\] is 2"), ([[0.5, 0]], "is 0.5"), ([0, 1], r"\(ticks, 2\)")],
)
def test_pulses_other_than_bits_are_refused(pulses, message):
    chip = neurochip.open(network([{"name": "n", "synapses": [{"from": "a"}]}]))
    with pytest.raises(neurochip.InputError, match=message):
        chip.run(pulses)


@pytest.mark.parametrize("seed", range(60))
def test_long_runs_give_what_a_word_at_a_time_does(seed, lanes):
    """Short calls follow every event, as the reference does. Long ones take steady blocks."""
    rng = np.random.default_rng(1000 + seed)
    spec = random_network(rng, "parallel", 200 if seed % 10 == 0 else 12)
    if seed % 2:  # Slow learners, whose counts change in mid-block.
        slow = [
            n.replace(need=np.repeat(n.need, 40).tolist(), train_at=n.train_at * 30)
            for n in spec.network.neurons
        ]
        spec = spec.replace(network=spec.network.replace(neurons=slow))
    whole, stepped = model_of(spec), model_of(spec)
    for ticks, learning in (rng.integers(65, 500), 0.8), (700, 0), (9000, 0.5), (128, 1), (300, 1):
        if ticks == 300:
            whole.forget()
            stepped.forget()
        x = rng.random((ticks, len(spec.network.inputs))) < rng.choice([0.05, 0.3, 0.7])
        learn = rng.random(ticks) < learning
        steps = [
            stepped.process({"pulses": x[t : t + 61], "learn": learn[t : t + 61]})["spikes"]
            for t in range(0, ticks, 61)
        ]
        spikes = whole.process({"pulses": x, "learn": learn})["spikes"]
        np.testing.assert_array_equal(spikes, np.concatenate(steps))
        np.testing.assert_array_equal(spikes.totals(), np.concatenate(steps).sum(axis=0))
        np.testing.assert_equal(whole.state(), stepped.state())
