"""Shares a core between a board's own pins and a host.

While a host has the core, the pins give no words and the outputs keep what they showed. So a saved
state is of one moment, and neither side sees the other's results. At each change of hands, words in
flight finish first, and a classifier is reset, which drops half an example.

If a host is killed, the pins wait until the next host closes or the board restarts. If a load is
cut off, or a folded core is given another network, they wait until a state of their own spec is
loaded.
"""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec import registers
from neurochip.chip_spec.board_plan import BoardPlan
from neurochip.rtl.board.commands import core_port
from neurochip.rtl.core import results, words


class Arbiter(wiring.Component):
    """Gives the core to the host while it `wants` it, and otherwise to the pins.

    It changes hands only when no result is owed, so neither side gets the other's. A classifier is
    reset each time, which drops half an example and keeps what was learned. The pins do not get a
    core whose TAG is not the spec's own: its state is then half loaded, or another network's.
    """

    host: Any
    core: Any
    wants: Signal
    granted: Signal
    words: stream.Interface
    results: stream.Interface
    hold: Signal

    def __init__(self, plan: BoardPlan) -> None:
        self._plan, chip = plan, plan.chip
        super().__init__(
            {
                "host": In(core_port(chip)),
                "core": Out(core_port(chip)),
                "wants": In(1),
                "granted": Out(1),
                "words": In(words(chip)),
                "results": Out(results(chip)),
                "hold": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, core, request = self.host, self.core, self.core.request.payload
        wiring.connect(m, wiring.flipped(host), wiring.flipped(core))
        m.d.comb += self.results.payload.eq(core.o.payload.word)
        rests = ~core.i.valid & ~core.owing

        own_state = Signal(init=1, reset_less=True, name="own_state")
        with m.If(core.response.valid & request.write & (request.index == registers.TAG.index)):
            spec_hash = registers.constants(self._plan.chip)[registers.SPEC_HASH.name]
            m.d.sync += own_state.eq(request.data == spec_hash)

        with m.FSM():
            with m.State("pins"):
                m.d.comb += [core.i.payload.word.eq(self.words.payload), host.i.ready.eq(0)]
                m.d.comb += [core.i.valid.eq(self.words.valid), self.words.ready.eq(core.i.ready)]
                m.d.comb += [core.o.ready.eq(1), self.results.valid.eq(core.o.valid)]
                with m.If(self.hold & rests):
                    m.next = "to_host"
            with m.State("to_host"):
                self._hand_over(m, "host")
            with m.State("host"):
                m.d.comb += self.granted.eq(self.wants)
                with m.If(~self.wants & own_state):
                    m.next = "drain"
            with m.State("drain"):  # Of what a host that was cut off never fetched.
                m.d.comb += core.o.ready.eq(1)
                with m.If(rests):
                    m.next = "to_pins"
            with m.State("to_pins"):
                self._hand_over(m, "resume")
            with m.State("resume"):
                m.d.sync += self.hold.eq(0)
                m.next = "pins"
        with m.If(self.wants | ~own_state):
            m.d.sync += self.hold.eq(1)
        return m

    def _hand_over(self, m: Module, state: str) -> None:
        request = self.core.request
        if not self._plan.classifies:
            m.next = state
            return
        m.d.comb += [request.valid.eq(1), request.payload.index.eq(registers.RESET.index)]
        m.d.comb += [request.payload.write.eq(1), request.payload.data[0].eq(1)]
        with m.If(request.ready):
            m.next = state
