"""The state's quality, the order in which images are weighed, and the choice of an action."""

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data

from neurochip.chip_spec.controller.spec import CHANCE_BITS, FRACTION_BITS
from neurochip.rtl.controller.appraisal import Appraisal
from neurochip.rtl.controller.sizes import Sizes, look_up
from neurochip.rtl.lib.logic import select
from neurochip.rtl.lib.storage import Ram


class Survey:
    """Pulse `start` to read the weights of the recognised images, a clock each.

    From `done`, `mean` is their mean learned weight, and `heaviest` the slot with the largest
    absolute weight, of the first `count` and outside the bit mask `skip`.
    """

    def __init__(self, sizes: Sizes) -> None:
        self.sizes, self.cycles = sizes, sizes.slots + 3
        self.start, self.done = Signal(name="survey"), Signal(name="surveyed")
        self.skip = Signal(sizes.slots)
        self.heaviest = Signal(sizes.count)
        self._total = Signal(signed(sizes.weight.width + sizes.slot_bits), name="weight_sum")
        self.mean = self._total.shift_right(sizes.slot_bits)

    def build(self, m: Module, weights: Ram, images: data.View, count: Value) -> None:
        sizes = self.sizes
        reading, slot = Signal(name="surveying"), Signal(sizes.count, name="survey_slot")
        arrived = Signal(name="weight_arrived")
        arrived_slot = Signal.like(slot)
        m.d.sync += [arrived.eq(reading), arrived_slot.eq(slot)]
        m.d.sync += self.done.eq(arrived & ~reading)
        with m.If(reading):
            m.d.comb += weights.read.addr.eq(select(images, slot))
            m.d.sync += [slot.eq(slot + 1), reading.eq(slot != sizes.slots - 1)]
        with m.If(arrived):
            m.d.sync += self._total.eq(self._total + weights.read.data.as_signed())
        with m.If(self.start):
            m.d.sync += [reading.eq(1), slot.eq(0), self._total.eq(0)]
        if sizes.slots == 1:
            return

        innate = look_up(m, sizes.innate, select(images, arrived_slot), 0, "surveyed_innate")
        weight = abs(innate.shift_left(FRACTION_BITS) + weights.read.data.as_signed())
        most = Signal(sizes.quality.width, name="most_weight", reset_less=True)
        any_yet = Signal()
        eligible = arrived & (arrived_slot < count) & ~self.skip.bit_select(arrived_slot, 1)
        with m.If(self.start):
            m.d.sync += any_yet.eq(0)
        with m.Elif(eligible & (~any_yet | (weight > most))):
            m.d.sync += [most.eq(weight), self.heaviest.eq(arrived_slot), any_yet.eq(1)]


class Choice:
    """Totals the promises of the images weighed since `clear`, and keeps the best `action` so far.

    Ties go to the least `action ^ random`. Exploring makes every action tie. The totals are a
    ring that turns once for each image, so none needs an address.
    """

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.clear, self.exploring = Signal(name="clear_totals"), Signal(name="exploring")
        self.action = Signal(sizes.action, name="best_action")

    def build(self, m: Module, appraisal: Appraisal, random: Value, learn: Value) -> None:
        """`action` is settled in the clock after `appraisal.done`."""
        sizes = self.sizes
        chance = random[8 : 8 + CHANCE_BITS]
        m.d.sync += self.exploring.eq(learn & (chance < sizes.controller.explore_chances))

        shape = signed(sizes.weight.width + sizes.slot_bits)
        ring = [Signal(shape, name=f"total_{n}") for n in range(sizes.actions * (sizes.slots > 1))]
        total, ready = Signal(shape, name="action_total", reset_less=True), Signal(name="totalled")
        grown = appraisal.promise + ring[0] if ring else appraisal.promise
        m.d.sync += [total.eq(Mux(self.exploring, 0, grown)), ready.eq(appraisal.valid)]
        for register, source in zip(ring, [*ring[1:], grown], strict=False):
            with m.If(self.clear):
                m.d.sync += register.eq(0)
            with m.Elif(appraisal.valid):
                m.d.sync += register.eq(source)

        rival = Signal(sizes.action)
        best = Signal(shape, name="best_total", reset_less=True)
        ties = random[: sizes.action.width]
        wins = (total > best) | ((total == best) & ((rival ^ ties) < (self.action ^ ties)))
        with m.If(ready):
            m.d.sync += rival.eq(Mux(rival == sizes.actions - 1, 0, rival + 1))
            with m.If((rival == 0) | wins):
                m.d.sync += [best.eq(total), self.action.eq(rival)]


def draw_output(m: Module, sizes: Sizes, action: Value, random: Value) -> Value:
    """One of the action's equivalent outputs, which share the draw's range equally."""
    draw, output = random[-CHANCE_BITS:], Signal(sizes.output, name="drawn_output")
    for index, members in enumerate(sizes.controller.actions.values()):
        with m.If(action == index):
            for place, member in enumerate(members):
                with m.If(draw >= -(-(place << CHANCE_BITS) // len(members))):
                    m.d.comb += output.eq(member)
    return output
