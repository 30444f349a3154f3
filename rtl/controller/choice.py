"""The choice of an action, and of one of its outputs."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.base import CHANCE_BITS, Reason
from neurochip.chip_spec.controller.plan import ControllerPlan
from neurochip.rtl.controller.arithmetic import look_up


class Choice(wiring.Component):
    """Totals each action's promises over the images weighed, and names the best action.

    The results are settled two clocks after an image's last promise. Reset, like `clear`, empties
    the totals.

    Ports
    -----
    promises
        For each image, the promise of every action in order.
    random, learn
        The step's random word, which breaks ties, and whether it may also decide to explore. Both
        are steady from a clock before the first promise.
    ruled, ruling_image
        The law decides, and under which image.
    action, output, reason
        The choice.
    """

    clear: Signal
    promises: stream.Interface
    random: Signal
    learn: Signal
    ruled: Signal
    ruling_image: Signal
    action: Signal
    output: Signal
    reason: Signal

    def __init__(self, plan: ControllerPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                **dict.fromkeys(("clear", "learn", "ruled"), In(1)),
                "promises": In(stream.Signature(signed(plan.weight_bits), always_ready=True)),
                "random": In(32),
                "ruling_image": In(plan.image_bits),
                **{name: Out(plan.result[name].bits) for name in ("action", "output", "reason")},
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, promises, shape = self.plan, self.promises, signed(self.plan.total_bits)
        exploring = Signal()
        chance = self.random[8 : 8 + CHANCE_BITS]
        m.d.sync += exploring.eq(self.learn & (chance < plan.controller.explore_chances))

        # The totals are a ring that turns once for each image, so none needs an address.
        ring = [Signal(shape, name=f"total_{n}") for n in range(plan.actions * (plan.slots > 1))]
        grown = promises.payload + ring[0] if ring else promises.payload
        for register, source in zip(ring, [*ring[1:], grown], strict=False):
            with m.If(self.clear):
                m.d.sync += register.eq(0)
            with m.Elif(promises.valid):
                m.d.sync += register.eq(source)

        # Ties go to the least `action ^ random`. To explore is to make every action tie.
        total = Signal(shape, reset_less=True)
        totalled = Signal()
        m.d.sync += [total.eq(Mux(exploring, 0, grown)), totalled.eq(promises.valid)]
        rival = Signal(plan.action_bits)
        leader = Signal(plan.action_bits)
        best = Signal(shape, reset_less=True)
        ties = self.random[: plan.action_bits]
        wins = (total > best) | ((total == best) & ((rival ^ ties) < (leader ^ ties)))
        with m.If(totalled):
            m.d.sync += rival.eq(Mux(rival == plan.actions - 1, 0, rival + 1))
            with m.If((rival == 0) | wins):
                m.d.sync += [best.eq(total), leader.eq(rival)]

        law = look_up(m, plan.law, self.ruling_image, -1, "law_action")
        chosen = Mux(exploring, Reason.RANDOM, Reason.WEIGHED)
        m.d.comb += self.action.eq(Mux(self.ruled, law, leader))
        m.d.comb += self.reason.eq(Mux(self.ruled, Reason.LAW, chosen))

        # An action's equivalent outputs share the range of the draw equally.
        draw = self.random[-CHANCE_BITS:]
        for index, members in enumerate(plan.controller.actions.values()):
            with m.If(self.action == index):
                for place, member in enumerate(members):
                    with m.If(draw >= -(-(place << CHANCE_BITS) // len(members))):
                        m.d.comb += self.output.eq(member)
        return m
