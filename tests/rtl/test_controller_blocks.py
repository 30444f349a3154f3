"""Each block of the controller alone, on cases worked by hand."""

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.sim import Simulator

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.controller.base import Reason
from neurochip.rtl.controller import ControllerCore
from neurochip.rtl.controller.appraisal import Appraisal
from neurochip.rtl.controller.choice import Choice
from neurochip.rtl.controller.discount import Discount
from neurochip.rtl.controller.knowledge_base import KnowledgeBase
from neurochip.rtl.controller.recognition import Recognition
from neurochip.rtl.controller.survey import Survey
from tests.generators.controller_specs import one_image_each

LETTERS = "abcdefghijklmnopqr"
"""More images than one group of the scan."""
UNIT = 256


def plan_of(names="abc", network=None, **keys):
    controller = {"actions": ["left", "right"], "reward_scale": 1, "reliable": 1} | keys
    network = one_image_each(names) | (network or {})
    spec = neurochip.parse({"name": "block", "network": network, "controller": controller})
    return ChipPlan(spec).stages["controller"]


def simulate(design, bench):
    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


async def pulse(ctx, signal):
    ctx.set(signal, 1)
    await ctx.tick()
    ctx.set(signal, 0)


async def clocks_until(ctx, flag, most):
    """Counted from the clock of the pulse that has just been given."""
    for clocks in range(1, most + 1):
        if ctx.get(flag):
            return clocks
        await ctx.tick()
    pytest.fail(f"no {flag.name} within {most} clocks")


async def read(ctx, port, row):
    ctx.set(port.addr, row)
    await ctx.tick()
    return ctx.get(port.data)


async def write(ctx, port, row, value):
    ctx.set(port.addr, row)
    ctx.set(port.data, value)
    await pulse(ctx, port.en)


async def remember(ctx, base, pair, **outcome):
    ctx.set(base.pair, pair)
    ctx.set(base.outcome, outcome)
    await pulse(ctx, base.remember)
    await ctx.tick()


@pytest.mark.parametrize("architecture", ["parallel", "folded"])
def test_recognition_lists_repeats_crowds_and_obeys_the_law(architecture):
    network = {"architecture": architecture}
    plan = plan_of(LETTERS, network, innate={"B": 3, "R": -5}, law={"Q": "left"})
    block = Recognition(plan)

    async def recognise(ctx, *images):
        if plan.takes_packets:
            for image in images:
                ctx.set(block.i.payload, {"address": image})
                await pulse(ctx, block.i.valid)
                assert ctx.get(block.receiving)
            ctx.set(block.i.payload, {"last": 1})
        else:
            ctx.set(block.i.payload, {"spikes": [n in images for n in range(len(LETTERS))]})
        await pulse(ctx, block.i.valid)
        await clocks_until(ctx, block.done, plan.recognition_cycles)
        await ctx.tick()
        flags = block.count, block.crowded, block.ruled, block.innate
        return list(ctx.get(block.images)), *map(ctx.get, flags)

    async def bench(ctx):
        assert await recognise(ctx, 1, 4, 17) == ([1, 4, 17, 1], 3, 0, 0, -2)
        assert await recognise(ctx, 0, 2, 3, 5, 17) == ([0, 2, 3, 5], 4, 1, 0, -5)
        assert await recognise(ctx, *range(18)) == ([16] * 4, 1, 0, 1, -2)
        assert await recognise(ctx) == ([plan.nothing] * 4, 1, 0, 0, 0)

    simulate(block, bench)


def test_the_knowledge_base_keeps_the_latest_outcomes_until_it_forgets():
    plan = plan_of(memory=2, images_at_once=1, hope=3)
    base = KnowledgeBase(plan)

    async def bench(ctx):
        for gain, tries in (7, 0b01), (-8, 0b10), (9, 0b11):
            await remember(ctx, base, 5, gain=gain)
            assert await read(ctx, base.tries, 5) == tries
        ring = [await read(ctx, base.outcomes, row) for row in (10, 11)]
        assert ring == [plan.outcome.pack(gain=gain) for gain in (9, -8)]
        await write(ctx, base.new_weight, 1, 77)
        assert await read(ctx, base.weights, 1) == 77

        await pulse(ctx, base.forget)
        await ctx.tick().repeat(plan.sweep_cycles - 1)
        assert ctx.get(base.erasing)
        await ctx.tick()
        assert not ctx.get(base.erasing)
        assert (await read(ctx, base.tries, 5), await read(ctx, base.outcomes, 11)) == (0, 0)
        assert [await read(ctx, base.weights, row) for row in range(5)] == [3 * UNIT] * 4 + [0]

    simulate(base, bench)


