"""What every core has, be it one stage or a chain of them: two streams, `forget` and `idle`."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from amaranth import Cat, Const, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.plan import Plan
from neurochip.chip_spec.words import Layout
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct

_Plan = TypeVar("_Plan", bound=Plan, covariant=True)


def words(plan: Plan) -> wiring.Signature:
    return stream.Signature(struct(plan.word))


def results(plan: Plan) -> wiring.Signature:
    return stream.Signature(struct(plan.result), always_ready=True)


def config_ports(plan: Plan) -> dict[str, wiring.Member]:
    return {"config_word": In(struct(plan.config)), "config_write": In(1)} if plan.config else {}


def completes(layout: Layout, word: Any) -> Value:
    """Whether a word is whole by itself, or is the last of its packet."""
    return Value.cast(word["last"] if "last" in layout else 1)


def may_stall(plan: Plan, word: Any) -> Value:
    """Whether `i.ready` may fall once this word is taken."""
    flags = plan.stalls_on
    return Const(1) if flags is None else Cat(word[flag] for flag in flags).any()


class Core(Block, Generic[_Plan]):
    """A stream of input words in, and one result out for each, in order, as its `plan` says.

    Ports
    -----
    i
        Input words, taken when `valid` and `ready` are both high. Each has a `learn` field. Once
        high, `ready` falls only in the clock after a word is taken (or the last of a packet), or
        after `forget` or a reset.
    o
        Results. There is no backpressure: take each word in the clock that `valid` is high.
    forget
        Pulse while idle, with no word offered, to erase what was learned. A reset does not
        interrupt that.
    idle
        High when every word taken before this clock has had its result, or has it now, and has
        left its mark on the stores, and no RAM is being cleared. The stores then equal the
        model's state. It falls only in the clock after a word, `forget` or a reset.

    Reset drops the words in flight, and returns histories and the random generator to their
    start. It keeps what was learned.
    """

    i: stream.Interface
    o: stream.Interface
    forget: Signal
    idle: Signal
    config_word: Any
    config_write: Signal

    def __init__(self, plan: _Plan, ports: Mapping[str, wiring.Member] | None = None) -> None:
        self.plan = plan
        usual = {"i": In(words(plan)), "o": Out(results(plan)), "forget": In(1), "idle": Out(1)}
        super().__init__(usual | dict(config_ports(plan) if ports is None else ports))
