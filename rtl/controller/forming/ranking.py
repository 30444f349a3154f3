"""The action with the highest total."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.forming.plan import FormingPlan
from neurochip.rtl.controller.forming.images import totals
from neurochip.rtl.lib.logic import registered


class Ranking(wiring.Component):
    """A tournament among the actions' totals, a round in each clock.

    Ports
    -----
    totals, ties
        Hold them steady. Bit k of `ties` settles the ties of round k.
    best, leader
        The highest total and its action, as many clocks later as an action has bits.
    """

    totals: Any
    ties: Signal
    best: Signal
    leader: Signal

    def __init__(self, plan: FormingPlan) -> None:
        action, total = plan.result["action"].bits, totals(plan)
        super().__init__(
            {
                "totals": In(total),
                "ties": In(action),
                "best": Out(total.elem_shape),
                "leader": Out(action),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        field: list[tuple[Value, Value]] = [
            (total, Const(action, len(self.leader))) for action, total in enumerate(self.totals)
        ]
        for number, tie in enumerate(self.ties[bit] for bit in range(len(self.ties))):
            winners: list[tuple[Value, Value]] = []
            for (low, first), (high, second) in zip(field[::2], field[1::2], strict=False):
                wins = Cat(tie, high).as_signed() > Cat(~tie, low).as_signed()
                name = f"{number}_{len(winners)}"
                total = registered(m, Mux(wins, high, low), f"total_{name}")
                winners.append((total, registered(m, Mux(wins, second, first), f"action_{name}")))
            field = winners + field[2 * len(winners) :]
        [(best, leader)] = field
        m.d.comb += [self.best.eq(best), self.leader.eq(leader)]
        return m
