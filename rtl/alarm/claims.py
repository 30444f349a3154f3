"""Claims about the alarm's sums, and about when it rises."""

from amaranth import Cat, Const, Signal

from neurochip.chip_spec.alarm.spec import LONGEST_MEAN
from neurochip.rtl.alarm.core import AlarmCore
from neurochip.rtl.formal.monitor import Monitor, implies
from neurochip.rtl.formal.streams import watch_streams

_DIVISION = "mean.remainder_*", "mean.quotient_*"


def watch(monitor: Monitor, core: AlarmCore) -> None:
    monitor.drive(core)
    alarm, result = core.plan.alarm, core.o.payload
    monitor.assume(core.i.payload.surprise <= alarm.surprise_max)
    monitor.start_anywhere(core.threshold)
    ignored = _DIVISION if core.mean else ()

    # A sum that is within its limit has room for the next word, so it cannot wrap.
    limits = [core.window.recent <= alarm.recent_max] if core.window else []
    if mean := core.mean:
        limits += [mean.count <= LONGEST_MEAN, mean.total <= mean.count * alarm.surprise_max]
    grown = core.window.recent != core.window.recent.init if core.window else Const(1)
    grown &= mean.total != 0 if mean else 1
    monitor.claim(
        "the sums of surprise never wrap", Cat(limits).all(), grown, "a sum moves", *ignored
    )

    high = result.score >= monitor.past(core.threshold)
    raised = core.o.valid & result.alarm
    if alarm.endless:
        monitor.start_anywhere(core.warm_up)
        _claim_once(monitor, core, core.o.valid & high, raised)
    else:
        holds = implies(core.o.valid, result.alarm == high)
        name = "the alarm is up just when the score reaches the threshold"
        monitor.claim(name, holds, raised, "the alarm rises", *ignored)
    watch_streams(monitor, core, None, *ignored)


def _claim_once(monitor: Monitor, core: AlarmCore, high: Signal, raised: Signal) -> None:
    """The monitor counts results up from the last high score, where the core counts down."""
    pause = core.plan.alarm.pause
    calm = Signal(range(pause + 2), init=pause)
    now = Signal.like(calm)
    monitor.m.d.comb += now.eq(calm + (core.o.valid & (calm < pause)))
    with monitor.m.If(high):
        monitor.m.d.comb += now.eq(0)
    monitor.m.d.sync += calm.eq(now)
    holds = (calm <= pause) & (now + core.pause == pause) & implies(raised, high & (calm == pause))
    name = f"an alarm needs a high score, and none in the {pause} words before"
    monitor.claim(name, holds, raised, "the alarm rises")
