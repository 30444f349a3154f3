"""The state port's rings: alone, under a parallel network, and behind a bus."""

import numpy as np
import pytest
from amaranth import ClockDomain, Module, Signal
from amaranth.sim import Simulator

import neurochip
from neurochip.chip_spec import registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.state_map import StateMap
from neurochip.chip_spec.stores import RING_BITS, RING_LANES, TURN_CYCLES, RegisterStore
from neurochip.golden_model.chain import model_of
from neurochip.rtl.bus.peripheral import Peripheral
from neurochip.rtl.cores import CoreChain
from neurochip.rtl.lib.logic import incremented, nudged, reaches
from neurochip.rtl.lib.storage import Registers
from neurochip.rtl.state_port import ACCESS_CYCLES, StatePort
from tests.generators.networks import layer
from tests.generators.tiny_specs import words_of

WIDTHS = {"long": [70, 0, 32, 64, 1], "short": [3, 1], "lone": [5], "plain": [9]}


def simulate(m, bench):
    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


def test_rings_are_bounded_and_hold_every_bit_once():
    widths = [200, 0, 17, 1, 33] * 9
    rings = RegisterStore("rows", widths, scanned=widths).rings
    bits = [(at.row, at.low + k) for ring in rings for at in ring.lanes for k in range(at.width)]
    assert bits == [(row, bit) for row, width in enumerate(widths) for bit in range(width)]
    assert max(sum(lane.width for lane in ring.lanes) for ring in rings) <= RING_BITS
    assert max(len(ring.lanes) for ring in rings) <= RING_LANES


def test_each_address_is_read_and_written_and_no_other_changes():
    stores = [RegisterStore(n, w, scanned=w if n != "plain" else ()) for n, w in WIDTHS.items()]
    state_map, m, rng = StateMap({"toy": stores}), Module(), np.random.default_rng(0)
    m.submodules.port = port = StatePort(state_map)
    held = {region.store.name: Registers(region.store) for region in state_map.regions}
    for each, host in zip(held.values(), port.hosts, strict=True):
        each.host = host
        for row, signal in enumerate(each.rows):
            each.drive(m, row, signal)
        each.serve(m)

    def drawn():
        rows = {n: [int.from_bytes(rng.bytes(9)) % (1 << w) for w in WIDTHS[n]] for n in WIDTHS}
        image = np.zeros(state_map.size, np.uint32)
        image[state_map.addresses()] = state_map.to_lanes({"toy": rows})
        return rows, image

    async def access(context, address, value=None):
        bus = port.bus
        context.set(bus.address, address)
        context.set(bus.write, value is not None)
        context.set(bus.w_data, value or 0)
        context.set(bus.start, 1)
        for _ in range(ACCESS_CYCLES + TURN_CYCLES + 1):
            *_, done, read = await context.tick().sample(bus.done, bus.r_data)
            context.set(bus.start, 0)
            if done:
                return read
        raise AssertionError(f"no answer from address {address}")

    async def bench(context):
        (rows, image), (_, new) = drawn(), drawn()
        for name, values in rows.items():
            for signal, value in zip(held[name].rows, values, strict=True):
                context.set(signal, value)
        for address in rng.permutation(state_map.size).tolist():
            assert await access(context, address) == image[address]
            await access(context, address, int(new[address]))
            image[address] = new[address]
            found = {name: [context.get(row) for row in each.rows] for name, each in held.items()}
            assert {"toy": found} == state_map.from_lanes(image[state_map.addresses()])

    simulate(m, bench)


@pytest.mark.parametrize("write", [False, True])
def test_a_reset_at_any_clock_of_a_turn_keeps_what_was_learned(write):
    spec = layer(3, on_fire="clear")
    model = model_of(spec)
    model.process(words_of(spec, 60))
    state = model.state()
    state["network"]["counts"][:] = 3, 12, 7
    plan, m = ChipPlan(spec, state), Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.ip = ip = Peripheral(CoreChain(plan, access=True), credits=1)
    network = ip.core.stages["network"]
    counts, history = network.neurons.counts, network.histories.history
    [base] = (r.base for r in plan.state_map.regions if r.store.name == "counts")

    def ask(context, register, write, data):
        context.set(ip.request.payload, {"index": register.index, "write": write, "data": data})
        context.set(ip.request.valid, 1)

    async def bench(context):
        cut_turns = 0
        for clocks in [*range(1, 12), *range(12, 72, 3)]:
            ask(context, registers.STATE_INDEX, 1, base + 1)
            await context.tick().until(ip.response.valid)
            context.set(history[0], 1)
            ask(context, registers.STATE_DATA, write, counts.plan.init[1])
            for _ in range(clocks):
                *_, answered = await context.tick().sample(ip.response.valid)
                if answered:
                    context.set(ip.request.valid, 0)
            cut_turns += context.get(ip.core.state.busy)
            context.set(domain.rst, 1)
            await context.tick()
            context.set(domain.rst, 0)
            context.set(ip.request.valid, 0)
            await context.tick().until(ip.i.ready)
            assert [context.get(row) for row in counts.rows] == counts.plan.init
            assert context.get(history[0]) == 0
        assert cut_turns > 20

    simulate(m, bench)


@pytest.mark.parametrize("bus", [{}, {"protocol": "wishbone", "own_clock": True}])
def test_a_network_of_rings_starts_cold_and_is_loaded_through_its_bus(bus):
    spec = layer(5, on_fire="clear", feedback=0.1).replace(bus=bus)
    model = model_of(spec)
    model.process(words_of(spec, 200))
    report = neurochip.cosimulate(
        spec, simulator="icarus", ticks=30, state=model.state(), cold_start=True
    )
    assert report.first_mismatch is None
    assert report.coverage["words loaded through the bus"] > 0


def test_counting_and_comparing_in_gates():
    m, bits, up, down = Module(), Signal(4), Signal(), Signal()

    async def bench(context):
        for value, step in np.ndindex(16, 4):
            for port, level in (bits, value), (up, step & 1), (down, step >> 1):
                context.set(port, level)
            assert context.get(nudged(bits, up, down)) == (value + (step & 1) - (step >> 1)) % 16
            assert context.get(incremented(bits)) == (value + 1) % 16
            assert [context.get(reaches(bits, n)) for n in range(18)] == [
                value >= n for n in range(18)
            ]

    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()
