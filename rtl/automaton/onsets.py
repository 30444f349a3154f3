"""From a network's ticks to an automaton's symbols."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.onsets import ListenerPlan
from neurochip.rtl.core import completes, words
from neurochip.rtl.lib.block import Block


class Onsets(Block):
    """Makes a symbol of the first output whose spike begins in a tick.

    A tick on `i` that has a symbol, or is `direct` or replays, is offered on `o` for the next clock
    alone. It is taken only while `o.ready` is high and nothing is on offer, so that is enough.
    `ticked` is high in that clock for every tick, and `heard` if its symbol came from the spikes.
    """

    i: Any
    o: Any
    ticked: Signal
    heard: Signal

    def __init__(self, plan: ListenerPlan) -> None:
        streams = {"i": In(words(plan)), "o": Out(words(plan.memory))}
        super().__init__(streams | {"ticked": Out(1), "heard": Out(1)})
        self.plan, self.kept = plan, self.add_registers(plan.registers("onsets"))

    def build(self, m: Module) -> None:
        word, (sounding, starting) = self.i.payload, self.kept.rows
        m.d.comb += self.i.ready.eq(self.o.ready & ~self.o.valid)
        taken = self.i.valid & self.i.ready
        tick = taken & completes(self.plan.word, word)
        spikes = self._gathered(m, taken) if self.plan.addresses else word.spikes.as_value()
        onsets = Signal(len(spikes))
        m.d.comb += onsets.eq(spikes & ~sounding if len(sounding) else spikes)

        heard = onsets.any() & ~word.direct & ~word.replay
        steps = heard | word.direct | word.replay
        m.d.sync += [self.ticked.eq(tick), self.heard.eq(tick & heard)]
        m.d.sync += self.o.valid.eq(tick & steps)
        with m.If(tick):
            m.d.sync += starting.eq((starting | word.start) & ~steps)
            if len(sounding):
                m.d.sync += sounding.eq(spikes)
        m.d.sync += [
            self.o.payload.symbol.eq(Mux(word.direct, word.symbol, _first(onsets))),
            self.o.payload.start.eq(starting | word.start),
            self.o.payload.replay.eq(word.replay),
            self.o.payload.learn.eq(word.learn),
        ]

    def _gathered(self, m: Module, taken: Value) -> Value:
        """A folded network's packet as a bit for each output. It is whole by the packet's end."""
        word, addresses = self.i.payload, self.plan.addresses or ()
        spikes = Signal(len(addresses))
        named = Cat(word.address == address for address in addresses)
        with m.If(taken):
            m.d.sync += spikes.eq(Mux(word.last, 0, spikes | named))
        return spikes


def _first(bits: Value) -> Value:
    """The place of the lowest bit that is set, as a tree."""
    if len(bits) == 1:
        return Const(0, 1)
    half = 1 << (len(bits) - 1).bit_length() - 1
    return Mux(bits[:half].any(), _first(bits[:half]), _first(bits[half:]) | half)
