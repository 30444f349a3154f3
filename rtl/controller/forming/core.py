"""The forming controller."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring

from neurochip.chip_spec.controller.base import CHANCE_BITS, Reason
from neurochip.chip_spec.controller.forming.plan import FormingPlan
from neurochip.chip_spec.controller.forming.spec import DRAW_BITS
from neurochip.rtl.controller.erasing import erasing_sweep
from neurochip.rtl.controller.forming.critic import Critic
from neurochip.rtl.controller.forming.experience import Experience
from neurochip.rtl.controller.forming.images import Images
from neurochip.rtl.controller.forming.ranking import Ranking
from neurochip.rtl.controller.forming.scanner import Scanner
from neurochip.rtl.core import Core
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.prng import xorshift
from neurochip.rtl.lib.table import looked_up

_LOAD_AT, _MOVE_AT = 1, 2
"""The clocks of a visit that take its step from the ring, and that point at the next one."""


class FormingCore(Core[FormingPlan]):
    """An adaptive controller that forms its own images, and learns what each promises.

    It answers a word after a fixed number of clocks. If the word has `learn`, it then replays some
    remembered steps, also for a fixed time, before it takes the next.
    """

    def __init__(self, plan: FormingPlan) -> None:
        super().__init__(plan)
        self.scanner = self.add("scanner", Scanner(plan))
        self.images = self.add("images", Images(plan))
        self.ranking = self.add("ranking", Ranking(plan))
        self.experience = self.add("experience", Experience(plan))
        self.critic = self.add("critic", Critic(plan))
        self.running = self.add_registers(plan.registers("running"))

    def build(self, m: Module) -> None:
        plan, scanner, experience, critic = self.plan, self.scanner, self.experience, self.critic
        word, (random, linked) = self.i.payload, self.running.rows
        step: Any = Signal(struct(plan.record), name="step", reset_less=True)
        learning = Signal(reset_less=True)
        self._connect(m, step)
        self._answer(m, step, learning)
        erasing, row = erasing_sweep(m, self.forget, plan.sweep_cycles)
        for block in self.images, experience:
            m.d.comb += [block.erasing.eq(erasing), block.erased_row.eq(row)]

        clock = Signal(range(plan.visit_cycles))
        replay = Signal(range(plan.controller.replays + 1))
        back = Signal(range(plan.controller.replay_steps))
        followed = Signal(reset_less=True)  # The step visited before followed from an earlier one.
        turns = back == plan.controller.replay_steps - 1
        m.d.sync += clock.eq(clock + 1)
        m.d.comb += self.images.clear.eq(clock == _LOAD_AT)

        def at(time: int) -> Value:
            """High in that clock of a phase. A flip-flop, as some of these go a long way."""
            return Value.cast(registered(m, clock == time - 1, f"at_{time}", reset=True))

        answers, judges = at(plan.answer_at), at(plan.judged_at)
        with m.FSM(name="phase"):
            with m.State("WAIT"):
                m.d.comb += [self.i.ready.eq(~erasing), self.idle.eq(~erasing)]
                m.d.sync += [clock.eq(0), replay.eq(0), back.eq(0), followed.eq(0)]
                m.d.sync += [step[f"level_{n}"].eq(level) for n, level in enumerate(word.levels)]
                m.d.sync += [step.reward.eq(word.reward), step.end.eq(word.end)]
                m.d.sync += [step.follows.eq(linked & ~word.start), learning.eq(word.learn)]
                with m.If(self.i.valid & ~erasing):
                    m.d.sync += [random.eq(xorshift(random)), linked.eq(word.learn & ~word.end)]
                    m.next = "DECIDE"
            with m.State("DECIDE"):
                m.d.comb += [scanner.start.eq(clock == 0), scanner.purpose.notice.eq(learning)]
                m.d.comb += [self.o.valid.eq(answers), experience.remember.eq(answers & learning)]
                with m.If(clock == plan.decision_cycles - 1):
                    m.d.sync += clock.eq(0)
                    with m.If(learning):
                        m.next = "VISIT"
                    with m.Else():
                        m.next = "WAIT"
            with m.State("VISIT"):
                m.d.comb += scanner.start.eq((clock == 0) | (clock == plan.change_at))
                m.d.comb += [scanner.purpose.change.eq(clock != 0), critic.judge.eq(judges)]
                with m.If(clock == _LOAD_AT):
                    m.d.sync += [step.eq(experience.step), random.eq(xorshift(random))]
                    # The row after the newest is the oldest, which did not follow from it.
                    m.d.sync += critic.led.eq(followed & ~experience.at_newest)
                with m.If(clock == _MOVE_AT):
                    m.d.comb += [experience.leap.eq(turns), experience.back.eq(~turns)]
                    m.d.sync += followed.eq(step.follows & ~turns)
                with m.If(clock == plan.visit_cycles - 1):
                    m.d.sync += [clock.eq(0), back.eq(Mux(turns, 0, back + 1))]
                    m.d.sync += replay.eq(replay + turns)
                    with m.If(turns & (replay == plan.controller.replays - 1)):
                        m.next = "DRAIN"
            with m.State("DRAIN"), m.If(clock == plan.drain_cycles - 1):
                m.d.sync += clock.eq(0)
                m.next = "WAIT"
        with m.If(self.forget):
            m.d.sync += linked.eq(0)

    def _connect(self, m: Module, step: Any) -> None:
        images, ranking, experience, critic = (
            self.images,
            self.ranking,
            self.experience,
            self.critic,
        )
        random = self.running[0]
        wiring.connect(m, self.scanner.cells, images.cells)
        m.d.comb += [level.eq(step[f"level_{n}"]) for n, level in enumerate(self.scanner.levels)]
        m.d.comb += [
            ranking.totals.eq(images.totals),
            ranking.ties.eq(random),
            critic.step.eq(step),
            critic.totals.eq(images.totals),
            critic.best.eq(ranking.best),
            critic.random.eq(random),
            critic.halvings.eq(experience.halvings),
            images.changes.eq(critic.changes),
            experience.random.eq(random[16:]),
            experience.new.eq(step),
            experience.new.action.eq(self.o.payload.action),
        ]

    def _answer(self, m: Module, step: Any, learning: Signal) -> None:
        plan, result, random = self.plan, self.o.payload, self.running[0]
        chances = [plan.controller.explore_chances >> halvings for halvings in range(8)]
        chances_now = registered(m, looked_up(chances, self.experience.halvings), "chances")
        exploring = registered(
            m, learning & (random[8 : 8 + CHANCE_BITS] < chances_now), "exploring"
        )
        shares = [draw * plan.actions >> DRAW_BITS for draw in range(1 << DRAW_BITS)]
        drawn = registered(m, looked_up(shares, random[-DRAW_BITS:]), "drawn")
        action = Mux(step.end, 0, Mux(exploring, drawn, self.ranking.leader))
        action = registered(m, action, "action")
        reason = Mux(step.end, Reason.ENDED, Mux(exploring, Reason.RANDOM, Reason.WEIGHED))
        m.d.comb += [
            result.action.eq(action),
            result.output.eq(looked_up(plan.controller.outputs, action)),
            result.reason.eq(reason),
            result.quality.eq(self.ranking.best),
            result.recognised.eq(self.images.recognised),
            result.formed.eq(self.images.formed),
        ]
