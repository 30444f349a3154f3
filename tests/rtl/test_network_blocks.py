"""Each block of the two cores alone, at its ports."""

import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.network.folded import PAUSE
from neurochip.rtl.network.control import Control
from neurochip.rtl.network.folded_neuron import FoldedNeuron
from neurochip.rtl.network.histories import Histories
from neurochip.rtl.network.intake import Intake
from neurochip.rtl.network.leak import LeakTimer
from neurochip.rtl.network.neurons import Neurons
from neurochip.rtl.network.sources import SourceReader
from neurochip.rtl.network.sweep import Sweep
from tests.generators.samples import network

PAIR = {
    "name": "n",
    "train_at": 2,
    "synapses": [{"from": "a", "delay": 1, "stretch": 2}, {"from": "b"}],
}
ECHO = {"name": "echo", "train_at": 0, "synapses": [{"from": "n", "delay": 1}], "gate": "b"}


def plan_of(*neurons, **keys):
    return ChipPlan(network(list(neurons or [PAIR]), **keys)).stages["network"]


def trace(block, clocks, drive, *probes, reset_at=None):
    """What each probe shows in each clock. `drive` has pairs of a port and its values, then 0."""
    m, seen = Module(), []
    m.domains.sync = domain = ClockDomain()
    m.submodules.block = block

    async def bench(ctx):
        for clock in range(clocks):
            ctx.set(domain.rst, clock == reset_at)
            for port, values in drive:
                ctx.set(port, values[clock] if clock < len(values) else 0)
            seen.append([ctx.get(probe) for probe in probes])
            await ctx.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return [list(column) for column in zip(*seen, strict=True)]


def highs(*traces):
    return [np.flatnonzero(values).tolist() for values in traces]


def test_the_leak_timer_counts_only_ticks_that_learn_and_starts_again_at_reset():
    timer = LeakTimer(plan_of(leak_period=3))
    drive = [(timer.last_phase, [2] * 12), (timer.learning, [1, 0, 1, 1, 1, 1, 0, 1, 1, 1, 1])]
    assert highs(*trace(timer, 12, drive, timer.due, reset_at=6)) == [[3, 9]]


def test_control_takes_a_tick_through_every_region():
    plan = plan_of(*(PAIR | {"name": f"n{n}"} for n in range(17)))
    control = Control(plan)
    drive = [(control.valid, [1, 1]), (control.learn, [0, 1])]
    probes = control.entering[0].shifting, control.firing[0].shifting, control.firing[1].learning
    seen = highs(*trace(control, 7, drive, *probes, control.done, control.idle))
    assert seen == [[1, 2], [3, 4], [4], [plan.latency_cycles, 5], [0, 5, 6]]


def test_control_takes_no_word_while_the_counts_empty():
    control = Control(plan_of(PAIR | {"train_at": 3}))
    probes = ~control.ready, control.firing[0].forgetting, control.done
    drive = [(control.forget, [1]), (control.valid, [0, 1, 1, 1])]
    assert highs(*trace(control, 9, drive, *probes)) == [[1, 2, 3], [2, 3, 4], []]


def test_histories_delay_and_stretch_the_inputs_and_keep_the_outputs():
    block = Histories(plan_of(PAIR | {"on_fire": "mask"}, ECHO))
    drive = [
        (block.pulses, [0b11]),
        (block.outputs, [0, 0, 0, 0b01]),
        (block.entering[0].shifting, [0] + [1] * 8),
        (block.firing[0].shifting, [0, 0, 0] + [1] * 6),
    ]
    read = block.read
    probes = read.windows_0_stretch_2, read.windows_1_stretch_1, read.taps_1, read.taps_2[1]
    assert highs(*trace(block, 9, drive, *probes, block.spikes)) == [[3, 4], [2], [3], [5], [4]]


def test_a_neuron_of_the_bank_fires_once_trained_and_only_through_its_gate():
    bank = Neurons(plan_of(PAIR | {"on_fire": "mask"}, ECHO))
    drive = [
        (bank.read.windows_0_stretch_2, [1, 1, 1, 1, 1]),
        (bank.read.windows_1_stretch_1, [1, 0, 1, 1, 1]),
        (bank.read.taps_2, [0b10, 0b10, 0b01]),
        (bank.read.taps_1, [0, 1, 1]),
        (bank.firing[0].shifting, [1] * 7),
        (bank.firing[0].learning, [1] * 7),
    ]
    # The first hit only counts, and the spike at 3 masks the hit at 4.
    assert highs(*trace(bank, 7, drive, bank.outputs[0], bank.outputs[1])) == [[3, 5], [1]]


