"""The timer of the leak, for both architectures."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.plan import NetworkPlan
from neurochip.rtl.lib.block import Block


class LeakTimer(Block):
    """Counts the ticks that learn, and marks the last of each leak period.

    `due` is high in the same clock as the `learning` pulse that finds the phase at `last_phase`.
    Reset returns the phase to 0.
    """

    learning: Signal
    last_phase: Signal
    due: Signal

    def __init__(self, plan: NetworkPlan) -> None:
        store = plan.registers("leak_phase")
        super().__init__({"learning": In(1), "last_phase": In(store.width or 1), "due": Out(1)})
        self.phase = self.add_registers(store)[0]

    def build(self, m: Module) -> None:
        at_last = self.phase == self.last_phase
        m.d.comb += self.due.eq(self.learning & at_last)
        with m.If(self.learning):
            m.d.sync += self.phase.eq(Mux(at_last, 0, self.phase + 1))
