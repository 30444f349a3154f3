import random

import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator
from hypothesis import example, given, settings
from hypothesis import strategies as st

from neurochip.chip_spec.chain import ChipPlan
from neurochip.golden_model import chain as model_chain
from neurochip.golden_model.chain import model_of
from neurochip.rtl.cores import CoreChain
from tests.generators.toy_stages import CHAINS, chain

TOYS = st.fixed_dictionaries(
    {
        "latency": st.integers(1, 5),
        "stalls": st.sampled_from(["never", "never", "on mark", "always"]),
        "rest": st.integers(1, 4),
        "skips": st.sampled_from([False, False, True]),
        "times": st.sampled_from([1, 1, 1, 2, 3]),
    }
)


def words_of(count, seed):
    rng = np.random.default_rng(seed)
    flags = {"mark": rng.random(count) < 0.3, "learn": rng.random(count) < 0.8}
    return {"x": rng.integers(256, size=count)} | flags


def simulate(core, bench):
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.core = core

    async def run(context):
        await bench(context, domain.rst)

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(run)
    simulator.run()


async def stream(context, core, words, gaps):
    """The clocks in which words were taken and results given, and the results, up to `idle`."""
    rng, count, taken, given, results = random.Random(0), len(words["x"]), [], [], []
    for clock in range(count * core.plan.patience_cycles):
        offered = len(taken) < count and rng.random() >= gaps
        word = {k: int(v[len(taken)]) for k, v in words.items()} if offered else None
        context.set(core.i.valid, offered)
        context.set(core.i.payload.as_value(), core.plan.word.pack(**word) if word else clock * 397)
        if context.get(core.o.valid):
            given.append(clock)
            results.append(context.get(core.o.payload.x))
        if len(taken) == count and context.get(core.idle):
            await context.tick()
            return np.array(taken), np.array(given), results
        if offered and context.get(core.i.ready):
            taken.append(clock)
        await context.tick()
    raise AssertionError("the chain hung")


def totals(context, core):
    return {n: {"total": np.array([context.get(s.total[0])])} for n, s in core.stages.items()}


@settings(max_examples=40)
@given(st.lists(TOYS, min_size=2, max_size=4))
@example(CHAINS["streaming"])
@example(CHAINS["streaming up to a flag"])
@example(CHAINS["repeating"])
@example(CHAINS["skipping"])
@example(CHAINS["all three"])
def test_a_chain_equals_its_model_and_keeps_its_stated_timing(toys):
    spec, plan = chain(*toys[:-1], toys[-1] | {"skips": False})
    core, model = CoreChain(plan), model_of(spec)

    async def bench(context, reset):
        for seed, gaps in enumerate([0, 0.5, 0.9]):
            words = words_of(20, seed)
            taken, given, results = await stream(context, core, words, gaps)
            assert results == model.process(words)["x"].tolist()
            assert totals(context, core) == model.state()
            waits = set(given - taken)
            assert max(waits) <= plan.latency_cycles
            assert not plan.fixed_latency or waits == {plan.latency_cycles}
            assert gaps or max(np.diff(taken)) <= plan.clocks_per_tick

            if seed == 0:  # Words that learn nothing are cut off by a reset, and leave no trace.
                context.set(core.i.payload, {"x": 1, "mark": 1})
                context.set(core.i.valid, 1)
                await context.tick().repeat(len(results) % plan.latency_cycles + 1)
            else:
                model.forget()
            context.set(core.forget if seed else reset, 1)
            await context.tick()
            for port in core.i.valid, core.forget, reset:
                context.set(port, 0)

    simulate(core, bench)


@pytest.mark.parametrize(("name", "marks"), [("streaming", 1), ("streaming up to a flag", 0)])
def test_a_chain_that_streams_takes_a_word_in_every_clock(name, marks):
    core = CoreChain(chain(*CHAINS[name])[1])

    async def bench(context, reset):
        words = words_of(30, 0) | {"mark": [marks] * 30}
        assert (await stream(context, core, words, 0))[0].tolist() == list(range(30))

    simulate(core, bench)


def test_stores_of_one_name_stay_apart_at_power_up_and_behind_the_state_port():
    spec, _ = chain(*CHAINS["streaming"])
    state = {f"toy{k}": {"total": np.array([10 + k])} for k in range(3)}
    core = CoreChain(plan := ChipPlan(spec, state), access=True)

    async def access(context, address, write, value=0):
        for port, level in ("address", address), ("write", write), ("w_data", value), ("start", 1):
            context.set(getattr(core.state, port), int(level))
        await context.tick()
        context.set(core.state.start, 0)
        [read] = await context.tick().sample(core.state.r_data).until(core.state.done)
        return read

    async def bench(context, reset):
        addresses = plan.state_map.addresses()
        lanes = np.array([await access(context, at, 0) for at in addresses], np.uint32)
        assert plan.unpack(plan.state_map.from_lanes(lanes)) == state == totals(context, core)
        await access(context, addresses[1], 1, 99)
        await context.tick()
        assert totals(context, core) == state | {"toy1": {"total": np.array([99])}}

    simulate(core, bench)


def test_the_model_gives_the_same_in_batches_and_when_every_word_is_skipped(monkeypatch):
    spec, words = chain(*CHAINS["all three"])[0], words_of(50, 0)
    whole = model_of(spec).process(words)["x"].tolist()
    monkeypatch.setattr(model_chain, "_BATCH_CELLS", 2)
    assert model_of(spec).process(words)["x"].tolist() == whole and 0 < whole.count(0) < 50
