"""Claims about the folded cores, each followed through one row of its RAMs."""

from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib.data import ArrayLayout

from neurochip.chip_spec.network.folded import READ, WRITE
from neurochip.chip_spec.network.tables import WRITE_BEHIND
from neurochip.rtl.formal.monitor import Monitor, case, implies, ones
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import Progress
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import select
from neurochip.rtl.network.folded import FoldedCore
from neurochip.rtl.network.layer import LayerCore
from neurochip.rtl.network.neuron_claims import Watched, claim_neurons, may_be_active
from neurochip.rtl.network.packer import Packer
from neurochip.rtl.network.sweep import Sweep


def watch_folded(monitor: Monitor, core: FoldedCore) -> Progress:
    """One neuron, whose slot and lane the solver chooses, with any wiring and any profile."""
    sizes, past = core.plan.sizes, monitor.past
    slot = monitor.any_constant(len(core.counts.write.addr), usual=sizes.inputs)
    lane = monitor.any_constant(sizes.lanes.bit_length(), usual=0)
    monitor.assume((slot >= sizes.inputs) & (slot < sizes.slots) & (lane < sizes.lanes))

    def own(row: Value) -> Value:
        return _part(row, sizes.lanes, lane)

    wiring: Any = struct(sizes.wiring)(own(watch_row(monitor, core.wiring, slot)))
    profile: Any = struct(sizes.profile)(watch_row(monitor, core.profiles, wiring.profile))
    count = own(watch_row(monitor, core.counts, slot))
    watch_row(monitor, core.recovering, slot)
    history, *_ = [
        watch_row(monitor, ram, slot if sizes.feedback else None) for ram in core.histories
    ]
    if core.packer:
        watch_row(monitor, core.packer.ram)
    monitor.drive(core)
    monitor.assume(profile.train_at <= profile.count_max)

    write, windows = core.histories[0].write, []
    for place, synapse in enumerate(wiring.synapses):
        ports = [ram.reads[place - sizes.reads] for ram in core.histories]
        row = own(Cat(port.data for port in ports))
        if sizes.feedback:
            collided = past(write.en & (write.addr == own(Cat(port.addr for port in ports))))
            row = _part(Mux(collided, past(write.data), row), sizes.lanes, synapse.lane)
        taps = past(row, WRITE_BEHIND) >> synapse.lag
        taps = Cat(taps[k] & (synapse.extra >= k) for k in range(sizes.longest_stretch))
        windows.append(synapse.used & may_be_active(taps, synapse.invert, profile.clears))
    total, before = ones(Cat(windows)), past(count)
    starts = profile.suffices_from
    enough = Cat((total > k) & (before >= starts[k]) for k in range(sizes.synapses)).any()

    stored = core.recovering.write
    if sizes.feedback:
        fired = own(history)[0]
    else:  # There is no history to find it in.
        fired = past(own(Cat(neuron.output for neuron in core.neurons)) & ~core.sweep.wiping, 2)
    neuron = Watched(
        count=count,
        legal=count <= profile.count_max,
        count_max=profile.count_max,
        train_at=profile.train_at,
        forgetting=past(core.sweep.forgetting) & (count == 0),
        fires=past(stored.en & (stored.addr == slot)) & fired,
        supported=enough | profile.shows_formed,
    )
    claim_neurons(monitor, [neuron], Const(1), learns=True)
    return _progress(monitor, core, core.packer)


