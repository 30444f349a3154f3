"""The microphones' receivers and the gate, clock by clock."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from benchmarks.harness import example
from neurochip.chip_spec.board_plan import BoardPlan, Timing
from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.board.gate import Gate, Loudness
from neurochip.rtl.board.microphone import I2sReceiver, PdmReceiver

SPEECH = example("speech")


def plan_of(type="i2s", **keys):
    pins = {"clock": "pin:1", "data": "pin:2"} | ({"select": "pin:3"} if type == "i2s" else {})
    return BoardPlan(ChipPlan(SPEECH.replace(board={"microphone": {"type": type} | pins | keys})))


def simulate(block, bench):
    simulator = Simulator(block)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def received(receiver, clocks, drive):
    """`drive(clock, select)` gives the data pin at once; a synchroniser makes it two clocks old."""
    samples = []

    async def bench(ctx):
        line = [0, 0]
        for _ in range(clocks):
            line.append(drive(ctx.get(receiver.clock), ctx.get(receiver.select)))
            ctx.set(receiver.data, line.pop(0))
            await ctx.tick()
            if ctx.get(receiver.o.valid):
                samples.append(ctx.get(receiver.o.payload))

    simulate(receiver, bench)
    return samples


@pytest.mark.parametrize(("divider", "channel", "gain"), [(2, "left", 1), (5, "right", 256)])
def test_i2s_takes_the_top_bits_of_its_channel(divider, channel, gain):
    frames = np.random.default_rng(0).integers(-(1 << 23), 1 << 23, (4, 2))
    # A frame's first bit comes a clock after `select` has changed.
    line = "0" + "".join(f"{value & 0xFFFFFF:024b}" + "1" * 8 for value in frames.flat)
    falls, before = 0, 0

    def drive(clock, select):
        nonlocal falls, before
        falls, before = falls + (before and not clock), clock
        assert select == falls // 32 % 2
        return int(line[falls])

    receiver = I2sReceiver(plan_of(channel=channel, gain=gain), Timing(1e6, divider, 64))
    wanted = frames[:, int(channel == "right")] * gain >> 8
    assert received(receiver, 4 * 64 * divider, drive) == wanted.tolist()


@pytest.mark.parametrize(("divider", "channel"), [(2, "left"), (3, "right")])
def test_pdm_is_three_moving_sums_and_a_treble_lift(divider, channel):
    ratio, count = 16, 24
    bits = np.random.default_rng(1).random((ratio * count + 2, 2)) < 0.5
    bits[100:250] = True  # Full scale, which must not wrap.
    edges, before = 0, 0

    def drive(clock, _):
        nonlocal edges, before
        edges, before = edges + (clock != before), clock
        return int(bits.flat[edges])

    receiver = PdmReceiver(plan_of("pdm", channel=channel), Timing(1e6, divider, ratio))
    found = np.array(received(receiver, ratio * count * divider, drive))
    wanted = 2.0 * bits[:, int(channel == "right")] - 1
    for _ in range(3):
        wanted = np.convolve(wanted, np.ones(ratio) / ratio)
    # Each of the three sums is a bit behind the one before.
    wanted = np.convolve(wanted[ratio - 4 :: ratio], [-0.25, 1.5, -0.25]) * 32768
    assert len(found) > 20 and np.abs(found - wanted[: len(found)]).max() <= 1


def test_the_gate_gives_each_word_whole_with_its_margins_and_no_more():
    plan = plan_of(margin_ms=1, hang_ms=5)  # 8 and 40 samples.
    gate, words, rng = Gate(plan), [], np.random.default_rng(2)
    loud = {*range(20, 30), *range(65, 70), *range(150, 155)}  # The first gap is short of 40.

    async def bench(ctx):
        for clock in range(220 * 6):
            ctx.set(gate.i.payload, clock // 6)
            ctx.set(gate.i.valid, clock % 6 == 5)
            ctx.set(gate.loud, clock // 6 in loud)
            ctx.set(gate.o.ready, ready := int(rng.random() < 0.6))
            if ready and ctx.get(gate.o.valid):
                word = ctx.get(gate.o.payload)
                words.append("end" if word.end else "pause" if word.pause else word.sample)
            await ctx.tick()

    simulate(gate, bench)
    closing = ["pause"] * (SPEECH.encoder.tail - 1) + ["end"]
    assert words == [*range(12, 77), *closing, *range(142, 162), *closing]


def test_a_sudden_sound_is_loud_while_it_lasts_and_noise_is_not():
    loudness, loud = Loudness(plan_of()), []
    sizes = np.r_[[300] * 500, [3000] * 600, [300] * 400]
    rumble = 800 * np.sin(np.arange(len(sizes)) / 60) * (np.arange(len(sizes)) > 350)

    async def bench(ctx):
        for index, size in enumerate(sizes):
            ctx.set(loudness.settled, index > 300)
            ctx.set(loudness.i.payload, int(size * (-1) ** index + rumble[index]))
            for valid in 1, 0:
                ctx.set(loudness.i.valid, valid)
                await ctx.tick()
            loud.append(ctx.get(loudness.loud))

    simulate(loudness, bench)
    rises, falls = np.flatnonzero(np.diff(loud))
    assert 500 < rises < 540 and 1100 < falls < 1400
