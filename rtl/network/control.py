"""The control signals of the parallel network."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetSignal, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.parallel import (
    FLUSH_CYCLES,
    INPUTS_A_REGION,
    NEURONS_A_REGION,
    ParallelPlan,
)
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.fanout import delayed_copy
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.network.leak import LeakTimer

# `learning` and `leaking` are high only for a tick, and `entering` marks one a stage behind.
# From *sum* on, a reset raises `shifting` and `entering` too, so that it flushes short registers.
_SHIFT = data.StructLayout({"shifting": 1, "resetting": 1})
_COUNTING = ["shifting", "resetting", "learning", "forgetting"]
SUM = data.StructLayout(dict.fromkeys([*_COUNTING, "entering"], 1))
FIRE = data.StructLayout(dict.fromkeys([*_COUNTING, "leaking"], 1))


def at_shift(plan: ParallelPlan) -> data.ArrayLayout:
    """The control signals at *shift*, for each region of inputs."""
    return data.ArrayLayout(_SHIFT, -(-len(plan.network.inputs) // INPUTS_A_REGION))


def at_sum(plan: ParallelPlan) -> data.ArrayLayout:
    """The control signals at *sum*, for each region of neurons."""
    return data.ArrayLayout(SUM, at_fire(plan).length)


def at_fire(plan: ParallelPlan) -> data.ArrayLayout:
    """The control signals at *fire*, for each region of neurons."""
    return data.ArrayLayout(FIRE, -(-len(plan.network.neurons) // NEURONS_A_REGION))


def is_flushed(register: Value) -> bool:
    """A short shift register at *fire* is reset by shifting zeros in; see `counted` for why."""
    return len(register) <= FLUSH_CYCLES


def shifted(register: Value, bit: Value, tick: data.View, *, flush: bool = True) -> Value:
    """The next value of a shift register that takes `bit` at a tick.

    One that is not flushed still needs to be cleared while `resetting`.
    """
    entering = bit & ~tick.resetting if flush and is_flushed(register) else bit
    return Mux(tick.shifting, Cat(entering, register[:-1]), register)


class Control(Block):
    """Follows each tick down the pipeline, and gives every region its own control signals.

    A word that is `valid` while `ready` shows on `entering` a clock later, on `summing` after two,
    on `firing` after three, and on `done` after four. Reset and `forget` travel the same way, a
    clock late. `ready` is low only for the plan's `sweep_cycles` after `forget`.
    """

    valid: Signal
    learn: Signal
    forget: Signal
    ready: Signal
    idle: Signal
    done: Signal
    entering: Any
    summing: Any
    firing: Any

    def __init__(self, plan: ParallelPlan) -> None:
        super().__init__(
            dict.fromkeys(["valid", "learn", "forget"], In(1))
            | dict.fromkeys(["ready", "idle", "done"], Out(1))
            | {"entering": Out(at_shift(plan)), "summing": Out(at_sum(plan))}
            | {"firing": Out(at_fire(plan))}
        )
        self.plan, self.leak = plan, self.add("leak", LeakTimer(plan))

    def build(self, m: Module) -> None:
        # `forget` is held for as long as the counters take to empty. The regions' copies lie all
        # over the chip, so the ports have registers of their own.
        forgetting = Signal(self.plan.sweep_cycles, reset_less=True)
        still_forgetting = Mux(self.forget, -1, forgetting >> 1)
        m.d.sync += forgetting.eq(still_forgetting)
        m.d.comb += self.ready.eq(registered(m, ~still_forgetting[0], "is_ready", init=1))

        # *Take*.
        taking, reset = self.valid & self.ready, ResetSignal()
        ticks = Signal(4)  # At *shift*, at *sum*, at *fire*, and at the output.
        resets = Signal(FLUSH_CYCLES - 1, reset_less=True)
        m.d.sync += [ticks.eq(Cat(taking, ticks)), resets.eq(Mux(reset, -1, resets >> 1))]
        learning = ticks[0] & registered(m, self.learn, "taken_learn")
        for n, region in enumerate(self.entering):
            m.d.comb += region.eq(delayed_copy(m, Cat(taking, reset), f"shift_{n}"))

        # *Shift*. A reset is drawn out over the clocks that no new tick can reach.
        flushing, shifting = reset | resets[-1], reset | registered(m, taking | reset, "stirred")
        entered = Cat(shifting, flushing, learning, still_forgetting[0], taking | resets[-1])
        for n in sorted(self.plan.leading_regions):
            m.d.comb += self.summing[n].eq(delayed_copy(m, entered, f"sum_{n}"))
        summing: Any = Signal(FIRE)
        moving = registered(m, shifting, "moving")
        m.d.sync += summing.learning.eq(learning)
        if period := self.plan.network.leak_period:
            m.d.comb += [self.leak.learning.eq(learning), self.leak.last_phase.eq(period - 1)]
            m.d.sync += summing.leaking.eq(self.leak.due)

        # *Sum*.
        m.d.comb += [
            summing.resetting.eq(reset | resets[0]),
            summing.shifting.eq(reset | moving),
            summing.forgetting.eq(forgetting[0]),
        ]
        for n, region in enumerate(self.firing):
            m.d.comb += region.eq(delayed_copy(m, summing.as_value(), f"fire_{n}"))

        # *Fire*.
        busy = registered(m, ticks[0] | summing.shifting | forgetting[0], "busy")
        m.d.comb += [self.idle.eq(self.ready & ~ticks[0] & ~busy), self.done.eq(ticks[-1])]
