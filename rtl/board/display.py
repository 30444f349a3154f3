"""Shows a core's results on pins."""

from typing import Any

from amaranth import Const, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.board_plan import GLOW_MS, STATUS, BoardPlan, Output, Timing
from neurochip.chip_spec.engine import TICK
from neurochip.rtl.board.timer import every
from neurochip.rtl.core import completes, results

_GLOW_STEPS = 3
_NEWS = "done", "heard", TICK
"""A result that has such a flag says nothing without it."""


class Display(wiring.Component):
    """Each of `pins` holds its part of the latest result that said something.

    A classifier's answer is wiped as the next spoken word starts, and no class shows while it is
    unsure. An LED for an event stays on for long enough to be seen.
    """

    i: stream.Interface
    status: Any
    pins: Signal

    def __init__(self, plan: BoardPlan, timing: Timing) -> None:
        self._plan, self._timing = plan, timing
        status = In(wiring.Signature(dict.fromkeys(STATUS, Out(1))))
        pins = Out(max(1, len(plan.outputs)))
        super().__init__({"i": In(results(plan.chip)), "status": status, "pins": pins})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, result, layout = self._plan, self.i.payload, self._plan.chip.result
        flag = next((result[name] for name in _NEWS if name in layout), Const(1))
        news, wipe = self.i.valid & flag & completes(layout, result), Const(0)
        if plan.gated:
            before = Signal(name="was_listening")
            m.d.sync += before.eq(self.status.listening)
            wipe = self.status.listening & ~before
        if any(output.glows for output in plan.outputs):
            fade = every(m, self._timing.clocks(GLOW_MS / (_GLOW_STEPS - 1)), "fade")

        for index, output in enumerate(plan.outputs):
            if output.kind == "status":
                m.d.sync += self.pins[index].eq(getattr(self.status, output.bits.field))
                continue
            shown, value = Signal(name=f"shown{index}"), self._value(m, output, index)
            with m.If(news):
                m.d.sync += shown.eq(value)
            with m.Elif(wipe):
                m.d.sync += shown.eq(0)
            if not output.glows:
                m.d.comb += self.pins[index].eq(shown)
                continue
            glow = Signal(range(_GLOW_STEPS + 1), name=f"glow{index}")
            with m.If(shown):
                m.d.sync += glow.eq(_GLOW_STEPS)
            with m.Elif(fade & glow.any()):
                m.d.sync += glow.eq(glow - 1)
            m.d.sync += self.pins[index].eq(glow.any())
        return m

    def _value(self, m: Module, output: Output, index: int) -> Value:
        result, low = self.i.payload, output.bits.low
        bits = Value.cast(result)[low : low + output.bits.width]
        if output.kind == "bit":
            return bits[output.value]
        if output.kind == "value":
            return (bits == output.value) & (~result.unsure if self._plan.classifies else 1)
        spiked = Signal(name=f"spiked{index}")
        with m.If(self.i.valid):
            m.d.sync += spiked.eq(~result.last & (spiked | (bits == output.value)))
        return spiked
