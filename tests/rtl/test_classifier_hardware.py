import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.words import to_integers
from neurochip.flow import proof
from neurochip.golden_model.chain import model_of
from neurochip.rtl.classifier import claims, ranking, weights
from neurochip.rtl.classifier.core import ClassifierCore
from neurochip.rtl.formal.monitor import Monitor
from neurochip.sim.compiled_engine import CompiledEngine
from tests.generators.classifiers import classifier

CORNERS = {
    "one row a class": {"neurons": 5, "lanes": 8, "classes": 2, "weight_bits": 2},
    "ragged slices": {"neurons": 11, "lanes": 3, "parts": 3, "margin": 1.375, "train_at": 2},
    "packets with gaps": {
        **{"architecture": "folded", "neurons": 7, "outputs": ["n5", "n0", "n3"]},
        **{"lanes": 2, "parts": 2, "capacity": 5, "unsure_below": 3},
    },
    "packets on a bus": {"architecture": "folded", "weight_bits": 12, "bus": {}},
}


@pytest.mark.parametrize("keys", CORNERS.values(), ids=CORNERS)
def test_verilog_agrees_with_the_model(keys):
    report = neurochip.cosimulate(classifier(**keys), simulator="icarus", ticks=250)
    assert report.mismatches == 0, report.first_mismatch
    assert report.not_verified == []
    assert 0 < report.coverage["corrections"] < report.coverage["examples"]


def lessons(spec, count, rng):
    return {
        "pulses": rng.random((count, len(spec.network.inputs))) < 0.2,
        "part": rng.integers(spec.classifier.parts, size=count),
        "end": rng.random(count) < 0.2,
        "label": rng.integers(spec.classifier.size, size=count),
        "learn": np.ones(count, bool),
    }


def test_a_state_passes_between_the_model_and_the_compiled_verilog():
    spec, rng = classifier(**CORNERS["ragged slices"]), np.random.default_rng(0)
    model, verilog = model_of(spec), CompiledEngine(spec)
    model.process(lessons(spec, 203, rng))
    verilog.restore(model.state())
    words = lessons(spec, 500, rng)
    np.testing.assert_equal(verilog.process(words), model.process(words))
    np.testing.assert_equal(verilog.state(), model.state())


def simulate(plan, bench, stand_ins=()):
    core, top = ClassifierCore(plan), Module()
    core.weights.ram.stand_ins.update(stand_ins)
    top.domains.sync = domain = ClockDomain()
    top.submodules.core = core

    async def run(context):
        await context.tick().until(core.idle)
        await bench(context, core, domain.rst)

    simulator = Simulator(top)
    simulator.add_clock(1e-8)
    simulator.add_testbench(run)
    simulator.run()


async def clocks_of(context, core, **word):
    """Offer a word. The clocks until its result, and until the core is ready again."""
    [payload] = to_integers(core.plan.encode({name: [0] for name in core.plan.word} | word))
    context.set(core.i.payload.as_value(), payload)
    context.set(core.i.valid, 1)
    seen = []
    while not seen or not seen[-1][1]:
        await context.tick()
        context.set(core.i.valid, 0)
        seen.append((context.get(core.o.valid), context.get(core.i.ready)))
    return [valid for valid, _ in seen].index(1) + 1, len(seen)


@pytest.mark.parametrize("keys", [{}, {"parts": 7, "lanes": 4}, {"architecture": "folded"}])
def test_a_word_takes_a_clock_and_a_correction_as_long_as_the_plan_says(keys):
    plan = ChipPlan(classifier(**keys)).last
    word = {"last": [1], "learn": [1]} | ({} if plan.takes_packets else {"spikes": [[1] * 6]})

    async def bench(context, core, reset):
        assert await clocks_of(context, core, **word) == (1, 1)
        await clocks_of(context, core, **word, end=[1], label=[0])
        longest = await clocks_of(context, core, **word, end=[1], label=[1])
        assert longest == (plan.latency_cycles, plan.example_cycles)

    simulate(plan, bench)


def test_a_reset_at_any_clock_of_a_forget_leaves_no_weight():
    plan = ChipPlan(classifier(2, classes=2, parts=2)).last
    both = {"spikes": [[1, 1]], "learn": [1]}

    async def bench(context, core, reset):
        async def pulse(signal):
            context.set(signal, 1)
            await context.tick()
            context.set(signal, 0)

        for delay in range(plan.sweep_cycles):
            for label in 0, 1:
                await clocks_of(context, core, **both, part=[0])
                await clocks_of(context, core, **both, part=[1], end=[1], label=[label])
            await pulse(core.forget)
            for _ in range(delay):
                await context.tick()
            await pulse(reset)
            await context.tick().until(core.idle)
            for row in range(plan.ram("weights").depth):
                assert context.get(memory.data[row]) == 0

    store = plan.ram("weights")
    memory = Memory(shape=store.width, depth=store.depth, init=[])
    simulate(plan, bench, {"state_weights": memory})


def prove_stage(monkeypatch, spec, about=""):
    """Only the classifier's own claims, and of them those that mention `about`."""

    def own_monitor(spec):
        claims.watch(monitor := Monitor(), ClassifierCore(ChipPlan(spec).last))
        monitor.claims = [claim for claim in monitor.claims if about in claim.name]
        return [monitor]

    monkeypatch.setattr(proof, "monitors_of", own_monitor)
    return proof.prove(spec, depth=32)


def test_every_claim_is_proved_by_induction(monkeypatch):
    report = prove_stage(monkeypatch, classifier(3, parts=2, lanes=2, weight_bits=3))
    assert report.passed
    assert [found.method for found in report.proved] == ["induction"] * 5


def test_a_weight_that_wraps_is_caught(monkeypatch):
    def wrapping(weight, active, up):
        return (weight + (active & up) - (active & ~up))[: len(weight)]

    monkeypatch.setattr(weights, "_stepped", wrapping)
    assert prove_stage(monkeypatch, classifier(1, classes=2, weight_bits=2), "never wraps").failed


def test_naming_an_untaught_class_is_caught(monkeypatch):
    monkeypatch.setattr(ranking, "select", lambda taught, which: 1)
    assert prove_stage(monkeypatch, classifier(1, classes=2, weight_bits=2), "been taught").failed


@pytest.mark.parametrize(
    ("device", "keys"),
    [
        ("ecp5-25f", {"neurons": 48, "parts": 9, "lanes": 12, "classes": 10}),
        ("ice40-up5k", {"neurons": 64, "architecture": "folded", "classes": 10}),
    ],
)
def test_the_quick_estimate_is_near_synthesis(device, keys):
    guess, truth = (neurochip.estimate(classifier(**keys), device, m) for m in ("quick", "synth"))
    assert guess.luts == pytest.approx(truth.luts, rel=0.15)
    assert (guess.ram_blocks, truth.dsp_blocks) == (truth.ram_blocks, 0)
