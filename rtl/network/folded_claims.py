"""Claims about the folded cores, each followed through one row of its RAMs."""

from typing import Any

from amaranth import Cat, Const, Mux

from neurochip.chip_spec.network.folded import PAUSE, READ
from neurochip.chip_spec.network.tables import WRITE_BEHIND
from neurochip.rtl.formal.monitor import Monitor, case, implies, ones
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import Progress
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.network.folded import FoldedCore
from neurochip.rtl.network.layer import LayerCore
from neurochip.rtl.network.neuron_claims import Watched, claim_neurons, may_be_active


def watch_folded(monitor: Monitor, core: FoldedCore) -> Progress:
    """One slot, chosen by the solver, with any wiring and any profile."""
    sizes, past = core.plan.sizes, monitor.past
    slot = monitor.any_constant(len(core.counts.write.addr), usual=sizes.inputs)
    monitor.assume((slot >= sizes.inputs) & (slot < sizes.slots))
    wiring: Any = struct(sizes.wiring)(watch_row(monitor, core.wiring, slot))
    profile: Any = struct(sizes.profile)(watch_row(monitor, core.profiles, wiring.profile))
    count, history = watch_row(monitor, core.counts, slot), watch_row(monitor, core.history, slot)
    watch_row(monitor, core.recovering, slot)
    monitor.drive(core)
    monitor.assume(profile.train_at <= profile.count_max)

    ram, windows = core.history, []
    for lane, port in zip(wiring.synapses, ram.reads[1:], strict=False):
        collided = past(ram.write.en & (ram.write.addr == port.addr))
        source = past(Mux(collided, past(ram.write.data), port.data), WRITE_BEHIND)
        taps = source >> lane.lag
        taps = Cat(taps[k] & (lane.extra >= k) for k in range(sizes.longest_stretch))
        windows.append(lane.used & may_be_active(taps, lane.invert, profile.clears))
    total, before = ones(Cat(windows)), past(count)
    starts = profile.suffices_from
    enough = Cat((total > k) & (before >= starts[k]) for k in range(sizes.synapses)).any()
    written = past(ram.write.en & (ram.write.addr == slot))
    neuron = Watched(
        count=count,
        legal=count <= profile.count_max,
        count_max=profile.count_max,
        train_at=profile.train_at,
        forgetting=past(core.sweep.forgetting) & (count == 0),
        fires=written & history[0],
        supported=enough | profile.shows_formed,
    )
    claim_neurons(monitor, [neuron], Const(1), learns=True)
    return sweep_progress(monitor, core)


def watch_layer(monitor: Monitor, core: LayerCore) -> Progress:
    """It has no counts. One input, chosen by the solver, is followed into its history."""
    ram, sweep, past = core.history, core.sweep, monitor.past
    chosen = monitor.any_constant(len(ram.write.addr), usual=0)
    monitor.assume(chosen < core.plan.inputs)
    history = watch_row(monitor, ram, chosen)
    for table in core.wiring.rams.values():
        watch_row(monitor, table)
    monitor.drive(core)
    monitor.lemma(sweep.at_input == sweep.visiting & (sweep.slot < core.plan.inputs))

    visited = monitor.trail(sweep.at_input & (sweep.slot == chosen), READ + 1, reset=True)[-1]
    shifted = Mux(past(sweep.wiping), history == 0, history[1:] == past(history)[:-1])
    kept = ~visited | past(sweep.forgetting & ~sweep.wiping)
    holds = Mux(kept, history == past(history), shifted) | past(monitor.reset) | monitor.first_clock
    name = "a history moves on by one tick in its input's turn, and at no other time"
    monitor.claim(name, holds, visited & ~kept & history[0], "a pulse enters a history")
    return sweep_progress(monitor, core)


def sweep_progress(monitor: Monitor, core: FoldedCore | LayerCore) -> Progress:
    """One sweep at a time: it is visiting, pausing, or its last slot is on its way out."""
    sweep, inputs, slots = core.sweep, core.plan.inputs, core.plan.slots
    leaving = monitor.trail(sweep.at_last, WRITE_BEHIND + 2, reset=True)
    monitor.lemma(ones(Cat(sweep.visiting, sweep.pausing, leaving)) == sweep.busy)
    monitor.lemma(implies(sweep.visiting, sweep.slot < slots))
    monitor.lemma(implies(sweep.pausing.any(), sweep.slot == inputs))
    after_last = len(leaving) + 1
    left = case(
        (sweep.visiting, slots - 1 - sweep.slot + Mux(sweep.slot < inputs, PAUSE, 0) + after_last),
        *((sweep.pausing[k], PAUSE - 1 - k + slots - inputs + after_last) for k in range(PAUSE)),
        *((leaving[k], len(leaving) - k) for k in range(len(leaving))),
    )
    ticking = sweep.busy & ~sweep.wiping & ~sweep.forgetting
    inside = monitor.inside.part("sweep")
    monitor.lemma(implies(ticking, ~inside["wipe_due"] & ~inside["forget_due"]))
    return Progress(ticking + (core.o.valid & core.o.payload.last), left)
