"""What each action promises under one image: the datapath of both decision and look-ahead."""

from functools import partial
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data
from amaranth.utils import exact_log2

from neurochip.chip_spec.controller.spec import FRACTION_BITS
from neurochip.rtl.controller.discount import Discount
from neurochip.rtl.controller.knowledge import Knowledge
from neurochip.rtl.controller.sizes import Sizes, look_up
from neurochip.rtl.lib.logic import registered, select

_next_stage = partial(registered, reset=True)


class Appraisal:
    """Pulse `start` with `image`. `promise` is `valid` once for each action, in order.

    `done` pulses after the last, as the best promise becomes the image's weight. A sequencer
    names one (outcome, slot) a clock. It feeds stages that never stall: *outcome* and *weight*
    (the two RAM reads), those of `discount`, *term*, *sum* and *mean*. A tag travels with each
    term. The pipeline drains between images, so no weight is read while it is being written.
    """

    def __init__(self, sizes: Sizes, knowledge: Knowledge, discount: Discount | None) -> None:
        self.sizes, self.knowledge, self.discount = sizes, knowledge, discount
        self.start, self.image = Signal(name="appraise"), Signal(sizes.image, name="to_appraise")
        self.valid, self.done = Signal(name="promised"), Signal(name="appraised")
        self.promise = Signal(sizes.weight, reset_less=True)
        self._stages = discount.cycles if discount else 0
        flags = ("valid", "last", "final", "hoped", "barred", "full")
        level = range(max(sizes.memory_bits, 1) + 1)
        self._tag = data.StructLayout({**dict.fromkeys(flags, 1), "level": level})

    @property
    def cycles(self) -> int:
        """The most clocks from `start` to `done`."""
        sizes = self.sizes
        return sizes.actions * (2 + sizes.controller.memory * sizes.slots) + 7 + self._stages

    def build(self, m: Module, learn: Value) -> None:
        """Drive the read addresses and `discount`, which a later assignment may borrow at rest."""
        image = Signal(self.sizes.image, name="appraised_image", reset_less=True)
        with m.If(self.start):
            m.d.sync += image.eq(self.image)
        tag, slot = self._sequence(m, image, learn)
        tag, total = self._add_up(m, tag, slot)
        self._conclude(m, tag, total, image, learn)

    def _sequence(self, m: Module, image: Value, learn: Value) -> tuple[data.View, Value]:
        sizes, knowledge, controller = self.sizes, self.knowledge, self.sizes.controller
        pair = Signal(range(sizes.pairs))
        action = Signal(sizes.action, name="appraised_action")
        tag: Any = Signal(self._tag)
        turn = Signal(max(sizes.memory_bits + sizes.slot_bits, 1))
        place, newest = (Signal(max(sizes.memory_bits, 1), name=n) for n in ("place", "newest"))
        last_turn = Signal.like(turn)
        slot = turn[: sizes.slot_bits]
        m.d.comb += knowledge.tries.read.addr.eq(pair)
        m.d.comb += knowledge.outcomes.read.addr.eq(knowledge.row(pair, place))

        tries = knowledge.tries.read.data
        known = Mux(tries[-1], controller.memory, tries)
        below = (known - 1)[: len(place)]
        # `below` smeared downwards: one less than `known` rounded up to a power of two.
        span = Cat(below[bit:].any() for bit in range(sizes.memory_bits))
        law = look_up(m, sizes.law, image, -1, "law_action")
        barred = ((law >= 0) & (law != action)) | (~learn & (known == 0))
        hoped = learn & (known < controller.reliable)
        settings: Any = Signal(self._tag, reset_less=True)

        m.d.comb += [tag.eq(settings), tag.final.eq(action == sizes.actions - 1)]
        with m.FSM(name="appraisal"):
            with m.State("REST"), m.If(self.start):
                m.d.sync += [pair.eq(sizes.first_pair(self.image)), action.eq(0)]
                m.next = "FETCH"
            with m.State("FETCH"):
                m.next = "PLAN"
            with m.State("PLAN"):
                m.d.sync += [settings.barred.eq(barred), settings.hoped.eq(hoped)]
                m.d.sync += [settings.full.eq(tries[-1]), turn.eq(0), place.eq(0), newest.eq(below)]
                m.d.sync += settings.level.eq(sum(span, Const(0)))
                turns = Cat(Const(-1, signed(sizes.slot_bits + 1))[: sizes.slot_bits], span)
                m.d.sync += last_turn.eq(Mux(barred | hoped, 0, turns))
                m.next = "STREAM"
            with m.State("STREAM"):
                m.d.comb += [tag.valid.eq(1), tag.last.eq(turn == last_turn)]
                m.d.sync += turn.eq(turn + 1)
                with m.If(slot.all() if len(slot) else 1):
                    m.d.sync += place.eq(Mux(place == newest, 0, place + 1))
                with m.If(tag.last & tag.final):
                    m.next = "REST"
                with m.Elif(tag.last):
                    m.d.sync += [pair.eq(pair + 1), action.eq(action + 1)]
                    m.next = "FETCH"
        return tag, turn

    def _add_up(self, m: Module, tag: data.View, slot: Value) -> tuple[data.View, Value]:
        sizes, knowledge = self.sizes, self.knowledge
        outcome = data.View(sizes.outcome, knowledge.outcomes.read.data)
        tag, slot = _next_stage(m, tag, "outcome_tag"), _next_stage(m, slot, "outcome_slot")
        m.d.comb += knowledge.weights.read.addr.eq(select(outcome.later, slot))

        gain = Cat(outcome.gain_fraction, outcome.gain).as_signed()
        tag, gain = _next_stage(m, tag, "weight_tag"), _next_stage(m, gain, "weight_gain")
        weight = knowledge.weights.read.data.as_signed()
        if discount := self.discount:  # For the steps after the first; *term* has the first.
            steps = registered(m, outcome.extra_steps, "weight_steps")
            m.d.comb += [discount.worth.eq(weight), discount.steps.eq(steps)]
            weight = discount.discounted
        for stage in range(self._stages):
            tag = _next_stage(m, tag, f"discount_tag_{stage}")
            gain = registered(m, gain, f"discount_gain_{stage}")
        term = Signal(sizes.weight, reset_less=True)
        discounted = weight - weight.shift_right(exact_log2(sizes.controller.horizon))
        m.d.sync += term.eq(
            discounted + gain.shift_left(FRACTION_BITS - len(outcome.gain_fraction))
        )

        tag = _next_stage(m, tag, "term_tag")
        width = sizes.weight.width + sizes.memory_bits + sizes.slot_bits
        total = Signal(signed(width))
        summed = _next_stage(m, tag, "sum_tag")
        with m.If(summed.last):  # The next action's first term is at least two clocks behind.
            m.d.sync += total.eq(0)
        with m.Elif(tag.valid):
            m.d.sync += total.eq(total + term)
        return summed, total

    def _conclude(
        self, m: Module, tag: data.View, total: Value, image: Value, learn: Value
    ) -> None:
        sizes, controller, weights = self.sizes, self.sizes.controller, self.knowledge.weights
        mean = Signal(sizes.weight, reset_less=True)
        m.d.sync += mean.eq(total.shift_right(sizes.slot_bits) >> tag.level)

        tag = _next_stage(m, tag, "mean_tag")
        curiosity = controller.as_weight(controller.curiosity)
        bonuses = [curiosity >> level // 2 for level in range(sizes.memory_bits + 1)]
        bonus = Mux(learn & ~tag.full, look_up(m, bonuses, tag.level, 0, "bonus"), 0)
        lowest = -(1 << (sizes.weight.width - 1))
        promise = Mux(tag.barred, lowest, Mux(tag.hoped, controller.hope_weight, mean + bonus))
        final = Signal(name="final_promise")
        m.d.sync += [self.promise.eq(promise), self.valid.eq(tag.last), final.eq(tag.final)]

        best = Signal(sizes.weight, name="best_promise", reset_less=True)
        with m.If(self.start):
            m.d.sync += best.eq(lowest)
        with m.Elif(self.valid & (self.promise > best)):
            m.d.sync += best.eq(self.promise)
        m.d.sync += self.done.eq(self.valid & final)
        m.d.comb += [weights.write.addr.eq(image), weights.write.data.eq(best)]
        m.d.comb += weights.write.en.eq(self.done & learn)
