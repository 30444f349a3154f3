"""Claims about the levels encoder. They compare with `>=`, which the core does not use."""

from amaranth import Cat, Const, Signal, Value

from neurochip.chip_spec.engine import TICK
from neurochip.rtl.encoder.levels.core import LevelsCore
from neurochip.rtl.formal.monitor import Monitor, implies
from neurochip.rtl.formal.streams import watch_streams


def watch(monitor: Monitor, core: LevelsCore) -> None:
    monitor.drive(core)
    plan, table, m = core.plan, core.plan.table, monitor.m
    latency, offered, result = plan.latency_cycles, core.i.payload, core.o.payload
    started, phase, _, part = core.pacing.place.rows

    # Whether the example has had no word yet, as the ports tell it.
    fresh = Signal(init=1)
    with m.If(core.i.valid):
        m.d.sync += fresh.eq(offered.end)
    monitor.lemma(implies(fresh, Cat(core.pacing.place.rows) == 0))
    monitor.lemma(implies(~started, phase == 0))
    monitor.lemma(part < table.parts)

    word, answered = monitor.past(offered, latency), core.o.valid
    opens = answered & monitor.past(fresh, latency) & ~word.quiet
    ticks = result[TICK] if TICK in plan.result else Const(1)
    shown = result.part if "part" in plan.result else Const(0)

    exact: list[Value] = []
    flat: list[Value] = []
    for pulse, (_, channel, lag, code) in zip(result.pulses, table.comparisons, strict=True):
        flat.append(pulse == (int(code <= 0) if lag else word.samples[channel] >= code))
        exact += [] if lag else flat[-1:]
    monitor.claim(
        "an example's first tick depends on its own sample alone",
        implies(opens, Cat(*flat, ticks, shown == 0).all()),
        opens & monitor.past(answered),
        "an example follows another",
    )
    if exact and not table.smoothing:
        sampled = answered & ticks & ~word.quiet
        name = "a level pulses exactly when its sample reaches it"
        monitor.claim(name, implies(sampled, Cat(exact).all()), sampled & ~opens, "a later tick")
    monitor.claim(
        "a quiet word is a tick with no pulses, in a part that exists",
        implies(answered & word.quiet, ticks & ~Value.cast(result.pulses).any())
        & implies(answered, shown < table.parts),
        answered & word.quiet,
        "a quiet word",
    )
    watch_streams(monitor, core, None)
