"""cocotb tests in which cocotbext-axi drives the exported wrapper. test_axi.py runs them."""

import itertools
import json
import logging
import os
import random

import cocotb
import numpy as np
from amaranth.sim import Simulator
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotbext import axi

from neurochip.chip_spec import registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.words import from_integers, lanes, to_integers
from neurochip.golden_model.chain import model_of
from neurochip.host.dump import from_dump, to_dump
from neurochip.rtl.cores import core_of
from neurochip.sim.stimulus import Control
from tests.generators.samples import assert_same
from tests.generators.tiny_specs import apply, part, steps_of, tiny, words_of

CORE, BUS, CORE_CLOCK_PS = json.loads(os.environ["AXI_CASE"])
TICKS = 40 if CORE in ("folded", "controller") else 160
DRAINED = registers.EVENTS.mask("drained")
bench_test = cocotb.test(timeout_time=3, timeout_unit="ms")


def pauses(seed, share):
    """Random single clocks, and now and then a stall that outlasts every queue."""
    rng = random.Random(seed)
    while True:
        yield from [True] * 60 if rng.random() < 0.005 else [rng.random() < share]


class System:
    """The wrapper between AXI models. It starts blank, whatever the last test left."""

    @classmethod
    async def start(cls, dut, *, stalls):
        self = cls()
        self.dut = dut
        self.load(tiny(CORE, BUS))
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        dut.aresetn.value = 0
        Clock(dut.aclk, 10_000, "ps", impl="gpi").start(start_high=False)
        if CORE_CLOCK_PS:
            Clock(dut.core_clk, CORE_CLOCK_PS, "ps", impl="gpi").start(start_high=False)
        clocking = dut.aclk, dut.aresetn, False
        streams = (axi.AxiStreamBus.from_prefix(dut, prefix) for prefix in ("s_axis", "m_axis"))
        self.source = axi.AxiStreamSource(next(streams), *clocking, byte_lanes=1)
        self.sink = axi.AxiStreamSink(next(streams), *clocking, byte_lanes=1)
        self.lite = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axil"), *clocking)
        writes, reads = self.lite.write_if, self.lite.read_if
        channels = writes.aw_channel, writes.w_channel, writes.b_channel, reads.r_channel
        for seed, channel in enumerate([self.source, self.sink, *channels] if stalls else []):
            channel.set_pause_generator(pauses(seed, 0.4))
        await self.bus_reset()
        await self.write(registers.FORGET, 1)
        await self.rest()
        return self

    def load(self, spec):
        self.spec, self.plan, self.model = spec, ChipPlan(spec), model_of(spec)

    async def bus_reset(self):
        """One clock long, the shortest that there can be."""
        await FallingEdge(self.dut.aclk)
        self.dut.aresetn.value = 0
        await FallingEdge(self.dut.aclk)
        self.dut.aresetn.value = 1

    async def read(self, register):
        answer = await self.lite.read(register.offset, 4)
        assert answer.resp == axi.AxiResp.OKAY
        return int.from_bytes(answer.data, "little")

    async def write(self, register, value):
        answer = await self.lite.write(register.offset, int(value).to_bytes(4, "little"))
        assert answer.resp == axi.AxiResp.OKAY

    async def rest(self):
        while await self.read(registers.STATUS) != registers.STATUS.mask("idle"):
            pass

    async def state(self):
        await self.write(registers.STATE_INDEX, 0)
        size = await self.read(registers.STATE_WORDS)
        image = [await self.read(registers.STATE_DATA) for _ in range(size)]
        return from_dump(self.plan, np.array(image, np.uint32))

    async def restore(self, state):
        await self.write(registers.STATE_INDEX, 0)
        for word in to_dump(self.plan, state):
            await self.write(registers.STATE_DATA, word)

    def send(self, words):
        self.source.send_nowait(to_integers(self.plan.encode(words)))

    async def expect(self, results):
        """One frame in gives one frame out."""
        frame = await self.sink.recv()
        assert_same(self.plan.decode(from_integers(frame.tdata, self.plan.result.size)), results)

    async def run(self, words):
        self.send(words)
        await self.expect(self.model.process(words))


