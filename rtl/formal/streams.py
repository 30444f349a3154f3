"""What every core promises at its ports: claimed of a stage or link, assumed of a neighbour."""

from dataclasses import dataclass
from typing import Any

from amaranth import Signal, Value

from neurochip.chip_spec.plan import Plan, StagePlan
from neurochip.rtl.core import Core, completes, may_stall
from neurochip.rtl.formal.monitor import Monitor, implies

STREAMS = "streams neither lose nor repeat a word"


@dataclass(frozen=True)
class Progress:
    """What the state of a core that holds one word at a time says of that word.

    With this, induction closes in a few clocks however long the latency is. It is proved along
    with the claims, never assumed.
    """

    held: Value
    """1 from the clock after a word (or a packet's last) is taken to the clock of its result."""
    left: Value
    """The most clocks until that result. It falls in every clock."""


class Follower:
    """Follows one word through something that keeps order, from a clock in which it is `picked`."""

    def __init__(
        self, monitor: Monitor, picked: Value, given: Value, owed: Signal, latency: int
    ) -> None:
        m, self.age, self.ahead = monitor.m, Signal(range(latency + 2)), Signal.like(owed)
        """Its age, or 0 if there is none, and how many results come before its own."""
        self.active = self.age != 0
        self.answered = self.active & (self.ahead == 0) & given
        self.in_time = (self.age < latency) | (self.age == latency) & self.answered
        with m.If(~self.active):
            m.d.sync += [self.age.eq(picked), self.ahead.eq(owed - given)]
        with m.Elif(self.answered):
            m.d.sync += self.age.eq(0)
        with m.Else():
            m.d.sync += [self.age.eq(self.age + 1), self.ahead.eq(self.ahead - given)]


class Contract:
    """The promises of a core with this plan, as values that are 1 while they are kept.

    A packet counts as one word, which is taken or given with its `last`.
    """

    def __init__(
        self, monitor: Monitor, plan: Plan, i: Any, o: Any, idle: Value, forget: Value
    ) -> None:
        self.monitor, self.plan = monitor, plan
        self.taken = i.valid & i.ready & completes(plan.word, i.payload)
        self.given = o.valid & completes(plan.result, o.payload)
        self.owed = level(monitor, self.taken, self.given, plan.latency_cycles + 1)
        self.once = implies(o.valid, self.owed != 0) & implies(idle, self.owed == self.given)

        calm = ~forget & ~monitor.reset
        stays_ready = monitor.past(i.ready & calm & ~(self.taken & may_stall(plan, i.payload)))
        stays_idle = monitor.past(idle & calm & ~(i.valid & i.ready))
        self.steady = implies(stays_ready, i.ready) & implies(stays_idle, idle)
        self.stays_ready = stays_ready

        self.waited = Signal(range(plan.clocks_per_tick + 2))
        """The clocks since a word was taken, up to the one in which the core is ready again."""
        with monitor.m.If(i.ready | forget):
            monitor.m.d.sync += self.waited.eq(self.taken)
        with monitor.m.Elif(self.waited != 0):
            monitor.m.d.sync += self.waited.eq(self.waited + 1)
        self.paced = self.waited + ~i.ready <= plan.clocks_per_tick

    def follow(self, picked: Value) -> Follower:
        latency = self.plan.latency_cycles
        return Follower(self.monitor, self.taken & picked, self.given, self.owed, latency)

    def flying(self) -> Signal:
        """Bit k is whether a word was taken k + 1 clocks ago, for as long as the latency."""
        return self.monitor.trail(self.taken, self.plan.latency_cycles, reset=True)

    def claim(self, once: Value, in_time: Value, answered: Value, *ignored: str) -> None:
        claim, latency = self.monitor.claim, self.plan.latency_cycles
        claim(STREAMS, once, self.given, "a result is given", *ignored)
        name = f"every word gets its result within {latency} clocks"
        claim(name, in_time, answered, "a word gets its result", *ignored)
        name = "ready and idle fall only after a word, forget or a reset"
        claim(name, once & self.steady, self.stays_ready, "the core waits for a word", *ignored)


def watch_streams(
    monitor: Monitor, core: Core[StagePlan], progress: Progress | None, *ignored: str
) -> None:
    """Every word taken has exactly one result, and in time, unless a reset drops it."""
    plan, latency = core.plan, core.plan.latency_cycles
    ports = Contract(monitor, plan, core.i, core.o, core.idle, core.forget)
    if plan.fixed_latency and progress is None and plan.packet_words == 1:
        flying = ports.flying()
        once = (ports.given == flying[-1]) & implies(core.idle, flying[:-1] == 0)
        in_time, answered = implies(flying[-1], ports.given), flying[-1] & ports.given
    else:
        word = ports.follow(monitor.any_sequence(1, usual=1))
        once, in_time, answered = ports.once, word.in_time, word.answered
        if progress:
            once &= ports.owed == progress.held
            on_course = (ports.owed == 1) & (word.ahead == 0)
            in_time &= once & implies(
                word.active, on_course & (word.age + progress.left <= latency)
            )
    ports.claim(once, in_time, answered, *ignored)

    # A link that repeats words counts on this. Without stalls it follows from the claim before.
    # A word that replays takes longer, and is never repeated.
    if plan.stage.feeds and plan.stalls_on != () and "replay" not in plan.word:
        paced, busy = ports.paced, (ports.waited != 0) & ~core.i.ready
        if progress:
            on_course = (ports.owed == 1) & (ports.waited + progress.left <= latency)
            paced &= once & implies(busy, on_course)
        name = f"ready returns within {plan.clocks_per_tick} clocks of a word"
        back = (ports.waited != 0) & core.i.ready
        monitor.claim(name, paced, back, "the core is ready again", *ignored)


def level(monitor: Monitor, up: Value, down: Value, most: int) -> Signal:
    count = Signal(range(most + 1))
    monitor.m.d.sync += count.eq(count + up - down)
    return count
