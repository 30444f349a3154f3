"""Corrections that are still to be made while later words are scored."""

from itertools import pairwise
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton import ports
from neurochip.rtl.lib.logic import delayed, registered


class Backlog(wiring.Component):
    """Holds each learning word's rows and symbol until its correcting pass, and runs that pass.

    `asked` is what `Weights` would be told without it, and `told` has those passes put in. The
    next word's rows follow from the history, so `status.clash` says before that word is taken
    whether it could read a row that is still to be corrected. Holding it back then keeps every
    result what it would be if each word waited.

    A word can come in any clock once the core is ready, and its latency is fixed, so it has the
    RAMs first. A correction that it displaces is `late` by a clock, and never by more: no two
    words are taken in a row while one is `status.pending`. Reset drops the corrections.
    """

    take: Signal
    coming: Any
    asked: Any
    told: Any
    status: Any

    def __init__(self, plan: AutomatonPlan) -> None:
        self.plan = plan
        super().__init__(
            {"take": In(1), "coming": In(ports.coming(plan)), "asked": In(ports.orders(plan))}
            | {"told": Out(ports.orders(plan)), "status": Out(ports.backlog())}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, asked, told, step = self.plan, self.asked, self.told, self.asked.step
        wiring.connect(m, wiring.flipped(asked), wiring.flipped(told))

        # Bit c of `at` is a word at its clock c, whose correcting pass is now or yet to come.
        turn, at = plan.correcting_clock, Signal(plan.correcting_clock + 2)
        displaced, late = at[turn] & step.scoring, at[turn + 1]
        earlier = registered(m, Cat(at[:turn], displaced), "awaiting", reset=True)
        correcting = registered(m, at[turn - 1] & ~self.take | displaced, "correcting", reset=True)
        m.d.comb += at.eq(Cat(step.scoring & step.learn, earlier))
        m.d.comb += [told.step.correcting.eq(correcting), self.status.pending.eq(at.any())]
        m.d.comb += told.step.replay.eq(step.replay & ~correcting)

        def carry(source: Value, sink: Value, name: str) -> list[Value]:
            """`source` and the places that it moves through. A correcting pass gets the last."""
            places = [source]
            for clock in plan.backlog_clocks:
                places.append(Signal(len(source), name=f"{name}_{len(places)}", reset_less=True))
                with m.If(at[clock - 1]):
                    m.d.sync += places[-1].eq(places[-2])
            m.d.comb += sink.eq(Mux(correcting, places[-1], source))
            return places

        carry(step.symbol, told.step.symbol, "symbol")
        actives, clashes = carry(asked.rows.active, told.rows.active, "active"), []
        filled = [at[a:b].any() for a, b in pairwise([0, *plan.backlog_clocks, len(at)])]
        for k, bits in enumerate(plan.row_bits):
            rows = carry(asked.rows.row[k][:bits], told.rows.row[k], f"tap{k}_row")
            coming = self.coming.row[k][:bits]
            needed = [delayed(m, coming, plan.overlapped_cycles - 2, f"tap{k}_coming")]
            needed += [self.coming.opening[k]] * plan.automaton.boundaries
            for row, active, full in zip(rows, actives, filled, strict=True):
                clashes += [full & active[k] & (row == each) for each in needed]
        m.d.comb += self.status.clash.eq(Cat(clashes).any())

        def hold(source: Value, sink: Value, clocks: int, name: str) -> None:
            """The verdict comes at a fixed time, so it waits a clock for a late pass."""
            waited = delayed(m, late, clocks, f"{name}_late")
            m.d.comb += sink.eq(Mux(waited, registered(m, source, name), source))

        given, used = (Cat(each.rival.present, each.rival.symbol) for each in (asked, told))
        hold(given, used, 1, "rival")
        hold(asked.correct, told.correct, 2, "correct")
        return m
