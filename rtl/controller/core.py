"""The controller core: one state machine that takes a word through every block in turn."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data

from neurochip.chip_spec.controller import contents as packing
from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS, Reason
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.controller.appraisal import Appraisal
from neurochip.rtl.controller.decision import Choice, Survey, draw_output
from neurochip.rtl.controller.discount import Discount
from neurochip.rtl.controller.knowledge import Knowledge
from neurochip.rtl.controller.recognition import Recognition
from neurochip.rtl.controller.sizes import Sizes, look_up, saturate
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import select
from neurochip.rtl.lib.prng import xorshift
from neurochip.rtl.lib.storage import Rows
from neurochip.rtl.network import network_core

_NOTES = {
    "pulses": "The sensors, a bit each",
    "reward": "The reward since the last word, times reward_scale",
    "start": "The first word of an episode: no action led here",
    "end": "The episode ended here: remember the outcome, and choose nothing",
    "learn": "0 freezes all knowledge and stops exploring",
    "output": "What to apply to the plant: one of the outputs of the action",
    "action": "The action that is in force",
    "reason": ", ".join(f"{reason.value} {reason.name.lower()}" for reason in Reason),
    "quality": f"The quality of this state, in sensed reward with {FRACTION_BITS} fraction bits",
    "weighed": "How many images this decision weighed",
    "crowded": "More images were recognised than images_at_once; the rest were left out",
    "images": "The recognised images, repeated to fill the slots; one past the last is none",
}


class ControllerCore(Core):
    """Takes a word, gives its result, then looks ahead before it takes the next.

    Both times vary with what is known. The stated ones hold with every record full and every
    image recognised at once.
    """

    fixed_latency = False
    notes = _NOTES

    def __init__(self, spec: Spec, *, state: State | None = None, access: bool = False) -> None:
        self.sizes = sizes = Sizes(spec)
        super().__init__(spec, sizes.word, sizes.result, state=state, access=access)
        self.network = network_core(spec, state=state)
        self.adopt("network", self.network)
        self.summary = f"adaptive controller of {sizes.nothing} images and {sizes.actions} actions"
        self.columns = {"pulses": sizes.network.inputs}

        self.knowledge = Knowledge(self, sizes)
        names, widths = list(sizes.running), [s.width for s in sizes.running.values()]
        start = [spec.random_start if name == "random" else 0 for name in names]
        self.running = self.registers("running", widths, labels=names, init=start)
        self.held_images = self.registers("held_images", [sizes.image.width] * sizes.slots)
        self._now = dict(zip(names, self.running.rows, strict=True))

        self.recognition = Recognition(sizes, self.network)
        self.discount = Discount(sizes) if sizes.holds else None
        self.appraisal = Appraisal(sizes, self.knowledge, self.discount)
        self.survey, self.choice = Survey(sizes), Choice(sizes)
        per_image = 3 + self.survey.cycles + self.appraisal.cycles + 2
        gathering = self.discount.cycles + 1 if self.discount else 0
        self.latency_cycles = self.recognition.cycles + gathering + sizes.slots * per_image + 6
        look_ahead = sizes.controller.look_ahead * (self.appraisal.cycles + 1)
        self.clocks_per_tick = self.latency_cycles + look_ahead + 2
        self.sweep_cycles = max(self.knowledge.outcomes.depth, self.network.sweep_cycles)

    def build(self, m: Module) -> None:
        recognition, knowledge = self.recognition, self.knowledge
        m.submodules.recognition = recognition
        if self.discount:
            m.submodules.discount = self.discount
        word: Any = Signal(self.i_layout, reset_less=True)
        self.appraisal.build(m, word.learn)
        self.survey.build(m, knowledge.weights, recognition.images, recognition.count)
        self.choice.build(m, self.appraisal, self._now["random"], word.learn)

        result = self.o.payload
        waiting = Signal()
        m.d.comb += [result.action.eq(self._now["action"]), result.output.eq(self._now["output"])]
        m.d.comb += [result.images.eq(recognition.images), result.crowded.eq(recognition.crowded)]
        m.d.comb += [
            recognition.word.pulses.eq(self.i.payload.pulses),
            self.network.forget.eq(self.forget),
        ]
        m.d.comb += recognition.word.learn.eq(self.i.payload.learn)

        remembering = Signal()
        pair = Signal(range(self.sizes.pairs), name="remembered_pair")
        sensed = Signal(self.sizes.reward, reset_less=True)
        outcome: Any = Signal(self.sizes.outcome)
        with m.FSM(name="step"):
            with m.State("WAIT"):
                m.d.comb += waiting.eq(1)
                m.d.sync += word.eq(self.i.payload)
                with m.If(self.i.valid & self.i.ready):
                    m.d.comb += recognition.start.eq(1)
                    m.next = "RECOGNISE"
            self._sense(m, word, sensed, outcome)
            self._remember(m, pair, remembering)
            self._decide(m, word, sensed)
            self._look_ahead(m, word)

        m.d.comb += outcome.gain.eq(self._now["gain"])
        for slot in range(self.sizes.slots):
            later = Mux(word.end, self.sizes.ended, recognition.images[slot])
            if self.discount:
                later = Mux(word.start, self.held_images.rows[slot], later)
            m.d.comb += outcome.later[slot].eq(later)
        knowledge.remember(m, pair, outcome.as_value(), remembering)
        erasing = knowledge.erase(m, self.forget)
        free = waiting & ~erasing & self.network.idle
        m.d.comb += [self.i.ready.eq(free), self.idle.eq(free)]

    def _sense(self, m: Module, word: Any, sensed: Signal, outcome: Any) -> None:
        """Add what is sensed to the held action's gain, and see whether that action is over."""
        sizes, recognition = self.sizes, self.recognition
        steps = self._now["held_steps"]
        with m.State("RECOGNISE"):
            m.d.sync += sensed.eq(saturate(word.reward + recognition.innate, sizes.reward))
            with m.If(recognition.done):
                m.next = "DISCOUNT" if self.discount else "SENSE"
        if self.discount:
            gain, addend = self._discount(m, self.discount, word, sensed, outcome)
        else:
            gain, addend = self._now["gain"], sensed
        with m.State("SENSE"):
            changed = recognition.images.as_value() != Cat(self.held_images.rows)
            over = word.end | changed | (steps == sizes.controller.hold)
            m.next = "EVALUATE"
            with m.If(word.start):
                m.d.sync += steps.eq(0)
                # Remember a hold that was cut short, or one that outlasts episodes stays untried.
                with m.If((steps > 1) & word.learn):
                    m.next = "ADDRESS"
            with m.Elif(steps != 0):
                m.d.sync += gain.eq(saturate(gain.as_signed() + addend, signed(len(gain))))
                with m.If(over):
                    m.d.sync += steps.eq(0)
                with m.If(over & word.learn):
                    m.next = "ADDRESS"

    def _discount(
        self, m: Module, discount: Discount, word: Any, sensed: Signal, outcome: Any
    ) -> tuple[Value, Value]:
        """Borrow the appraisal's pipeline for `sensed`. Return the gain and what to add to it."""
        steps, fraction = self._now["held_steps"], self._now["gain_fraction"]
        extra_steps = Signal(self.sizes.extra_steps, reset_less=True)
        waited = Signal(range(discount.cycles + 1), name="discount_clocks")
        with m.State("DISCOUNT"):
            # `steps` counts the step that led to this word, and none led to a start.
            m.d.sync += [extra_steps.eq(steps - 1 - word.start), waited.eq(waited + 1)]
            m.d.comb += discount.worth.eq(sensed.shift_left(FRACTION_BITS))
            m.d.comb += discount.steps.eq(extra_steps)
            with m.If(waited == discount.cycles):
                m.d.sync += waited.eq(0)
                m.next = "SENSE"
        m.d.comb += outcome.extra_steps.eq(extra_steps)
        m.d.comb += outcome.gain_fraction.eq(fraction[-KEPT_FRACTION_BITS:])
        return Cat(fraction, self._now["gain"]), discount.discounted

    def _remember(self, m: Module, pair: Signal, remembering: Signal) -> None:
        """Write the outcome under each of the held images."""
        slot = Signal(self.sizes.count, name="remembered_slot")
        held = data.View(self.sizes.images, Cat(self.held_images.rows))
        with m.State("ADDRESS"):
            first = self.sizes.first_pair(select(held, slot))
            m.d.sync += [pair.eq(first + self._now["action"]), slot.eq(slot + 1)]
            m.next = "COUNT"
        with m.State("COUNT"):
            m.d.comb += self.knowledge.tries.read.addr.eq(pair)
            m.next = "REMEMBER"
        with m.State("REMEMBER"):
            m.d.comb += remembering.eq(1)
            m.next = "ADDRESS"
            with m.If(slot == self._now["held_count"]):
                m.d.sync += slot.eq(0)
                m.next = "EVALUATE"

    def _decide(self, m: Module, word: Any, sensed: Signal) -> None:
        """Find the quality; then, if no action is held, weigh images while there is time."""
        survey, appraisal, result = self.survey, self.appraisal, self.o.payload
        steps, recognition = self._now["held_steps"], self.recognition
        with m.State("EVALUATE"):
            m.d.comb += [survey.start.eq(1), self.choice.clear.eq(1)]
            m.d.sync += [survey.skip.eq(0), result.weighed.eq(0)]
            m.next = "QUALITY"
        with m.State("QUALITY"), m.If(survey.done):
            learned = Mux(word.end, 0, survey.mean)
            m.d.sync += result.quality.eq(sensed.shift_left(FRACTION_BITS) + learned)
            m.next = "RESULT"
            with m.If(word.end):
                m.d.sync += result.reason.eq(Reason.ENDED)
            with m.Elif(steps != 0):
                m.d.sync += [result.reason.eq(Reason.HELD), steps.eq(steps + 1)]
            with m.Else():
                m.next = "WEIGH"
        with m.State("WEIGH"):
            m.d.comb += appraisal.start.eq(1)
            m.d.comb += appraisal.image.eq(select(recognition.images, survey.heaviest))
            m.d.sync += survey.skip.eq(survey.skip | 1 << survey.heaviest)
            m.d.sync += result.weighed.eq(result.weighed + 1)
            m.next = "WEIGHING"
        with m.State("WEIGHING"), m.If(appraisal.done):
            m.next = "CHOOSE"
            with m.If((result.weighed != recognition.count) & self._has_time(m)):
                m.d.comb += survey.start.eq(1)
                m.next = "RANK"
        with m.State("RANK"), m.If(survey.done):
            m.next = "WEIGH"
        with m.State("CHOOSE"):
            self._choose(m)
            m.next = "RESULT"

    def _has_time(self, m: Module) -> Value | bool:
        if not (needed := self.sizes.controller.quality_needed):
            return True
        result = self.o.payload
        return result.quality >= look_up(m, [0, *needed], result.weighed, 0, "quality_needed")

    def _choose(self, m: Module) -> None:
        now, recognition, choice = self._now, self.recognition, self.choice
        law = look_up(m, self.sizes.law, recognition.images[0], -1, "ruling_action")
        action = Mux(recognition.ruled, law, choice.action)
        chosen = Mux(choice.exploring, Reason.RANDOM, Reason.WEIGHED)
        m.d.sync += [
            self.o.payload.reason.eq(Mux(recognition.ruled, Reason.LAW, chosen)),
            now["action"].eq(action),
            now["output"].eq(draw_output(m, self.sizes, action, now["random"])),
            now["held_steps"].eq(1),
            now["gain"].eq(0),
            now["held_count"].eq(recognition.count),
            Cat(self.held_images.rows).eq(recognition.images),
        ]
        if self.discount:  # Half of the last bit that an outcome keeps, so that it is rounded.
            m.d.sync += now["gain_fraction"].eq(1 << (FRACTION_BITS - KEPT_FRACTION_BITS - 1))

    def _look_ahead(self, m: Module, word: Any) -> None:
        """Give the result, then appraise the next few images of an endless round."""
        images, cursor = self.sizes.controller.look_ahead, self._now["cursor"]
        left = Signal(range(images + 2), name="images_left")
        with m.State("RESULT"):
            m.d.comb += self.o.valid.eq(1)
            m.d.sync += [self._now["random"].eq(xorshift(self._now["random"])), left.eq(images)]
            m.next = "WAIT"
            with m.If(word.learn & (images > 0)):
                m.next = "LOOK"
        with m.State("LOOK"):
            m.d.comb += [self.appraisal.start.eq(1), self.appraisal.image.eq(cursor)]
            m.d.sync += cursor.eq(Mux(cursor == self.sizes.nothing, 0, cursor + 1))
            m.d.sync += left.eq(left - 1)
            m.next = "LOOKING"
        with m.State("LOOKING"), m.If(self.appraisal.done):
            m.next = "LOOK"
            with m.If(left == 0):
                m.next = "WAIT"

    def pack(self, state: State) -> Rows:
        return self.network.pack(state) | packing.pack(self.sizes, state)

    def unpack(self, rows: Rows) -> State:
        return self.network.unpack(rows) | packing.unpack(self.sizes, rows)