def test_a_leading_neuron_takes_one_event_once_and_counts_it_a_stage_later():
    bank = Neurons(plan_of(PAIR | {"synapses": [{"from": "a", "stretch": 4}]}))
    summing, firing = bank.summing[0], bank.firing[0]
    drive = [
        (bank.read.coming_0, [0b001, 0b010, 0b101, 0b010, 0b100]),
        *((port, [0] + [1] * 7) for port in (summing.shifting, summing.learning)),
        (summing.entering, [1] * 7),
        (firing.shifting, [0, 0] + [1] * 7),
    ]
    hits, counts, spikes = trace(
        bank, 8, drive, bank.recovering[0][0], bank.counts[0], bank.outputs
    )
    assert highs(hits, spikes) == [[2, 4], [4]]
    assert counts == [0, 0, 0, 0b01, 0b01, 0b11, 0b11, 0b11]


def test_a_sweep_pauses_between_the_inputs_and_the_neurons():
    sweep = Sweep(plan_of(PAIR, ECHO, architecture="folded"))
    drive = [(sweep.start, [1]), (sweep.finished, [0] * 11 + [1])]
    probes = sweep.visiting, sweep.at_input, sweep.at_last, sweep.ready
    slots, *flags = trace(sweep, 13, drive, sweep.slot, *probes)
    visits = [1, 2, 3 + PAUSE, 4 + PAUSE]
    assert highs(*flags) == [visits, [1, 2], visits[-1:], [0, 12]]
    assert [slots[clock] for clock in visits] == [0, 1, 2, 3]


def test_a_sweep_that_forgets_starts_again_after_a_reset():
    sweep = Sweep(plan_of(architecture="folded"))
    seen = trace(sweep, 6, [(sweep.forget, [1])], sweep.forgetting, sweep.wiping, reset_at=2)
    assert highs(*seen) == [[2, 4, 5], [4, 5]]


def test_the_intake_gives_a_pulse_at_a_time_and_leaks_every_period():
    intake = Intake(plan_of(architecture="folded", leak_period=2))
    drive = [
        (intake.word.pulses.as_value(), [0b10, 0, 0, 0, 0b01]),
        *((port, [1, 0, 0, 0, 1]) for port in (intake.word.learn, intake.valid, intake.ready)),
        (intake.advance, [0, 0, 1, 0, 0, 0, 1]),
        (intake.leak_period, [2] * 8),
    ]
    assert highs(*trace(intake, 8, drive, intake.pulse, intake.leaking)) == [[3, 4, 5, 6], [6, 7]]


def test_a_source_that_is_being_written_is_read_from_the_write_port():
    reader = SourceReader(plan_of(architecture="folded"))
    port, write = reader.reads[0], reader.write
    drive = [
        (reader.wiring.synapses[0].source, [1, 2, 2]),
        (port.data, [0, 5, 6, 7]),
        (write.addr, [2, 2, 2]),
        (write.en, [1, 1, 0]),
        (write.data, [8, 9, 10]),
    ]
    seen = trace(reader, 5, drive, port.addr, reader.sources[0])
    assert seen == [[1, 2, 2, 0, 0], [0, 0, 5, 9, 7]]


@pytest.mark.parametrize(
    ("a", "count", "recovering", "then"),
    [
        (0b010, 0, 0, [0, 1, 1]),  # A hit counts, and clears the latches.
        (0b100, 1, 0, [1, 2, 1]),  # The hit that trains also fires.
        (0b010, 2, 1, [1, 2, 1]),  # The count saturates.
        (0b100, 2, 1, [0, 2, 0]),  # The stretched pulse has been cleared.
        (0b001, 1, 0, [0, 0, 0]),  # The pulse is too early, so the count leaks.
    ],
)
def test_the_folded_neuron_gives_its_new_state_after_three_clocks(a, count, recovering, then):
    plan = plan_of(architecture="folded")
    neuron = FoldedNeuron(plan)
    drive = [
        (neuron.wiring.as_value(), plan.tables["wiring"][-1:]),
        (neuron.profile.as_value(), plan.tables["profiles"][:1]),
        (neuron.sources[0], [a]),
        (neuron.sources[1], [1]),
        (neuron.count, [count]),
        (neuron.recovering, [recovering]),
        (neuron.learning, [1] * 4),
        (neuron.leaking, [1] * 4),
    ]
    probes = neuron.is_output, neuron.output, neuron.next_count, neuron.next_recovering
    assert [values[3] for values in trace(neuron, 4, drive, *probes)] == [1, *then]