@bench_test
async def matches_the_model_under_gaps_and_backpressure(dut):
    system = await System.start(dut, stalls=True)
    for step in steps_of(system.spec, TICKS):
        if not isinstance(step, Control):
            await system.run(step)
        elif step is not Control.STATE:
            await system.write(getattr(registers, step.name), 1)
            apply(system.model, step)
    assert_same(await system.state(), system.model.state())
    assert system.sink.empty()


def bare_clocks(spec, words):
    """From the first output word of a bare core to its last, with a word always on offer."""
    core, given = core_of(spec), []
    waiting = to_integers(core.plan.encode(words))

    async def drive(context):
        for clock in itertools.count():
            left = bool(waiting)
            context.set(core.i.valid, left)
            context.set(core.i.payload.as_value(), waiting[0] if left else 0)
            *_, ready, valid, idle = await context.tick().sample(
                core.i.ready, core.o.valid, core.idle
            )
            given.extend([clock] * valid)
            del waiting[:ready]
            if idle and not left:
                return

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(drive)
    simulator.run()
    return given[-1] - given[0]


@bench_test
async def keeps_the_rate_of_the_bare_core(dut):
    system = await System.start(dut, stalls=False)
    words = words_of(system.spec, TICKS)
    for name in {"learn", "replay"} & set(words):  # Without these, some cores go faster.
        words[name][: TICKS // 2] = 0
    running, clock, given = cocotb.start_soon(system.run(words)), 0, []
    while not running.done():
        await RisingEdge(dut.aclk)
        clock += 1
        if dut.m_axis_tvalid.value and dut.m_axis_tready.value:
            given.append(clock)
    wrapped, bare = given[-1] - given[0], bare_clocks(system.spec, words)
    if CORE_CLOCK_PS:  # The slower clock sets the pace.
        assert wrapped <= bare * max(1, CORE_CLOCK_PS / 10_000) + 2
    else:
        assert wrapped == bare


@bench_test
async def register_accesses_fall_between_words(dut):
    system = await System.start(dut, stalls=True)
    running = cocotb.start_soon(system.run(words_of(system.spec, TICKS)))
    while not running.done():
        await system.write(registers.STATE_INDEX, 0)
        await system.read(registers.STATE_DATA)
    await running


@bench_test
async def continues_from_a_written_state(dut):
    system = await System.start(dut, stalls=False)
    for core in [CORE] if CORE != "folded" else ["rewired", "folded"]:
        system.load(tiny(core, BUS))
        words = words_of(system.spec, TICKS)
        system.model.process(part(words, 0, TICKS // 2))
        await system.restore(system.model.state())
        await system.run(part(words, TICKS // 2, TICKS))
        assert_same(await system.state(), system.model.state())


@bench_test
async def pauses_and_stops_learning(dut):
    system = await System.start(dut, stalls=False)
    words = part(words_of(system.spec, TICKS), 0, TICKS // 4)
    await system.write(registers.CONTROL, registers.CONTROL.mask("pause"))
    system.send(words)
    await ClockCycles(dut.aclk, 100)
    assert await system.read(registers.STATUS) == registers.STATUS.mask("idle")
    assert system.sink.idle() and system.sink.empty()
    await system.write(registers.CONTROL, 0)
    await system.expect(system.model.process(words | {"learn": 0 * words["learn"]}))
    assert_same(await system.state(), system.model.state())


@bench_test
async def a_reset_drops_stalled_results_and_keeps_what_was_learned(dut):
    system = await System.start(dut, stalls=False)
    words = words_of(system.spec, TICKS)
    await system.run(part(words, 0, TICKS // 2))
    system.sink.pause = True
    system.send(words | {"learn": 0 * words["learn"]})
    await ClockCycles(dut.aclk, 300)
    assert dut.m_axis_tvalid.value
    assert await system.read(registers.STATUS) & registers.STATUS.mask("owing") or CORE_CLOCK_PS
    await system.bus_reset()
    system.model.reset()
    system.sink.pause = False
    await system.run(part(words, TICKS // 2, TICKS))


@bench_test
async def identifies_itself_and_refuses_bad_accesses(dut):
    system = await System.start(dut, stalls=True)
    assert await system.read(registers.ID) == 0x4E434850
    assert await system.read(registers.TAG) == await system.read(registers.SPEC_HASH)
    for refused in (
        await system.lite.write(registers.ID.offset, bytes(4)),
        await system.lite.write(registers.CONTROL.offset, bytes(1)),
        await system.lite.write(registers.RESULT.offset, bytes(4)),
        await system.lite.read(registers.RESULT.offset, 4),
        await system.lite.read(registers.WORD.offset, 4),
        await system.lite.read(registers.FORGET.offset, 4),
    ):
        assert refused.resp == axi.AxiResp.SLVERR
    assert await system.read(registers.CONTROL) == registers.CONTROL.mask("learn")
    together = [cocotb.start_soon(system.read(registers.ID)) for _ in range(4)]
    await system.write(registers.TAG, 0xC0FFEE)
    assert [await task for task in together] == [0x4E434850] * 4
    await system.bus_reset()
    assert await system.read(registers.TAG) == 0xC0FFEE


@bench_test
async def an_index_out_of_range_is_an_error_and_an_event(dut):
    system = await System.start(dut, stalls=False)
    size, index = await system.read(registers.STATE_WORDS), registers.STATE_INDEX
    await system.write(registers.IRQ_ENABLE, registers.EVENTS.mask("refused"))
    await system.write(index, size - 2)
    assert [await system.read(registers.STATE_DATA) for _ in "ab"] == registers.stamp_of(
        system.plan
    )
    assert not dut.irq.value
    for refused in (
        await system.lite.read(registers.STATE_DATA.offset, 4),
        await system.lite.write(registers.STATE_DATA.offset, bytes(4)),
        await system.lite.write(index.offset, size.to_bytes(4, "little")),
        await system.lite.write(index.offset, (1 << 31).to_bytes(4, "little")),
    ):
        assert refused.resp == axi.AxiResp.SLVERR
    assert await system.read(index) == size and dut.irq.value
    await system.write(registers.EVENTS, registers.EVENTS.mask("refused"))
    await ClockCycles(dut.aclk, 2)
    assert not dut.irq.value


@bench_test
async def a_result_leaves_the_way_that_its_word_came(dut):
    system = await System.start(dut, stalls=True)
    plan, words, order = system.plan, words_of(system.spec, TICKS), []
    words = part(words, 0, 24)
    payloads, popped = plan.encode(words), []

    async def watch():
        """The order in which the two ways reach the core."""
        was_full = False
        while True:
            await RisingEdge(dut.aclk)
            full = bool(dut.mail.word_full.value)
            order.extend([False] * (was_full and not full))
            order.extend([True] * bool(dut.s_axis_tvalid.value and dut.s_axis_tready.value))
            was_full = full

    cocotb.start_soon(watch())
    system.send(part(words, 6, 24))
    for payload in payloads[:6]:
        for lane in payload:
            await system.write(registers.WORD, lane)
        while not (events := await system.read(registers.EVENTS)) & DRAINED:
            if events & registers.EVENTS.mask("result"):
                popped += [
                    await system.read(registers.RESULT) for _ in range(lanes(plan.result.size))
                ]
    streamed = from_integers((await system.sink.recv()).tdata, plan.result.size)

    by_stream = np.array(order)
    turns = np.argsort(np.argsort(by_stream, kind="stable"))
    results = system.model.process({name: field[turns] for name, field in words.items()})
    popped = np.array(popped, np.uint32).reshape(-1, lanes(plan.result.size))
    for given, chosen in (streamed, by_stream), (popped, ~by_stream):
        assert_same(plan.decode(given), {k: np.asarray(v)[chosen] for k, v in results.items()})
