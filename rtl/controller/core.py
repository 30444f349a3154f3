"""The controller core: one state machine that takes a word through every block in turn."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring

from neurochip.chip_spec.controller.base import Reason
from neurochip.chip_spec.controller.plan import ControllerPlan
from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS
from neurochip.rtl.controller.appraisal import Appraisal
from neurochip.rtl.controller.arithmetic import first_pair, look_up, saturate
from neurochip.rtl.controller.choice import Choice
from neurochip.rtl.controller.discount import Discount
from neurochip.rtl.controller.knowledge_base import KnowledgeBase
from neurochip.rtl.controller.recognition import Recognition
from neurochip.rtl.controller.survey import Survey
from neurochip.rtl.core import Core, completes
from neurochip.rtl.lib.logic import select
from neurochip.rtl.lib.prng import xorshift


class ControllerCore(Core[ControllerPlan]):
    """An adaptive controller: remembers what its last action led to, and chooses the next.

    It takes a word or a packet, gives its result, then looks ahead before it takes another. Both
    times vary with what is known; the plan has their maxima. Reset ends the held action.
    """

    def __init__(self, plan: ControllerPlan) -> None:
        super().__init__(plan)
        self.recognition = self.add("recognition", Recognition(plan))
        self.knowledge_base = self.add("knowledge_base", KnowledgeBase(plan))
        self.survey = self.add("survey", Survey(plan))
        self.appraisal = self.add("appraisal", Appraisal(plan))
        self.choice = self.add("choice", Choice(plan))
        self.discount = self.add("discount", Discount(plan)) if plan.holds else None
        running = self.add_registers(plan.registers("running"))
        self.running = dict(zip(plan.running, running.rows, strict=True))
        self.held_images = self.add_registers(plan.registers("held_images")).rows

        self._start, self._end, self._learn = (
            Signal(name=name, reset_less=True) for name in ("starts", "ends", "learns")
        )
        self._sensed = Signal(signed(plan.controller.reward_bits), name="sensed", reset_less=True)
        self._extra_steps = Signal(plan.controller.step_bits, name="extra_steps", reset_less=True)

    def build(self, m: Module) -> None:
        with m.FSM(name="step") as step:
            self._sense(m)
            self._remember(m)
            self._decide(m)
            self._look_ahead(m)
        self._connect(m, step.ongoing("WAIT"), step.ongoing("DISCOUNT") if self.discount else None)

    def _connect(self, m: Module, waiting: Value, discounting: Value | None) -> None:
        recognition, base, survey = self.recognition, self.knowledge_base, self.survey
        appraisal, choice, running = self.appraisal, self.choice, self.running
        result = self.o.payload
        m.d.comb += [
            self.i.ready.eq(waiting & ~base.erasing),
            self.idle.eq(self.i.ready & ~recognition.receiving),
            base.forget.eq(self.forget),
            recognition.i.valid.eq(self.i.valid & self.i.ready),
            *(recognition.i.payload[name].eq(self.i.payload[name]) for name in self.plan.fed),
            survey.images.eq(recognition.images),
            survey.count.eq(recognition.count),
            appraisal.learn.eq(self._learn),
            choice.learn.eq(self._learn),
            choice.random.eq(running["random"]),
            choice.ruled.eq(recognition.ruled),
            choice.ruling_image.eq(recognition.images[0]),
            result.action.eq(running["action"]),
            result.output.eq(running["output"]),
            result.images.eq(recognition.images),
            result.crowded.eq(recognition.crowded),
        ]
        wiring.connect(m, appraisal.tries, base.tries)
        wiring.connect(m, appraisal.outcomes, base.outcomes)
        wiring.connect(m, appraisal.new_weight, base.new_weight)
        wiring.connect(m, appraisal.promises, choice.promises)

        # The survey and the appraisal never run together, so they share a port.
        users = survey.weights, appraisal.weights
        m.d.comb += base.weights.addr.eq(Mux(survey.reading, *(user.addr for user in users)))
        m.d.comb += [user.data.eq(base.weights.data) for user in users]

        # The outcome of the held action. If a new episode cuts a hold short, it led nowhere new.
        m.d.comb += base.outcome.gain.eq(running["gain"])
        for slot, held in enumerate(self.held_images):
            later = Mux(self._end, self.plan.ended, recognition.images[slot])
            later = Mux(self._start, held, later) if self.discount else later
            m.d.comb += base.outcome.later[slot].eq(later)

        if discount := self.discount:  # It is the appraisal's, but for one reward a step.
            asked, reward = appraisal.discount, self._sensed.shift_left(FRACTION_BITS)
            m.d.comb += [
                discount.worth.eq(Mux(discounting, reward, asked.worth)),
                discount.steps.eq(Mux(discounting, self._extra_steps, asked.steps)),
                asked.discounted.eq(discount.discounted),
                base.outcome.extra_steps.eq(self._extra_steps),
                base.outcome.gain_fraction.eq(running["gain_fraction"][-KEPT_FRACTION_BITS:]),
            ]

    def _sense(self, m: Module) -> None:
        """Add what is sensed to the held action's gain, and see whether that action is over."""
        plan, recognition, word = self.plan, self.recognition, self.i.payload
        sensed, steps = self._sensed, self.running["held_steps"]
        with m.State("WAIT"):
            m.d.sync += [self._start.eq(word.start), self._end.eq(word.end)]
            m.d.sync += [self._learn.eq(word.learn), sensed.eq(word.reward)]
            with m.If(recognition.i.valid & completes(plan.word, word)):
                m.next = "RECOGNISE"
        with m.State("RECOGNISE"), m.If(recognition.done):
            if any(plan.innate):
                m.d.sync += sensed.eq(saturate(sensed + recognition.innate, len(sensed)))
            m.next = "DISCOUNT" if self.discount else "SENSE"

        gain: Value = self.running["gain"]
        addend: Value = sensed
        if self.discount:
            gain, addend = Cat(self.running["gain_fraction"], gain), self.discount.discounted
            waited = Signal(range(plan.gathering_cycles))
            with m.State("DISCOUNT"):
                # `steps` counts the step that led to this word, and none led to a start.
                m.d.sync += [self._extra_steps.eq(steps - 1 - self._start), waited.eq(waited + 1)]
                with m.If(waited == plan.gathering_cycles - 1):
                    m.d.sync += waited.eq(0)
                    m.next = "SENSE"

        with m.State("SENSE"):
            changed = recognition.images.as_value() != Cat(self.held_images)
            over = self._end | changed | (steps == plan.controller.hold)
            m.next = "EVALUATE"
            with m.If(self._start):
                m.d.sync += steps.eq(0)
                # Remember a hold that was cut short, or one that outlasts episodes stays untried.
                with m.If((steps > 1) & self._learn):
                    m.next = "ADDRESS"
            with m.Elif(steps != 0):
                m.d.sync += gain.eq(saturate(gain.as_signed() + addend, len(gain)))
                with m.If(over):
                    m.d.sync += steps.eq(0)
                with m.If(over & self._learn):
                    m.next = "ADDRESS"

    def _remember(self, m: Module) -> None:
        """Write the outcome under each of the held images."""
        base, slot = self.knowledge_base, Signal(self.plan.count_bits, name="remembered_slot")
        with m.State("ADDRESS"):
            first = first_pair(self.plan, select(self.held_images, slot))
            m.d.sync += [base.pair.eq(first + self.running["action"]), slot.eq(slot + 1)]
            m.next = "COUNT"
        with m.State("COUNT"):
            m.d.comb += base.remember.eq(1)
            m.next = "REMEMBER"
        with m.State("REMEMBER"):
            m.next = "ADDRESS"
            with m.If(slot == self.running["held_count"]):
                m.d.sync += slot.eq(0)
                m.next = "EVALUATE"

    def _decide(self, m: Module) -> None:
        """Find the quality; then, if no action is held, weigh images while there is time."""
        recognition, survey, appraisal = self.recognition, self.survey, self.appraisal
        running, result, steps = self.running, self.o.payload, self.running["held_steps"]
        with m.State("EVALUATE"):
            m.d.comb += [survey.start.eq(1), self.choice.clear.eq(1)]
            m.d.sync += [survey.skip.eq(0), result.weighed.eq(0)]
            m.next = "QUALITY"
        with m.State("QUALITY"), m.If(survey.done):
            learned = Mux(self._end, 0, survey.mean)
            m.d.sync += result.quality.eq(self._sensed.shift_left(FRACTION_BITS) + learned)
            m.next = "RESULT"
            with m.If(self._end):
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
            go_on = result.weighed != recognition.count
            if needed := self.plan.controller.quality_needed:
                go_on &= result.quality >= look_up(m, [0, *needed], result.weighed, 0, "needed")
            m.next = "CHOOSE"
            with m.If(go_on):
                m.d.comb += survey.start.eq(1)
                m.next = "RANK"
        with m.State("RANK"), m.If(survey.done):
            m.next = "WEIGH"
        with m.State("CHOOSE"):
            m.d.sync += [
                result.reason.eq(self.choice.reason),
                running["action"].eq(self.choice.action),
                running["output"].eq(self.choice.output),
                running["gain"].eq(0),
                running["held_count"].eq(recognition.count),
                Cat(self.held_images).eq(recognition.images),
                steps.eq(1),
            ]
            if self.discount:  # Half of the last bit that an outcome keeps, so that it is rounded.
                half = 1 << (FRACTION_BITS - KEPT_FRACTION_BITS - 1)
                m.d.sync += running["gain_fraction"].eq(half)
            m.next = "RESULT"

    def _look_ahead(self, m: Module) -> None:
        """Give the result, then appraise the next few images of an endless round."""
        images, appraisal = self.plan.controller.look_ahead, self.appraisal
        cursor, random = self.running["cursor"], self.running["random"]
        left = Signal(range(images + 2), name="images_left")
        with m.State("RESULT"):
            m.d.comb += self.o.valid.eq(1)
            m.d.sync += [random.eq(xorshift(random)), left.eq(images)]
            m.next = "WAIT"
            with m.If(self._learn & (images > 0)):
                m.next = "LOOK"
        with m.State("LOOK"):
            m.d.comb += [appraisal.start.eq(1), appraisal.image.eq(cursor)]
            m.d.sync += cursor.eq(Mux(cursor == self.plan.nothing, 0, cursor + 1))
            m.d.sync += left.eq(left - 1)
            m.next = "LOOKING"
        with m.State("LOOKING"), m.If(appraisal.done):
            m.next = "LOOK"
            with m.If(left == 0):
                m.next = "WAIT"
