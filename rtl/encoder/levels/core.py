"""The levels encoder."""

from amaranth import Module, Mux

from neurochip.chip_spec.encoder.levels.plan import LevelsPlan
from neurochip.chip_spec.engine import TICK
from neurochip.rtl.core import Core
from neurochip.rtl.encoder.levels.channels import Channels
from neurochip.rtl.encoder.levels.pacing import Pacing
from neurochip.rtl.lib.logic import delayed, registered


class LevelsCore(Core[LevelsPlan]):
    """Turns measurements into a pulse for each level and slope that they reach.

    It takes a word in every clock, and answers three clocks later. It starts afresh after `end`.
    It learns nothing, so `learn` and `forget` leave it as it is.
    """

    def __init__(self, plan: LevelsPlan) -> None:
        super().__init__(plan)
        self.pacing = self.add("pacing", Pacing(plan))
        self.channels = self.add("channels", Channels(plan))

    def build(self, m: Module) -> None:
        pacing, channels, word, result = self.pacing, self.channels, self.i.payload, self.o.payload
        subtracting = registered(m, self.i.valid, "subtracting", reset=True)
        comparing = registered(m, subtracting, "comparing", reset=True)
        pulsing = delayed(m, pacing.tick & ~word.quiet, 2, "pulsing")
        m.d.comb += [
            pacing.valid.eq(self.i.valid),
            pacing.quiet.eq(word.quiet),
            pacing.end.eq(word.end),
            channels.samples.eq(word.samples),
            channels.sampled.eq(self.i.valid & ~word.quiet),
            channels.started.eq(pacing.started),
            channels.tick.eq(pacing.tick),
            self.i.ready.eq(1),
            self.idle.eq(~subtracting & ~comparing),
            self.o.valid.eq(registered(m, comparing, "answering", reset=True)),
            result.pulses.eq(registered(m, Mux(pulsing, channels.pulses, 0), "pulses")),
        ]
        latency = self.plan.latency_cycles
        if "part" in self.plan.result:
            m.d.comb += result.part.eq(
                delayed(m, Mux(pacing.tick, pacing.part, 0), latency, "part")
            )
        if TICK in self.plan.result:
            m.d.comb += result[TICK].eq(delayed(m, pacing.tick, latency, "tick"))
