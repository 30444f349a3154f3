"""The taps' RAMs."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.plan import TABLE_BITS, AutomatonPlan
from neurochip.chip_spec.words import levels
from neurochip.rtl.automaton import ports
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import delayed, registered


class Weights(Block):
    """Reads a slice of each tap's row, and writes it back changed.

    `read` comes two clocks after the `step` and `rows` of its `orders`. The Hebbian rule needs no
    scores, so it writes at clock 1, and the RAM's forwarding covers a row that is read again at
    once. The error rule writes at clock 2 of its second pass, if `correct` is high then; `rival`
    must be there a clock earlier. `writing` is high in the clock of any write. Reset keeps the
    weights.
    """

    orders: Any
    read: Any
    writing: Signal

    def __init__(self, plan: AutomatonPlan) -> None:
        super().__init__(
            {"orders": In(ports.orders(plan)), "read": Out(ports.read(plan)), "writing": Out(1)}
        )
        self.plan, self.automaton = plan, plan.automaton
        self.rams = [self.add_ram(plan.ram(f"tap{k}")) for k in range(plan.taps)]

    def build(self, m: Module) -> None:
        plan, orders, step, error = self.plan, self.orders, self.orders.step, self.plan.error_driven
        reading = step.scoring | step.correcting
        has_symbol = ~step.replay & (step.symbol < self.automaton.columns)
        rewarding = has_symbol & (step.correcting if error else step.scoring & step.learn)
        own = registered(m, self._lane_of(step.symbol, step.slice, reading & has_symbol), "own_1")
        m.d.comb += self.read.own.eq(registered(m, own, "own_2"))
        m.d.comb += self.writing.eq(Cat(ram.write.en for ram in self.rams).any())

        # At the write stage the input symbol's lane goes up. The rival's goes down, or all age.
        up, down = own, registered(m, step.ageing, "ageing").replicate(plan.lanes)
        if error:
            lowering = registered(m, step.correcting, "correcting") & orders.rival.present
            rival = self._lane_of(orders.rival.symbol, registered(m, step.slice, "slice"), lowering)
            up, down = self.read.own, registered(m, rival | down, "lower")

        for k, (ram, count) in enumerate(zip(self.rams, self.automaton.tap_rows, strict=True)):
            # Clock 0. A RAM holds the first slice of every row, then the second, and so on.
            address, active = orders.rows.row[k][: plan.row_bits[k]], orders.rows.active[k]
            if plan.slices > 1 and count.bit_count() == 1:
                address = Cat(address[: levels(count)], step.slice)
            elif plan.slices > 1:
                base = Signal.like(ram.read.addr, name=f"tap{k}_base")
                with m.If(reading | step.ageing):
                    m.d.sync += base.eq(Mux(step.last_slice, 0, base + count))
                address = base + address
            m.d.comb += ram.read.addr.eq(address)

            # Clocks 1 and 2. An idle pipeline holds zeros, so erasing just writes that back.
            on = registered(m, active & (reading | step.ageing), f"tap{k}_on")
            answer = Signal(ram.plan.width, name=f"tap{k}_answer")
            m.d.comb += answer.eq(Mux(on, ram.read.data, 0))
            m.d.comb += self.read.found[k].eq(registered(m, answer, f"tap{k}_found"))
            m.d.comb += self.read.active[k].eq(registered(m, on, f"tap{k}_active"))
            old = self.read.found[k] if error else answer
            m.d.comb += ram.write.data.eq(self._changed(old, up, down))

            # The write's address and enable are settled a clock ahead, but for `correct`.
            name, erasing = f"tap{k}_write", step.erasing
            address = delayed(m, ram.read.addr, error, f"{name}_address")
            address = Mux(erasing, step.erase_address, address)[: len(address)]
            m.d.comb += ram.write.addr.eq(registered(m, address, f"{name}_at"))
            if ram.plan.depth < plan.erasing_cycles:
                erasing = erasing & (step.erase_address < ram.plan.depth)
            if error:
                # Reset drops these, or a write could still come after `idle` has risen.
                surely = erasing | registered(m, active & step.ageing, f"{name}_ages", reset=True)
                if_wrong = delayed(m, active & rewarding, 2, f"{name}_corrects", reset=True)
                m.d.comb += ram.write.en.eq(registered(m, surely, name) | if_wrong & orders.correct)
            else:
                writes = erasing | active & (rewarding | step.ageing)
                m.d.comb += ram.write.en.eq(registered(m, writes, name))

    def _lane_of(self, symbol: Value, slice_number: Value, wanted: Value) -> Value:
        """A bit for each lane, set in that of `symbol` if this slice holds it."""
        lanes = self.plan.lanes
        lane, holder = symbol[: levels(lanes)], symbol[levels(lanes) :]
        here = wanted & (holder == slice_number) if self.plan.slices > 1 else wanted
        return Cat(here & (lane == place) for place in range(lanes))

    def _changed(self, weights: Value, up: Value, down: Value) -> Value:
        automaton, lanes = self.automaton, []
        for lane in range(automaton.lane_count):
            weight = kept = weights.word_select(lane, automaton.weight_bits)
            if self.plan.counts:
                lanes.append(_counted(weight, up[lane], down[lane], levels(automaton.reward)))
                continue
            if self.plan.error_driven or automaton.age_every:
                kept = Mux(down[lane], self._stepped(weight, -1), weight)
            lanes.append(Mux(up[lane], self._stepped(weight, automaton.reward), kept))
        return Cat(lanes)

    def _stepped(self, weight: Value, step: int) -> Value:
        """`weight + step`, kept within 0 and `weight_max`."""
        top, bits = self.automaton.weight_max, len(weight)
        if bits == 1:
            return Const(step > 0, 1)
        if bits <= TABLE_BITS:
            table = [min(max(value + step, 0), top) for value in range(2**bits)]
            planes = (Cat(Const(value >> bit & 1, 1) for value in table) for bit in range(bits))
            return Cat(Const.cast(plane).bit_select(weight, 1) for plane in planes)
        if step < 0:
            return Mux(weight < -step, 0, weight + step)[:bits]
        return Mux(weight > top - step, top, weight + step)[:bits]


def _counted(weight: Value, up: Value, down: Value, place: int) -> Value:
    """`weight` plus 2^`place` or less 1, stopping at all ones and at 0.

    Both steps flip a run of bits, so they share their logic: half that of a table for each.
    """
    low, high = weight[:place], weight[place:]
    at_end = Mux(up, high.all(), ~high.any())
    lowered = down & ~(at_end & ~low.any())
    bits = [Mux(up, low[b] | at_end, low[b] ^ (lowered & ~low[:b].any())) for b in range(place)]
    flips = ~at_end & (up | down & ~low.any())
    for b in range(len(high)):
        bits.append(high[b] ^ flips)
        flips = (bits[-1] ^ high[b]) & (high[b] == up)
    return Cat(bits)
