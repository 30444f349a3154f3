"""The taps' RAMs: reading a slice of each tap's row, and writing it back changed."""

from collections.abc import Sequence

from amaranth import Cat, Const, Elaboratable, Module, Mux, Signal, Value

from neurochip.chip_spec.automaton.schedule import Schedule, levels
from neurochip.rtl.automaton.delay_line import DelayLine
from neurochip.rtl.automaton.sequencer import Sequencer
from neurochip.rtl.lib.logic import delayed
from neurochip.rtl.lib.storage import Ram

_TABLE_BITS = 4  # A function of this many bits is one LUT a bit; an adder takes a carry chain.


class Weights(Elaboratable):
    """At clock 2, `found[k]` holds a slice of tap k's row, or zeros if the tap is not `active`,
    and `own` marks the lane of the input symbol, if it is in that slice.

    The Hebbian rule needs no scores, so it writes at clock 1, and the RAM's forwarding covers a
    row that is read again at once. The error rule writes at clock 2 of its second pass, if
    `correct` is high then; `rival` must be there a clock earlier. Erasing writes back what an
    idle pipeline holds, which is zeros.
    """

    def __init__(
        self, schedule: Schedule, rams: Sequence[Ram], sequencer: Sequencer, line: DelayLine
    ) -> None:
        self.schedule, self.rams, self.sequencer, self.line = schedule, rams, sequencer, line
        self.automaton = automaton = schedule.automaton
        self.found = [
            Signal(ram.plan.width, name=f"tap{k}_found", reset_less=True)
            for k, ram in enumerate(rams)
        ]
        self.active = Signal(len(rams), reset_less=True)
        self.own = Signal(automaton.lane_count, reset_less=True)
        self.rival = Signal(automaton.symbol_bits)
        self.has_rival = Signal()
        self.correct = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sequencer, error_driven = self.sequencer, self.schedule.error_driven
        reading = sequencer.scoring | sequencer.correcting
        has_symbol = ~sequencer.replay & (sequencer.symbol < self.automaton.columns)
        own = self._lane_of(sequencer.symbol, sequencer.slice, reading & has_symbol)
        own_1 = delayed(m, own, 1, "own")
        m.d.sync += self.own.eq(own_1)

        rewarding = has_symbol & (
            sequencer.correcting if error_driven else sequencer.scoring & sequencer.learn
        )
        up, down = (self.own if error_driven else own_1), self._lanes_to_lower(m)
        for k, ram in enumerate(self.rams):
            active = delayed(m, self.line.active[k] & (reading | sequencer.ageing), 1, f"tap{k}_on")
            answer = Signal(ram.plan.width, name=f"tap{k}_answer")
            m.d.comb += [
                ram.read.addr.eq(self._address(m, k)),
                answer.eq(Mux(active, ram.read.data, 0)),
            ]
            m.d.sync += [self.found[k].eq(answer), self.active[k].eq(active)]
            m.d.comb += ram.write.data.eq(
                self._changed(self.found[k] if error_driven else answer, up, down)
            )
            self._write(m, k, rewarding)
        return m

    def _lane_of(self, symbol: Value, slice_number: Value, wanted: Value) -> Value:
        """A bit for each lane, set in that of `symbol` if this slice holds it."""
        lanes = self.automaton.lane_count
        lane, holder = symbol[: levels(lanes)], symbol[levels(lanes) :]
        here = wanted & (holder == slice_number) if self.schedule.slices > 1 else wanted
        return Cat(here & (lane == place) for place in range(lanes))

    def _lanes_to_lower(self, m: Module) -> Value:
        """At the write stage: every lane for ageing, or the rival's."""
        sequencer, lanes = self.sequencer, self.automaton.lane_count
        if not self.schedule.error_driven:
            return delayed(m, sequencer.ageing, 1, "lower").replicate(lanes)
        correcting = delayed(m, sequencer.correcting, 1, "correcting") & self.has_rival
        rival = self._lane_of(self.rival, delayed(m, sequencer.slice, 1, "slice"), correcting)
        return delayed(
            m, rival | delayed(m, sequencer.ageing, 1, "ageing").replicate(lanes), 1, "lower"
        )

    def _address(self, m: Module, k: int) -> Value:
        """A RAM holds the first slice of every row, then the second, and so on."""
        row, rows, sequencer = self.line.rows[k], self.automaton.tap_rows[k], self.sequencer
        if self.schedule.slices == 1:
            return row
        if rows.bit_count() == 1:
            return Cat(row[: levels(rows)], sequencer.slice)
        base = Signal.like(self.rams[k].read.addr, name=f"tap{k}_base")
        with m.If(sequencer.scoring | sequencer.correcting | sequencer.ageing):
            m.d.sync += base.eq(Mux(sequencer.last_slice, 0, base + rows))
        return base + row

    def _write(self, m: Module, k: int, rewarding: Value) -> None:
        sequencer, ram, active = self.sequencer, self.rams[k], self.line.active[k]
        stage, name = self.schedule.write_stage, f"tap{k}_write"
        address = delayed(m, ram.read.addr, stage - 1, f"{name}_address")
        address = Mux(sequencer.erasing, sequencer.erase_address, address)[: len(address)]
        erasing: Value = sequencer.erasing
        if ram.plan.depth < self.schedule.erasing_clocks:
            erasing = erasing & (sequencer.erase_address < ram.plan.depth)
        m.d.comb += ram.write.addr.eq(delayed(m, address, 1, f"{name}_at"))
        if self.schedule.error_driven:
            surely = erasing | delayed(m, active & sequencer.ageing, 1, f"{name}_ages")
            if_wrong = delayed(m, active & rewarding, 2, f"{name}_corrects")
            m.d.comb += ram.write.en.eq(delayed(m, surely, 1, name) | if_wrong & self.correct)
        else:
            writes = erasing | active & (rewarding | sequencer.ageing)
            m.d.comb += ram.write.en.eq(delayed(m, writes, 1, name))

    def _changed(self, weights: Value, up: Value, down: Value) -> Value:
        automaton, lanes = self.automaton, []
        for lane in range(automaton.lane_count):
            weight = kept = weights.word_select(lane, automaton.weight_bits)
            if self.schedule.error_driven or automaton.age_every:
                kept = Mux(down[lane], self._stepped(weight, -1), weight)
            lanes.append(Mux(up[lane], self._stepped(weight, automaton.reward), kept))
        return Cat(lanes)

    def _stepped(self, weight: Value, step: int) -> Value:
        """`weight + step`, kept within 0 and `weight_max`."""
        top, bits = self.automaton.weight_max, len(weight)
        if bits == 1:
            return Const(step > 0, 1)
        if bits <= _TABLE_BITS:
            table = [min(max(value + step, 0), top) for value in range(2**bits)]
            planes = (Cat(Const(value >> bit & 1, 1) for value in table) for bit in range(bits))
            return Cat(Const.cast(plane).bit_select(weight, 1) for plane in planes)
        if step < 0:
            return Mux(weight < -step, 0, weight + step)[:bits]
        return Mux(weight > top - step, top, weight + step)[:bits]
