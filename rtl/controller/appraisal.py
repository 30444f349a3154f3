"""What each action promises under one image: the datapath of both decision and look-ahead."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from neurochip.chip_spec.controller.plan import ControllerPlan
from neurochip.chip_spec.controller.spec import FRACTION_BITS
from neurochip.rtl.controller.arithmetic import first_pair, look_up, outcome_row
from neurochip.rtl.controller.discount import discount_port
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered, select
from neurochip.rtl.lib.storage import read_port, write_port


class Appraisal(wiring.Component):
    """Averages the remembered outcomes of each action under one image into its promise.

    `done` pulses at most `plan.appraisal_cycles` after `start`, and the next `start` must wait for
    it, so that no weight is read while it is being written. Reset abandons an appraisal.

    Ports
    -----
    start, image, learn
        Pulse `start` with the image. Hold `learn` steady until `done`.
    tries, outcomes, weights
        Read ports of the knowledge base.
    discount
        A `Discount` for the steps of a hold after its first, if the plan `holds`.
    promises
        One for each action, in order.
    new_weight
        With `done` and `learn`, the best promise is written as the image's weight.
    """

    start: Signal
    image: Signal
    learn: Signal
    tries: Any
    outcomes: Any
    weights: Any
    discount: Any
    promises: stream.Interface
    new_weight: Any
    done: Signal

    def __init__(self, plan: ControllerPlan) -> None:
        self.plan = plan
        flags = dict.fromkeys(("valid", "last", "final", "hoped", "barred", "full"), 1)
        self.tag_layout = data.StructLayout({**flags, "level": range(max(plan.memory_bits, 1) + 1)})
        super().__init__(
            {
                "start": In(1),
                "image": In(plan.image_bits),
                "learn": In(1),
                **{ram: Out(read_port(plan.ram(ram))) for ram in ("tries", "outcomes", "weights")},
                **({"discount": Out(discount_port(plan))} if plan.holds else {}),
                "promises": Out(stream.Signature(signed(plan.weight_bits), always_ready=True)),
                "new_weight": Out(write_port(plan.ram("weights"))),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, controller, shape = self.plan, self.plan.controller, signed(self.plan.weight_bits)
        image = Signal(plan.image_bits, name="appraised_image", reset_less=True)
        with m.If(self.start):
            m.d.sync += image.eq(self.image)

        # The sequencer names one term a clock. No stage stalls, and a tag travels with each term.
        tag, turn = self._sequence(m, image)

        # The outcome arrives, and one of its later images is looked up.
        outcome = data.View(struct(plan.outcome), self.outcomes.data)
        tag, slot = registered(m, tag, "outcome_tag", reset=True), registered(m, turn, "slot")
        m.d.comb += self.weights.addr.eq(select(outcome.later, slot))

        # That image's weight arrives, and is discounted for all steps of the hold but the first.
        weight, stages = self.weights.data.as_signed(), 1 + plan.discount_cycles
        tag = delayed(m, tag, stages, "weight_tag", reset=True)
        gain = delayed(m, Cat(outcome.gain_fraction, outcome.gain).as_signed(), stages, "gain")
        if plan.holds:
            steps = registered(m, outcome.extra_steps, "extra_steps")
            m.d.comb += [self.discount.worth.eq(weight), self.discount.steps.eq(steps)]
            weight = self.discount.discounted

        # The term is the gain, and the weight discounted for that first step.
        term = Signal(shape, reset_less=True)
        tag = registered(m, tag, "term_tag", reset=True)
        gain = gain.shift_left(FRACTION_BITS - len(outcome.gain_fraction))
        m.d.sync += term.eq(weight - weight.shift_right(exact_log2(controller.horizon)) + gain)

        total = Signal(signed(plan.total_bits + plan.memory_bits))
        summed = registered(m, tag, "sum_tag", reset=True)
        with m.If(summed.last):  # The next action's first term is at least two clocks behind.
            m.d.sync += total.eq(0)
        with m.Elif(tag.valid):
            m.d.sync += total.eq(total + term)

        # The mean, or what stands for it, and beside it the bonus of curiosity. That halves as the
        # tries quadruple, and ends when the ring is full.
        curiosity, lowest = controller.as_weight(controller.curiosity), -(1 << (shape.width - 1))
        bonuses = [curiosity >> level // 2 for level in range(plan.memory_bits + 1)]
        curious = self.learn & ~(summed.full | summed.barred | summed.hoped)
        bonus = Mux(curious, look_up(m, bonuses, summed.level, 0, "level_bonus"), 0)
        mean = total.shift_right(plan.slot_bits) >> summed.level
        worth = Signal(shape, reset_less=True)
        m.d.sync += worth.eq(
            Mux(summed.barred, lowest, Mux(summed.hoped, controller.hope_weight, mean))
        )
        bonus, tag = registered(m, bonus, "bonus"), registered(m, summed, "mean_tag", reset=True)

        # Their sum has a clock to itself: logic after it breaks up an iCE40's carry chain.
        promise = Signal(shape, reset_less=True)
        final = registered(m, tag.final, "final", reset=True)
        m.d.sync += [promise.eq(worth + bonus), self.promises.valid.eq(tag.last)]
        m.d.comb += self.promises.payload.eq(promise)

        best = Signal(shape, reset_less=True)
        with m.If(self.start):
            m.d.sync += best.eq(lowest)
        with m.Elif(self.promises.valid & (promise > best)):
            m.d.sync += best.eq(promise)
        m.d.sync += self.done.eq(self.promises.valid & final)
        m.d.comb += [self.new_weight.addr.eq(image), self.new_weight.data.eq(best)]
        m.d.comb += self.new_weight.en.eq(self.done & self.learn)
        return m

    def _sequence(self, m: Module, image: Signal) -> tuple[Any, Signal]:
        """Address every slot of every outcome. Return the tag, and the turn, whose low bits are
        the slot. An action's terms end with `last`, and the `final` action ends the image."""
        plan, controller = self.plan, self.plan.controller
        place_bits = max(plan.memory_bits, 1)
        pair = Signal(plan.pair_bits)
        action = Signal(plan.action_bits)
        place = Signal(place_bits)
        newest = Signal(place_bits)
        turn = Signal(max(plan.memory_bits + plan.slot_bits, 1))
        last_turn = Signal.like(turn)
        m.d.comb += [
            self.tries.addr.eq(pair),
            self.outcomes.addr.eq(outcome_row(plan, pair, place)),
        ]

        # The known outcomes are gone through again up to a power of two, 2^level, so that their
        # mean is a shift. `span` is one less than that: `below` smeared downwards.
        full = self.tries.data[-1]
        known = Mux(full, controller.memory, self.tries.data)
        below = (known - 1)[:place_bits]
        span = Cat(below[bit:].any() for bit in range(plan.memory_bits))
        law = look_up(m, plan.law, image, -1, "law_action")
        barred = ((law >= 0) & (law != action)) | (~self.learn & (known == 0))
        hoped = self.learn & (known < controller.reliable)

        tag: Any = Signal(self.tag_layout)
        planned: Any = Signal(self.tag_layout, reset_less=True)
        m.d.comb += [tag.eq(planned), tag.final.eq(action == plan.actions - 1)]
        with m.FSM(name="appraisal"):
            with m.State("REST"), m.If(self.start):
                m.d.sync += [pair.eq(first_pair(plan, self.image)), action.eq(0)]
                m.next = "FETCH"
            with m.State("FETCH"):
                m.next = "PLAN"
            with m.State("PLAN"):
                m.d.sync += [planned.barred.eq(barred), planned.hoped.eq(hoped)]
                m.d.sync += [planned.full.eq(full), planned.level.eq(sum(span, Const(0)))]
                turns = Cat(Const(plan.slots - 1, plan.slot_bits), span)
                m.d.sync += [turn.eq(0), last_turn.eq(Mux(barred | hoped, 0, turns))]
                m.d.sync += [place.eq(0), newest.eq(below)]
                m.next = "STREAM"
            with m.State("STREAM"):
                m.d.comb += [tag.valid.eq(1), tag.last.eq(turn == last_turn)]
                m.d.sync += turn.eq(turn + 1)
                with m.If(turn[: plan.slot_bits].all() if plan.slot_bits else 1):
                    m.d.sync += place.eq(Mux(place == newest, 0, place + 1))
                with m.If(tag.last & tag.final):
                    m.next = "REST"
                with m.Elif(tag.last):
                    m.d.sync += [pair.eq(pair + 1), action.eq(action + 1)]
                    m.next = "FETCH"
        return tag, turn