def test_the_survey_finds_the_mean_and_the_heaviest_that_is_left():
    plan = plan_of(innate={"C": 2})
    m = Module()
    m.submodules.survey = survey = Survey(plan)
    m.submodules.base = base = KnowledgeBase(plan)
    wiring.connect(m, survey.weights, base.weights)

    async def bench(ctx):
        for image, weight in enumerate([100, -400, 40]):
            await write(ctx, base.new_weight, image, weight)
        ctx.set(survey.images, [0, 1, 2, 0])
        ctx.set(survey.count, 3)
        for skip, heaviest in (0b000, 2), (0b100, 1), (0b110, 0):
            ctx.set(survey.skip, skip)
            await pulse(ctx, survey.start)
            assert await clocks_until(ctx, survey.done, 99) == plan.survey_cycles
            assert (ctx.get(survey.mean), ctx.get(survey.heaviest)) == (-40, heaviest)

    simulate(m, bench)


def test_the_appraisal_averages_outcomes_hopes_for_the_untried_and_learns_the_best():
    plan = plan_of(memory=2, images_at_once=1, horizon=2, hope=8)
    m = Module()
    m.submodules.appraisal = block = Appraisal(plan)
    m.submodules.base = base = KnowledgeBase(plan)
    for port in "tries", "outcomes", "weights", "new_weight":
        wiring.connect(m, getattr(block, port), getattr(base, port))

    async def appraise(ctx, learn):
        ctx.set(block.image, 1)
        ctx.set(block.learn, learn)
        await pulse(ctx, block.start)
        promises, clocks = [], 1
        while not ctx.get(block.done) and clocks <= plan.appraisal_cycles:
            promises += [ctx.get(block.promises.payload) / UNIT] * ctx.get(block.promises.valid)
            await ctx.tick()
            clocks += 1
        await ctx.tick()
        return promises, clocks

    async def bench(ctx):
        await remember(ctx, base, 2, gain=1, later=[0])  # 1 + 8 / 2
        await remember(ctx, base, 2, gain=-2, later=[plan.ended])
        assert (await appraise(ctx, learn=1))[0] == [1.5, 8]
        for _ in range(2):
            await remember(ctx, base, 3, gain=0, later=[1])
        # Under this action the image leads to itself, so its weight halves whenever it is learned.
        for learn, promise in (0, 4), (1, 4), (1, 2):
            assert await appraise(ctx, learn) == ([1.5, promise], plan.appraisal_cycles)

    simulate(m, bench)


def test_the_choice_totals_images_breaks_ties_explores_and_yields_to_the_law():
    plan = plan_of(actions={"x": 0, "y": [1, 3], "z": 2}, law={"B": "z"}, explore=0.5)
    block = Choice(plan)

    async def choose(ctx, *promises, random=0):
        ctx.set(block.random, random)
        await pulse(ctx, block.clear)
        for promise in promises:
            ctx.set(block.promises.payload, promise)
            await pulse(ctx, block.promises.valid)
        await ctx.tick()
        return ctx.get(block.action), ctx.get(block.output), ctx.get(block.reason)

    async def bench(ctx):
        assert await choose(ctx, 9, 6, -9, -9, 6, 9) == (1, 1, Reason.WEIGHED)
        assert await choose(ctx, 5, 5, 4) == (0, 0, Reason.WEIGHED)
        assert await choose(ctx, 5, 5, 4, random=1 << 31 | 1) == (1, 3, Reason.WEIGHED)
        ctx.set(block.learn, 1)
        assert await choose(ctx, 9, 6, -9, random=2) == (2, 2, Reason.RANDOM)
        ctx.set(block.ruled, 1)
        ctx.set(block.ruling_image, 1)
        assert await choose(ctx, 9, 6, -9) == (2, 2, Reason.LAW)

    simulate(block, bench)


def test_the_discount_takes_a_worth_a_clock_and_is_close_to_the_power():
    plan = plan_of(hold=16, horizon=8)
    block, worth = Discount(plan), -(1 << 20)

    async def bench(ctx):
        ctx.set(block.worth, worth)
        seen = []
        for steps in range(16 + plan.discount_cycles):
            ctx.set(block.steps, steps % 16)
            seen.append(ctx.get(block.discounted))
            await ctx.tick()
        exact = [worth * (7 / 8) ** steps for steps in range(16)]
        assert seen[plan.discount_cycles :] == pytest.approx(exact, rel=0.01)

    simulate(block, bench)


def test_the_core_is_ready_through_a_packet_and_its_worst_case_is_the_planned_latency():
    plan = plan_of("ab", {"architecture": "folded"}, images_at_once=2, memory=1, hold=2, hope=99)
    core = ControllerCore(plan)

    async def bench(ctx):
        latencies = []
        for _ in range(12):
            await clocks_until(ctx, core.idle, plan.clocks_per_tick)
            for word in {"address": 0}, {"address": 1}, {"last": 1, "learn": 1}:
                assert ctx.get(core.i.ready)
                ctx.set(core.i.payload, word)
                await pulse(ctx, core.i.valid)
                assert not ctx.get(core.idle)
            latencies.append(await clocks_until(ctx, core.o.valid, plan.latency_cycles))
        # The bound allows for filling a slot, which a full list does not need.
        assert max(latencies) == plan.latency_cycles - 1

    simulate(core, bench)
