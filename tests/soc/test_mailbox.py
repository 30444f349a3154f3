"""Words and results that are wider than the bus."""

from amaranth.sim import Simulator

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.registers import RESET, RESULT, WORD
from neurochip.rtl.bus.mailbox import Mailbox
from tests.generators.classifiers import classifier

WIDE = classifier(70, bus={"protocol": "wishbone"}).replace(classifier=None)


def test_three_lanes_each_way_match_the_model():
    report = neurochip.cosimulate(WIDE, ticks=30, simulator="icarus")
    assert (report.ticks, report.mismatches) == (30, 0)


def test_reset_drops_half_a_word_and_a_full_mailbox_refuses_more():
    mailbox = Mailbox(ChipPlan(WIDE), 2, streams=False)

    async def access(context, register, value=None):
        fields = {"index": register.index, "write": value is not None, "data": value or 0}
        context.set(mailbox.request.payload, fields)
        context.set(mailbox.request.valid, 1)
        [answer] = (
            await context.tick().sample(mailbox.response.payload).until(mailbox.request.ready)
        )
        context.set(mailbox.request.valid, 0)
        return "refused" if answer.error else answer.data

    async def bench(context):
        context.set(mailbox.core_request.ready, 1)
        context.set(mailbox.from_core.payload.as_value(), 7 << 64 | 6 << 32 | 5)
        context.set(mailbox.from_core.valid, 1)
        await access(context, WORD, 9)
        assert await access(context, RESULT) == 5
        await access(context, RESET, 1)
        await context.tick()  # A real core takes longer than that over its answer.
        assert [await access(context, RESULT) for _ in range(3)] == [5, 6, 7]
        refusals = [await access(context, WORD, lane) == "refused" for lane in (1, 2, 3, 4)]
        assert refusals == [False, False, False, True]
        assert context.get(mailbox.to_core.valid)
        assert context.get(mailbox.to_core.payload.word.as_value()) == 3 << 64 | 2 << 32 | 1

    simulator = Simulator(mailbox)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
