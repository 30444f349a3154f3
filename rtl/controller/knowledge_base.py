"""The knowledge base: its three RAMs, writing an outcome into them, and erasing them."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.plan import ControllerPlan
from neurochip.rtl.controller.arithmetic import outcome_row
from neurochip.rtl.controller.erasing import erasing_sweep
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.storage import read_port, write_port

_RAMS = "tries", "outcomes", "weights"


class KnowledgeBase(Block):
    """Holds the latest outcomes of each (image, action) pair, and the weight of each image.

    A pair has a ring of `memory` rows in `outcomes`, and one row in `tries`, whose low bits point
    at the next row of the ring and whose top bit says that the ring is full. Reset keeps all three.

    Ports
    -----
    tries, outcomes, weights, new_weight
        A read port of each RAM, and the write port of `weights`.
    remember, pair, outcome
        Pulse `remember` to add `outcome` to `pair`, and hold both for one clock more. The pulse
        borrows the port `tries`.
    forget, erasing
        Pulse `forget` to blank every row, a row a clock. Other writes are lost while `erasing`.
    """

    tries: Any
    outcomes: Any
    weights: Any
    new_weight: Any
    remember: Signal
    pair: Signal
    outcome: Any
    forget: Signal
    erasing: Signal

    def __init__(self, plan: ControllerPlan) -> None:
        super().__init__(
            {
                **{name: In(read_port(plan.ram(name))) for name in _RAMS},
                "new_weight": In(write_port(plan.ram("weights"))),
                "remember": In(1),
                "pair": In(plan.pair_bits),
                "outcome": In(struct(plan.outcome)),
                "forget": In(1),
                "erasing": Out(1),
            }
        )
        self.plan, self.rams = plan, [self.add_ram(plan.ram(name)) for name in _RAMS]

    def build(self, m: Module) -> None:
        plan, (tries, outcomes, weights) = self.plan, self.rams
        wiring.connect(m, wiring.flipped(self.outcomes), outcomes.read)
        wiring.connect(m, wiring.flipped(self.weights), weights.read)
        m.d.comb += [
            tries.read.addr.eq(Mux(self.remember, self.pair, self.tries.addr)),
            tries.read.en.eq(self.remember | self.tries.en),
            self.tries.data.eq(tries.read.data),
        ]
        writing, tried = registered(m, self.remember, "writing", reset=True), tries.read.data

        sweeping, row = erasing_sweep(m, self.forget, outcomes.plan.depth)
        m.d.comb += self.erasing.eq(sweeping)
        with m.If(sweeping):
            for ram in self.rams:
                m.d.comb += [ram.write.addr.eq(row), ram.write.en.eq(row < ram.plan.depth)]
            m.d.comb += weights.write.data.eq(
                Mux(row == plan.ended, 0, plan.controller.hope_weight)
            )
        with m.Else():
            m.d.comb += [
                outcomes.write.addr.eq(outcome_row(plan, self.pair, tried)),
                outcomes.write.data.eq(self.outcome),
                outcomes.write.en.eq(writing),
                tries.write.addr.eq(self.pair),
                tries.write.data.eq((tried + 1) | (tried & plan.controller.memory)),
                tries.write.en.eq(writing),
                weights.write.addr.eq(self.new_weight.addr),
                weights.write.data.eq(self.new_weight.data),
                weights.write.en.eq(self.new_weight.en),
            ]