def _part(row: Value, parts: int, index: Value) -> Value:
    """As a tree of multiplexers would pick it, which reads an index past the end as a lower one."""
    layout: Any = ArrayLayout(len(row) // parts, parts)
    return select(layout(row), index)


def watch_layer(monitor: Monitor, core: LayerCore) -> Progress:
    """It has no counts. One input, chosen by the solver, is followed into its history."""
    ram, sweep, past = core.history, core.sweep, monitor.past
    chosen = monitor.any_constant(len(ram.write.addr), usual=0)
    monitor.assume(chosen < core.plan.inputs)
    history = watch_row(monitor, ram, chosen)
    for table in core.wiring.rams.values():
        watch_row(monitor, table)
    monitor.drive(core)

    visited = monitor.trail(sweep.at_input & (sweep.slot == chosen), READ + 1, reset=True)[-1]
    shifted = Mux(past(sweep.wiping), history == 0, history[1:] == past(history)[:-1])
    kept = ~visited | past(sweep.forgetting & ~sweep.wiping)
    holds = Mux(kept, history == past(history), shifted) | past(monitor.reset) | monitor.first_clock
    name = "a history moves on by one tick in its input's turn, and at no other time"
    monitor.claim(name, holds, visited & ~kept & history[0], "a pulse enters a history")
    return _progress(monitor, core)


def _progress(
    monitor: Monitor, core: FoldedCore | LayerCore, packer: Packer | None = None
) -> Progress:
    """One sweep at a time: it is at the inputs, pausing, or at the neurons and their packet."""
    sweep, plan, slot = core.sweep, core.plan, core.sweep.slot
    monitor.lemma(implies(sweep.visiting, slot < plan.slots))
    monitor.lemma(sweep.at_input == sweep.visiting & (slot < plan.inputs))
    monitor.lemma(sweep.at_last_input == sweep.visiting & (slot == plan.inputs - 1))
    monitor.lemma(sweep.at_last == sweep.visiting & (slot == plan.slots - 1))
    monitor.lemma(implies(sweep.pausing.any(), slot == plan.inputs))
    late, left_then = _packed(monitor, sweep, packer) if packer else _unpacked(monitor, sweep)
    monitor.lemma(ones(Cat(sweep.at_input, sweep.pausing, late)) == sweep.busy)

    after_inputs = plan.latency_cycles - plan.inputs - 1
    left = case(
        (sweep.at_input, plan.latency_cycles - 1 - slot),
        *((sweep.pausing[k], after_inputs - k) for k in range(plan.pause)),
        (late.any(), left_then),
    )
    ticking = sweep.busy & ~sweep.wiping & ~sweep.forgetting
    inside = monitor.inside.part("sweep")
    monitor.lemma(implies(ticking, ~inside["wipe_due"] & ~inside["forget_due"]))
    return Progress(ticking + (core.o.valid & core.o.payload.last), left)


def _unpacked(monitor: Monitor, sweep: Sweep) -> tuple[Value, Value]:
    """Flags of which one is high from the first neuron's turn on, and the clocks that are left."""
    at_neuron = sweep.visiting & ~sweep.at_input
    leaving = monitor.trail(sweep.at_last, WRITE, reset=True)
    return Cat(at_neuron, leaving), case(
        (at_neuron, sweep.plan.slots - sweep.slot + WRITE),
        *((leaving[k], WRITE - k) for k in range(WRITE)),
    )


def _packed(monitor: Monitor, sweep: Sweep, packer: Packer) -> tuple[Value, Value]:
    """The same for several lanes. The packer's reader is behind the sweep, so it ends later."""
    m, plan, holds, lanes = monitor.m, sweep.plan, packer.holds, len(packer.spikes)
    slots, depth = plan.neuron_slots, len(holds)
    entering = monitor.trail(sweep.pausing[-1], WRITE + 1, reset=True)
    reading, crowded = holds.any(), ones(packer.pending) > 1
    # Since the first neuron's turn, up to when the last slot has reached the packer.
    passed = slots + WRITE + 1
    clocks, steps = Signal(range(passed + 1)), Signal(range(slots + depth))
    m.d.sync += clocks.eq(Mux(entering.any() | reading, clocks + (clocks != passed), 0))
    m.d.sync += steps.eq(Mux(reading, steps + ~crowded, 0))

    def run(begun: Value, age: Value, first: int) -> Value:
        return begun & (age >= first) & (age < first + slots)

    at_neuron, begun = sweep.visiting & ~sweep.at_input, entering.any() | reading
    behind = monitor.trail(at_neuron, WRITE, reset=True)
    for lemma in (
        Cat(at_neuron, behind) == Cat(run(begun, clocks, k) for k in range(WRITE + 1)),
        implies(at_neuron, sweep.slot == plan.inputs + clocks),
        *(implies(entering[k], clocks == k) for k in range(WRITE + 1)),
        holds == Cat(run(reading, steps, k) for k in range(depth)),
        implies(holds[0], packer.ram.read.addr == steps),
        implies(reading, (clocks == passed) | (clocks < passed) & (clocks > steps + WRITE)),
        implies(packer.pending.any(), holds[-1]),
    ):
        monitor.lemma(lemma)

    after_filling = slots * lanes + 1
    turns = Mux(crowded, ones(packer.pending), 1)
    return Cat(entering, reading, packer.finished), case(
        (entering.any(), WRITE + depth + after_filling - clocks),
        (holds[-1], (slots + depth - 2 - steps) * lanes + turns + 1),
        (reading, depth - 1 + after_filling - steps),
        (packer.finished, 1),
    )
