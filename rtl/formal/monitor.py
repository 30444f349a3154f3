"""The frame of a proof: a core with free inputs, its assumptions, and claims about it."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Fragment, Module, Mux, ResetSignal, Signal, Value
from amaranth.asserts import AnyConst, AnySeq  # type: ignore[attr-defined]
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from neurochip.chip_spec.plan import StagePlan
from neurochip.rtl.core import Core
from neurochip.rtl.formal.inside import Inside


@dataclass(frozen=True)
class Claim:
    """`holds` is 1 in every clock. `cover` is 1 when the case that the claim is about arises."""

    name: str
    holds: Value
    cover: Value
    cover_text: str
    ignored: tuple[str, ...] = ()
    """Signals of the core that the proof may treat as arbitrary, to keep it small."""
    span: int = 0
    """The clocks from a cause to the effect that is claimed. No shorter bound says anything."""


@dataclass(frozen=True)
class Free:
    """A value that the solver picks, anew in each clock unless it is `constant`."""

    signal: Signal
    constant: bool
    usual: int | None
    """What a simulation holds it at; None for random values."""


class Monitor:
    """Gathers claims. Its own registers have no reset, as the core's is a free input."""

    def __init__(self) -> None:
        self.m = Module()
        self.claims: list[Claim] = []
        self.free: list[Free] = []
        self.span = 0
        """The span of the claims to come: once a core is driven, its latency."""
        self.in_packet: Value = Const(0)
        """The driven core has taken a part of a packet, which may be of any length."""
        self._assumptions: list[Value] = []
        self._lemmas: list[Value] = []
        self.first_clock = ~self.past(Const(1))

    def drive(self, core: Core[StagePlan]) -> None:
        """Offer the core any words at any time, and `forget` whenever its contract allows."""
        # Elaborated now, so that the parts made in `build` can be watched.
        self.m.submodules.core = fragment = Fragment.get(core, None)
        self.inside, self.span = Inside(fragment), core.plan.latency_cycles
        for port, usual in (core.i.valid, 1), (core.i.payload.as_value(), None), (core.forget, 0):
            self.m.d.comb += port.eq(self.any_sequence(len(port), usual))
        self.assume(~core.forget | core.idle & ~core.i.valid)
        if "last" in core.plan.word:
            self.in_packet = Signal()
            with self.m.If(core.i.valid & core.i.ready):
                self.m.d.sync += self.in_packet.eq(~core.i.payload.last)
            self.assume(~(core.forget & self.in_packet))

    def start_anywhere(self, *registers: Signal) -> None:
        """These lose their power-up value, so that a proof holds from any state that is loaded."""
        for register in registers:
            register.attrs["starts_anywhere"] = 1

    def any_sequence(self, width: int, usual: int | None = None) -> Signal:
        self.free.append(Free(Signal(width, name="any_sequence"), False, usual))
        return self.free[-1].signal

    def any_constant(self, width: int, usual: int | None = None) -> Signal:
        self.free.append(Free(Signal(width, name="any_constant"), True, usual))
        return self.free[-1].signal

    def assume(self, condition: Value) -> None:
        self._assumptions.append(condition)

    def lemma(self, invariant: Value) -> None:
        """Prove this together with every claim, as induction does not close without it."""
        self._lemmas.append(invariant)

    def claim(self, name: str, holds: Value, cover: Value, cover_text: str, *ignored: str) -> None:
        self.claims.append(Claim(name, holds, cover, cover_text, ignored, self.span))

    def past(self, value: Any, clocks: int = 1) -> Any:
        """`value` as it was `clocks` ago, or 0 before that."""
        for _ in range(clocks):
            register = Signal(value.shape(), reset_less=True)
            self.m.d.sync += register.eq(value)
            value = register
        return value

    def ever(self, flag: Value) -> Value:
        """Whether `flag` is 1 now or has been."""
        before = Signal(reset_less=True)
        self.m.d.sync += before.eq(before | flag)
        return before | flag

    def trail(self, flag: Value, clocks: int, *, reset: bool = False) -> Signal:
        """Bit k is `flag` as it was k + 1 clocks ago."""
        trail = Signal(clocks, reset_less=not reset)
        self.m.d.sync += trail.eq(Cat(flag, trail))
        return trail

    @property
    def reset(self) -> Value:
        return ResetSignal()

    def design(self, *, simulated: bool = False) -> wiring.Component:
        """Outputs `broken_k` and `cover_k` for claim k. Call it once.

        Both stay 0 from the clock in which an assumption fails, and `assumed` falls.
        The `free` values are the solver's, or if `simulated` are left for a bench to set.
        """
        for free in [] if simulated else self.free:
            choice = AnyConst if free.constant else AnySeq
            self.m.d.comb += free.signal.eq(choice(len(free.signal)))
        assumed = ~self.ever(~Cat(self._assumptions).all())
        outputs = {"assumed": assumed}
        for index, claim in enumerate(self.claims):
            holds = Cat(claim.holds, *self._lemmas).all()
            outputs |= {
                f"broken_{index}": assumed & ~holds,
                f"cover_{index}": assumed & claim.cover,
            }
        return _Design(self.m, outputs)


class _Design(wiring.Component):
    def __init__(self, m: Module, outputs: dict[str, Value]) -> None:
        super().__init__(dict.fromkeys(outputs, Out(1)))
        self._m = m
        m.d.comb += [getattr(self, name).eq(value) for name, value in outputs.items()]

    def elaborate(self, platform: object) -> Module:
        return self._m


def implies(condition: Value, consequence: Value) -> Value:
    return ~condition | consequence


def ones(bits: Value) -> Value:
    return sum((bits[place] for place in range(len(bits))), Const(0))


def case(*arms: tuple[Value, Value | int]) -> Value:
    """The value of the first arm whose condition is 1, or 0. A tree, to keep nesting shallow."""
    if len(arms) == 1:
        return Mux(*arms[0], 0)
    first, rest = arms[: len(arms) // 2], arms[len(arms) // 2 :]
    return Mux(Cat(condition for condition, _ in first).any(), case(*first), case(*rest))
