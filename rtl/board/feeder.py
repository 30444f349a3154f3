"""Makes a core's words from pins or a microphone."""

import re
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.board_plan import BOUNCE_MS, MARKS, BoardPlan, Timing
from neurochip.rtl.board.gate import Gate, Loudness
from neurochip.rtl.board.microphone import Microphone
from neurochip.rtl.board.timer import every
from neurochip.rtl.core import words
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.synchroniser import Synchroniser

_BOUNCES = re.compile(r"!?(button|switch)")


class Feeder(wiring.Component):
    """Samples the input pins into a word, at each tick or with each sample of the microphone.

    `pins` are the plan's `input_pins`, straight from outside. `hold` stops new words, and one that
    is offered stays until it is taken. `listening` is high from a spoken word's start to its end.
    """

    pins: Signal
    hold: Signal
    o: stream.Interface
    clock: Signal
    select: Signal
    listening: Signal

    def __init__(self, plan: BoardPlan, timing: Timing) -> None:
        self._plan, self._timing = plan, timing
        flags = dict.fromkeys(("clock", "select", "listening"), Out(1))
        pins = In(max(1, len(plan.input_pins)))
        super().__init__({"pins": pins, "hold": In(1), "o": Out(words(plan.chip))} | flags)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, pins = self._plan, self._steadied(m)
        word: Any = Signal(struct(plan.chip.word), name="word")
        room = ~self.o.valid & ~self.hold
        if plan.microphone:
            due = self._listen(m, pins, word, room)
        elif plan.table.tick:
            due = pins[plan.table.tick] & ~registered(m, pins[plan.table.tick], "tick_before")
        else:
            due = every(m, self._timing.divider, "tick")

        for bits, source in plan.inputs.items():
            value: Any = source if isinstance(source, int) else Cat(pins[pin] for pin in source)
            if isinstance(value, Value) and bits.field in MARKS:
                before = Signal(name=f"{bits.field}_before")
                with m.If(due & room):
                    m.d.sync += before.eq(value)
                value &= ~before
            elif isinstance(value, Value) and bits.signed and len(value) > 1:
                value = value.as_signed()
            m.d.comb += word.as_value()[bits.low : bits.low + bits.width].eq(value)
        for label, pin in plan.lessons.items():
            with m.If(pins[pin]):
                m.d.comb += [word.label.eq(label), word.learn.eq(1)]

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(room):
            m.d.sync += [self.o.payload.eq(word), self.o.valid.eq(due)]
        if plan.gated:
            # A spoken word is known to have ended only later, when its button may be up again.
            label, taught = Signal.like(word.label, name="label"), Signal(name="taught")
            with m.If(word.learn | ~self.listening):
                m.d.sync += [label.eq(word.label), taught.eq(word.learn)]
            with m.If(room):
                m.d.sync += [self.o.payload.label.eq(label), self.o.payload.learn.eq(taught)]
        return m

    def _steadied(self, m: Module) -> dict[str, Value]:
        """Each pin in our clock. A button is looked at too seldom for its bounces to show."""
        pins: dict[str, Value] = {}
        glance = None
        for index, pin in enumerate(self._plan.input_pins):
            m.submodules[f"pin{index}"] = synchroniser = Synchroniser()
            m.d.comb += synchroniser.i.eq(self.pins[index])
            pins[pin] = synchroniser.o
            if _BOUNCES.match(pin):
                if glance is None:
                    glance = every(m, self._timing.clocks(BOUNCE_MS), "glance")
                pins[pin] = Signal(name=f"button{index}")
                with m.If(glance):
                    m.d.sync += pins[pin].eq(synchroniser.o)
        return pins

    def _listen(self, m: Module, pins: dict[str, Value], word: Any, room: Value) -> Value:
        """Put the microphone's sound in `word`, and say when it is there."""
        plan, table = self._plan, self._plan.microphone
        assert table
        m.submodules.microphone = microphone = Microphone(plan, self._timing)
        m.d.comb += [self.clock.eq(microphone.clock), self.select.eq(microphone.select)]
        m.d.comb += microphone.data.eq(pins[table.data])
        if not plan.gated:
            m.d.comb += [
                word.sample.eq(microphone.o.payload),
                self.listening.eq(microphone.settled),
            ]
            return microphone.o.valid & microphone.settled

        m.submodules.gate = gate = Gate(plan)
        m.d.comb += [gate.i.payload.eq(microphone.o.payload), gate.i.valid.eq(microphone.o.valid)]
        if table.listen:
            m.d.comb += gate.loud.eq(pins[table.listen] & microphone.settled)
        else:
            m.submodules.loudness = loudness = Loudness(plan)
            wiring.connect(m, microphone.o, loudness.i)
            m.d.comb += [loudness.settled.eq(microphone.settled), gate.loud.eq(loudness.loud)]
        m.d.comb += [gate.hold.eq(self.hold), gate.o.ready.eq(room)]
        m.d.comb += [word[name].eq(gate.o.payload[name]) for name in ("sample", "pause", "end")]
        m.d.comb += self.listening.eq(gate.listening)
        return gate.o.valid
