"""Claims about neurons. The monitors count in plain binary and share no logic with the cores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value

from neurochip.chip_spec.network.folded import PAUSE, READ
from neurochip.chip_spec.network.parallel import CountCode
from neurochip.chip_spec.network.tables import WRITE_BEHIND
from neurochip.rtl.formal.monitor import Monitor, case, implies, ones
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import Progress, watch_streams
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.network.folded import FoldedCore
from neurochip.rtl.network.layer import LayerCore
from neurochip.rtl.network.parallel import ParallelCore


@dataclass(frozen=True)
class _Watched:
    """One neuron in one clock."""

    count: Value
    legal: Value  # The count is one that a model could have.
    count_max: Value | int
    train_at: Value | int
    forgetting: Value
    fires: Value
    """A spike, or a raised `formed` output, is in the history for the first time."""
    supported: Value
    """The windows behind that spike were enough."""


def watch(monitor: Monitor, core: ParallelCore | FoldedCore | LayerCore) -> None:
    if isinstance(core, FoldedCore):
        watch_streams(monitor, core, _watch_folded(monitor, core))
    elif isinstance(core, LayerCore):
        watch_streams(monitor, core, _watch_layer(monitor, core))
    else:
        _watch_parallel(monitor, core)
        watch_streams(monitor, core, None)


def _watch_parallel(monitor: Monitor, core: ParallelCore) -> None:
    monitor.drive(core)
    network, past = core.plan.network, monitor.past
    inputs, rows = len(network.inputs), core.histories.history.rows
    monitor.start_anywhere(*rows, *core.neurons.counts.rows, *core.neurons.recovering.rows)
    forgetting = monitor.trail(core.forget, core.plan.sweep_cycles + 2).any()

    # The histories as they stood for the tick whose result is at the output.
    then = [past(row, 2 if source < inputs else 1) for source, row in enumerate(rows)]
    ticked = monitor.trail(core.i.valid & core.i.ready, 2, reset=True)[-1]
    newest = [past(core.i.payload.pulses[source], 2) for source in range(inputs)]
    shifts = [
        implies(ticked, row == Cat(pulse, past(row))[: len(row)])
        for pulse, row in zip(newest, rows, strict=False)
    ] + [implies(core.o.valid, row[1:] == past(row)[:-1]) for row in rows[inputs:]]

    watched = []
    for index, (neuron, counter) in enumerate(zip(network.neurons, core.plan.codes, strict=True)):
        code, own = core.neurons.counts[index], rows[inputs + index]
        count = Signal(range(2 * neuron.count_max + 2))
        value, whole = _decoded(counter, code)
        monitor.m.d.comb += count.eq(value)
        windows = []
        for synapse in neuron.synapses:
            taps = then[network.source_index[synapse.source]][synapse.delay :][: synapse.stretch]
            windows.append(_may_be_active(taps, synapse.invert, neuron.on_fire == "clear"))
        total, before = ones(Cat(windows)), past(count)
        enough = Cat(
            (before >= neuron.need.index(n)) & (total >= n) for n in set(neuron.need)
        ).any()
        fires = core.o.valid & own[:1].any()
        supported = enough | (neuron.output == "formed")
        watched.append(
            _Watched(count, whole, neuron.count_max, neuron.train_at, forgetting, fires, supported)
        )
    learns = any(neuron.train_at for neuron in network.neurons)
    _claim(monitor, watched, Cat(shifts).all(), learns)


def _watch_folded(monitor: Monitor, core: FoldedCore) -> Progress:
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
        windows.append(lane.used & _may_be_active(taps, lane.invert, profile.clears))
    total, before = ones(Cat(windows)), past(count)
    starts = profile.suffices_from
    enough = Cat((total > k) & (before >= starts[k]) for k in range(sizes.synapses)).any()
    written = past(ram.write.en & (ram.write.addr == slot))
    neuron = _Watched(
        count=count,
        legal=count <= profile.count_max,
        count_max=profile.count_max,
        train_at=profile.train_at,
        forgetting=past(core.sweep.forgetting) & (count == 0),
        fires=written & history[0],
        supported=enough | profile.shows_formed,
    )
    _claim(monitor, [neuron], Const(1), learns=True)
    return sweep_progress(monitor, core)


def _watch_layer(monitor: Monitor, core: LayerCore) -> Progress:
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


def _claim(monitor: Monitor, neurons: Sequence[_Watched], shifts: Value, learns: bool) -> None:
    legal, steady, lasting, quiet, earned = ([] for _ in range(5))
    saturates, trains, first_spike = [], [], []
    for n in neurons:
        monitor.assume(implies(monitor.first_clock, n.legal))  # Any saved state may be loaded.
        before = monitor.past(n.count)
        was_trained, trained = before >= n.train_at, n.count >= n.train_at
        exempt = n.forgetting | monitor.first_clock
        step = (
            (n.count == before) | (n.count == before + 1) | ~was_trained & (n.count + 1 == before)
        )
        legal.append(n.legal | n.forgetting)
        steady.append(step | exempt)
        lasting.append(implies(was_trained, trained) | exempt)
        quiet.append(implies(n.fires, trained))
        earned.append(implies(n.fires, n.supported))
        saturates.append(n.fires & (before == n.count_max) & ~exempt)
        trains.append(~was_trained & trained & ~exempt)
        first_spike.append(n.fires & ~was_trained)

    def claim(name: str, holds: list[Value], cover: list[Value], text: str) -> None:
        # Each rests on the counts being legal, which must be proved with it for induction to close.
        monitor.claim(name, Cat(*legal, *holds).all(), Cat(cover).any(), text)

    claim("counts never wrap", steady, saturates, "a neuron fires with its count at the maximum")
    if learns:
        claim("training is irreversible", lasting, trains, "a neuron becomes trained")
        claim("an untrained neuron never fires", quiet, first_spike, "a hit trains and fires")
    spikes = [n.fires for n in neurons]
    claim("a spike implies enough inputs in their windows", [*earned, shifts], spikes, "a spike")


def _decoded(counter: CountCode, code: Value) -> tuple[Value, Value]:
    """The count that a code stands for, and whether it stands for one."""
    if counter.binary:
        return code, code <= counter.count_max
    count: Value = Const(0)
    matches = [code == counter.pack(step) for step in range(counter.steps + 1)]
    for step, match in enumerate(matches):
        count = Mux(match, min(step, counter.count_max), count)
    return count, Cat(matches).any()


def _may_be_active(taps: Value, invert: Any, clears: Any) -> Value:
    """An inverted window is also active when clearing has wiped out all but its newest tap."""
    return Mux(invert, ~Mux(clears, taps[0], taps.any()), taps.any())
