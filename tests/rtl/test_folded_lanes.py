"""The folded core with several neurons a clock."""

import numpy as np
import pytest

import neurochip
from neurochip.chip_spec import registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.state_file import load_state
from neurochip.host.dump import read_dump, to_dump, write_dump
from neurochip.rtl.formal.claims import monitors_of
from neurochip.toolchain.devices import DEVICES
from neurochip.toolchain.solver import search
from neurochip.toolchain.verilog import to_rtlil
from tests.generators.networks import layer
from tests.generators.samples import assert_same, network


def folded(neurons, feedback=0, **keys):
    spec = layer(neurons, architecture="folded", feedback=feedback)
    return spec.replace(network=spec.network.replace(**keys))


def relays(count, inputs="ab", source="a", **keys):
    neuron = {"train_at": 0, "synapses": [{"from": source}]}
    neurons = [neuron | {"name": f"n{k}"} for k in range(count)]
    return network(neurons, inputs, architecture="folded", **keys)


def all_pulses(spec, ticks, rng):
    yield {"pulses": np.ones((3, 2), np.uint8), "learn": np.ones(3, bool)}


@pytest.mark.parametrize(
    ("neurons", "inputs", "lanes", "feedback"),
    [(2, "a", 2, True), (23, "abc", 3, True), (11, "abcde", 4, False), (3, "ab", 1, False)],
)
def test_random_networks_in_lanes_match_the_model(neurons, inputs, lanes, feedback):
    room = {"synapses": 3, "delay": 5, "stretch": 3, "count": 3, "leak_period": 7, "gates": True}
    spec = relays(neurons, inputs, lanes=lanes, capacity=room | {"feedback": feedback})
    assert (ChipPlan(spec).last.sizes.lanes, ChipPlan(spec).last.sizes.feedback) == (
        lanes,
        feedback,
    )
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=400)
    assert report.first_mismatch is None
    assert report.coverage["rewirings"] and report.coverage["spikes"]


@pytest.mark.parametrize(
    ("outputs", "waits"), [([0, 3, 8], 0), ([0, 2, 4, 6, 7, 8], 3), (range(9), 6)]
)
def test_each_spike_of_a_slot_after_its_first_takes_a_clock(outputs, waits):
    spec = relays(9, lanes=3, outputs=[f"n{k}" for k in outputs])
    plan = ChipPlan(spec)
    report = neurochip.cosimulate(spec, simulator="icarus", stimulus=all_pulses)
    assert (plan.fewest_clocks_per_tick, plan.clocks_per_tick) == (2 + 3 + 20, 2 + 9 + 20)
    assert (report.first_mismatch, report.latency_cycles) == (None, 25 + waits)


def test_the_longest_latency_is_proved_by_induction():
    [monitor] = monitors_of(relays(3, lanes=2))
    goal = [c.name for c in monitor.claims].index("every word gets its result within 26 clocks")
    answer = search(to_rtlil(monitor.design(), "proof"), f"broken_{goal}", (), 32, 300)
    assert answer.method == "induction"


@pytest.mark.parametrize(
    ("neurons", "keys", "lanes"),
    [
        (1000, {}, 6),
        (1000, {"capacity": {"feedback": False}}, 6),
        (700, {}, 4),  # One lane leaves room for a bus on the smallest device that takes it.
        (480, {}, 1),  # It fits an iCE40.
        (1000, {"feedback": 0.01}, 1),
        (1000, {"capacity": {}}, 1),
        (1000, {"lanes": 1}, 1),
        (3, {"lanes": 16}, 3),
    ],
)
def test_only_a_large_layer_gets_lanes_unasked(neurons, keys, lanes):
    assert ChipPlan(folded(neurons, **keys)).last.sizes.lanes == lanes


@pytest.mark.parametrize("seed", range(12))
def test_lanes_that_come_unasked_fit_wherever_one_does(seed):
    rng = np.random.default_rng(seed)
    room = {"neurons": int(rng.choice([600, 1000, 3000])), "feedback": False}
    room |= {"synapses": int(rng.integers(2, 7)), "delay": int(rng.choice([3, 15, 31]))}
    spec = relays(1, [f"x{k}" for k in range(rng.choice([5, 32, 100]))], "x0", capacity=room)
    spec = spec.replace(bus={"own_clock": True} if seed % 2 else None)
    one = spec.replace(network=spec.network.replace(lanes=1, capacity=room | {"feedback": True}))
    for name in (name for name, part in DEVICES.items() if part.family in ("ice40", "ecp5")):
        before, after = (neurochip.estimate(each, name, "quick") for each in (one, spec))
        assert after.fits or not before.fits
        assert after.ram_blocks <= before.ram_blocks or name.startswith("ice40")


@pytest.mark.parametrize("feedback", [0, 0.5])
def test_an_image_holds_the_whole_state_whatever_the_lanes(feedback, tmp_path):
    chip = neurochip.open(folded(10, feedback, lanes=1))
    chip.run(np.random.default_rng(0).random((30, 32)) < 0.6)
    chip.save(saved := tmp_path / "state")
    for lanes in 2, 3, 7:
        spec = folded(10, feedback, lanes=lanes)
        write_dump(tmp_path / f"{lanes}.bin", spec, saved)
        assert_same(read_dump(tmp_path / f"{lanes}.bin", spec), load_state(saved, spec))


def test_an_image_of_the_first_release_has_one_lane(tmp_path):
    spec, model = folded(1000), model_of(one := folded(1000, lanes=1))
    model.process({"pulses": np.ones((5, 32), np.uint8), "learn": np.ones(5, bool)})
    to_dump(ChipPlan(one), model.state()).tofile(tmp_path / "image.bin")
    assert_same(read_dump(tmp_path / "image.bin", spec), model.state())


def test_cores_differ_in_shape_if_their_lanes_or_their_feedback_do():
    specs = [folded(9), folded(9, lanes=2), folded(9, 0.5, lanes=2), folded(9, lanes=3)]
    assert len({registers.constants(ChipPlan(spec))["SHAPE_HASH"] for spec in specs}) == 4
