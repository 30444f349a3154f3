import re

import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.golden_model.chain import model_of
from neurochip.rtl.cores import core_of
from neurochip.toolchain.export import export_core
from neurochip.toolchain.verilog import to_rtlil
from tests.generators.networks import layer, leading_network, random_network
from tests.generators.samples import SMALL, assert_same, network


@pytest.mark.parametrize("architecture", ["parallel", "folded"])
@pytest.mark.parametrize("seed", range(6))
def test_random_networks_match_the_model(seed, architecture):
    spec = random_network(np.random.default_rng(seed), architecture)
    ticks = 800 if architecture == "parallel" else 160
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=ticks)
    assert (report.first_mismatch, report.ticks) == (None, ticks)
    assert ("rewirings" in report.coverage) == (architecture == "folded")


@pytest.mark.parametrize("architecture", ["parallel", "folded"])
def test_a_loop_with_a_delay_over_64_and_a_single_neuron(architecture):
    synapses = [{"from": "a", "delay": 65}, {"from": "n", "delay": 70, "stretch": 3}]
    neuron = {"name": "n", "synapses": synapses, "need": [1], "train_at": 1}
    spec = network([neuron], "a", architecture=architecture)
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=600)
    assert report.first_mismatch is None
    assert report.coverage["spikes"] > 0


def test_every_length_of_count_matches_the_model():
    synapses = [{"from": "a"}, {"from": "b"}]
    neurons = [
        {"name": f"n{top}.{at}", "synapses": synapses, "need": [2] * top + [1], "train_at": at}
        for top in range(7, 17)
        for at in (top // 2, top // 2 + 2, top)
    ]
    report = neurochip.cosimulate(network(neurons), simulator="icarus", ticks=600)
    assert (report.first_mismatch, report.coverage["outputs that fired"]) == (None, 30)


@pytest.mark.parametrize("leak_period", [0, 3])
def test_neurons_that_find_their_hits_a_stage_ahead_match_the_model(leak_period):
    spec = leading_network(np.random.default_rng(leak_period), leak_period)
    assert len(ChipPlan(spec).last.leading) == len(spec.network.neurons)
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=800)
    assert report.first_mismatch is None
    assert report.coverage["outputs that fired"] > 16 and report.coverage["idle gaps"]


@pytest.mark.parametrize("access", [False, True])
def test_one_clock_of_reset_leaves_no_trace_even_in_the_next_word(access):
    rng = np.random.default_rng(1)
    table = leading_network(rng).network
    neurons = [neuron.replace(train_at=0) for neuron in table.neurons[:8]]
    taps = [{"from": f"n{n}", "delay": n % 4} for n in range(8)]
    reader = {"name": "r", "synapses": taps, "need": 3, "train_at": 0}
    spec = network([*neurons, reader], "abcd")
    m, model = Module(), model_of(spec)
    m.domains.sync = domain = ClockDomain()
    m.submodules.core = core = core_of(spec, access=access)

    async def bench(context):
        for _ in range(40):
            for step in ["word"] * 5 + ["reset"] + ["gap"] * rng.integers(2) + ["word"]:
                pulses = rng.random((1, 4)) < 0.6
                word = {"pulses": pulses, "learn": np.zeros(1, np.uint8)}
                context.set(core.i.payload.as_value(), int(core.plan.encode(word)[0, 0]))
                context.set(core.i.valid, step != "gap")
                context.set(domain.rst, step == "reset")
                await context.tick()
                if step == "word":
                    model.process(word)
                elif step == "reset":
                    model.reset()
            context.set(core.i.valid, 0)
            await context.tick().until(core.idle)
            rows = {s.plan.name: [context.get(row) for row in s.rows] for s in core.stores()}
            assert_same(core.plan.unpack({"network": rows}), model.state())

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


def test_neurons_that_differ_only_in_their_wiring_share_a_module():
    text = export_core(layer(40)).text
    assert len(re.findall(r"^module \w+_neuron\w* ", text, re.MULTILINE)) == 2  # With the bank.


def test_stateless_neurons_feed_others_and_are_reset():
    synapses = [{"from": "a", "delay": 2}, {"from": "b", "invert": True}, {"from": "a"}]
    innate = [{"name": f"n{k}", "synapses": synapses, "need": k, "train_at": 0} for k in (1, 2, 3)]
    reader = {"name": "r", "synapses": [{"from": "n2", "delay": 1}], "gate": "n1", "train_at": 2}
    spec = network([*innate, reader])
    assert ChipPlan(spec).last.stateless == {"n1", "n2", "n3"}
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=400)
    assert (report.first_mismatch, report.coverage["outputs that fired"]) == (None, 4)


def test_long_windows_under_many_thresholds_are_built_once_each():
    synapses = [{"from": "a", "delay": delay, "stretch": 70} for delay in range(8)]
    spec = network([{"name": "n", "synapses": synapses, "need": [7, 6, 5, 4, 3], "train_at": 37}])
    assert to_rtlil(core_of(spec), "sample").count(" cell ") < 5000


def test_the_default_stimulus_trains_and_fires_every_neuron():
    report = neurochip.cosimulate(layer(24, on_fire="clear"), simulator="icarus")
    assert report.first_mismatch is None
    assert report.coverage["neurons trained"] == report.coverage["outputs that fired"] == 24
    assert report.coverage["idle gaps"] and report.coverage["resets"]


def test_folded_networks_of_one_shape_differ_only_in_their_tables():
    def logic(seed):
        lines = export_core(layer(40, seed=seed, architecture="folded", feedback=0.5)).text
        contents = re.compile(r"\] =|//|^ +(initial begin|end|integer k;|\d+'h\w+;)$")
        return [line for line in lines.splitlines() if not contents.search(line)]

    assert logic(1) == logic(2)


def test_a_folded_core_takes_a_neuron_a_clock():
    assert ChipPlan(layer(4000, architecture="folded", feedback=0.5)).clocks_per_tick <= 4100


def test_a_state_moves_between_architectures(tmp_path):
    x = np.random.default_rng(0).random((300, 5)) < 0.4
    unbroken = np.asarray(neurochip.open(SMALL["parallel"]).run(x))
    first = neurochip.open(SMALL["parallel"], "cxxrtl")
    first.run(x[:133])
    first.save(tmp_path / "state")
    second = neurochip.open(SMALL["folded"], "cxxrtl", state=tmp_path / "state")
    np.testing.assert_array_equal(second.run(x[133:]), unbroken[133:])


def test_a_network_too_large_to_be_parallel_is_sent_to_the_folded_core():
    synapses = [{"from": "a", "stretch": 1024}] * 256
    spec = network([{"name": f"n{i}", "synapses": synapses} for i in range(4)])
    with pytest.raises(neurochip.InputError, match='architecture = "folded"'):
        core_of(spec)
