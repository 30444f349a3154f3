"""The core of an automaton that follows a network."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring

from neurochip.chip_spec.automaton.onsets import ListenerPlan
from neurochip.rtl.automaton.core import AutomatonCore
from neurochip.rtl.automaton.onsets import Onsets
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import delayed


class ListenerCore(Core[ListenerPlan]):
    """An automaton whose symbols are the onsets of a network's spikes.

    A tick with no symbol passes beside the automaton and takes as long, so results stay in order.
    """

    def __init__(self, plan: ListenerPlan) -> None:
        super().__init__(plan)
        self.onsets = self.add("onsets", Onsets(plan))
        self.memory = self.add("memory", AutomatonCore(plan.memory))

    def build(self, m: Module) -> None:
        onsets, memory, result = self.onsets, self.memory, self.o.payload
        wiring.connect(m, wiring.flipped(self.i), onsets.i)
        wiring.connect(m, onsets.o, memory.i)
        m.d.comb += memory.forget.eq(self.forget)

        clocks = memory.plan.latency_cycles
        flying = Signal(clocks)
        m.d.sync += flying.eq(Cat(onsets.ticked, flying))
        m.d.comb += self.o.valid.eq(flying[-1])
        m.d.comb += self.idle.eq(memory.idle & ~onsets.ticked & ~onsets.o.valid & ~flying.any())

        for name in memory.plan.result:
            m.d.comb += result[name].eq(Mux(memory.o.valid, memory.o.payload[name], 0))
        found = Mux(onsets.heard, onsets.o.payload.symbol, 0)
        m.d.comb += result.heard.eq(delayed(m, onsets.heard, clocks, "heard"))
        m.d.comb += result.found.eq(delayed(m, found, clocks, "found"))
