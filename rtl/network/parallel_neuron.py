"""The logic of one parallel neuron. Its count and its recovery are stores, so they lie outside."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.parallel import CountCode
from neurochip.rtl.lib.fanout import delayed_copy
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.network.control import FIRE, SUM, shifted
from neurochip.rtl.network.counter import at_least, counted, stepping, will_reach
from neurochip.rtl.network.threshold import thresholds, window


class Rule(NamedTuple):
    """A neuron without its wiring. Neurons with equal rules can share a module."""

    code: CountCode
    needs: tuple[int, ...]
    firsts: tuple[int, ...]
    """The table never rises, so each of its values suffices from its first entry on."""
    train_at: int
    recovery: int
    masks: bool
    shows_formed: bool

    @classmethod
    def of(cls, neuron: Neuron, code: CountCode) -> "Rule":
        needs = tuple(dict.fromkeys(neuron.need))
        firsts = tuple(map(neuron.need.index, needs))
        kind = neuron.on_fire == "mask", neuron.output == "formed"
        return cls(code, needs, firsts, neuron.train_at, neuron.recovery, *kind)


class _Logic(wiring.Component):
    """`spike` is O[t+1] before any gate, in the clock that `firing` marks.

    `next_count` and `next_recovering` leave out the resets that a flip-flop does by itself. With
    `flush` the recovery needs none, as a reset shifts zeros into it.
    """

    count: Signal
    recovering: Signal
    firing: Any
    next_count: Signal
    next_recovering: Signal
    spike: Signal

    def __init__(self, rule: Rule, flush: bool, ports: Mapping[str, wiring.Member]) -> None:
        self._rule, self._flush, count, recovery = rule, flush, rule.code.width, rule.recovery
        super().__init__(
            {**ports, "count": In(count), "recovering": In(recovery), "firing": In(FIRE)}
            | {"next_count": Out(count), "next_recovering": Out(recovery), "spike": Out(1)}
        )
        self._trained = at_least(rule.code, self.count, rule.train_at)
        self._down = self.firing.leaking & ~self._trained

    def _sums(self, m: Module, windows: Value, name: str = "enough") -> Signal:
        """For each need, whether at least that many windows are active."""
        sums = Signal(len(self._rule.needs), name=name)
        bits = [windows[index] for index in range(len(windows))]
        m.d.comb += sums.eq(Cat(thresholds(bits, self._rule.needs).values()))
        return sums

    def _rising(self, ways: list[Value]) -> Value:
        """A way to a hit that opens only at saturation cannot change N, and would slow it."""
        rule = self._rule
        firsts = zip(ways, rule.firsts, strict=True)
        return Cat(way for way, first in firsts if first < rule.code.count_max).any()

    def _fire(self, m: Module, hit: Value, up: Value, learning: Value) -> Value:
        """N, c and O. The hit that trains a neuron also fires it."""
        rule, fires = self._rule, Signal(name="fires")
        if rule.code.width:
            moved = counted(rule.code, self.count, up, self._down, self.firing.forgetting)
            m.d.comb += self.next_count.eq(moved)
        trains = at_least(rule.code, self.count, rule.train_at - 1) & learning
        m.d.comb += fires.eq(hit & (self._trained | trains))
        m.d.comb += self.spike.eq(self._trained | fires if rule.shows_formed else fires)
        return fires


class PlainNeuron(_Logic):
    """Finds its hit at *fire*. With no `ages`, its `windows` are added there too, at a lower clock.

    Otherwise they come at *sum*, a set for each age of the latest hit. The age picks among the sums
    at *fire*: a sum can only grow with the age, which makes that choice one more window.
    """

    windows: Signal

    def __init__(self, rule: Rule, synapses: int, ages: int, flush: bool) -> None:
        super().__init__(rule, flush, {"windows": In(synapses * max(ages, 1))})
        self._synapses, self._ages = synapses, ages

    def elaborate(self, platform: object) -> Module:
        m, rule, tick = Module(), self._rule, self.firing
        sums: Any
        if self._ages:
            by_age = [
                self._sums(m, self.windows[low : low + self._synapses], f"enough_at_age_{age}")
                for age, low in enumerate(range(0, len(self.windows), self._synapses))
            ]
            sums = [
                window(registered(m, Cat(each), f"at_least_{need}"), self.recovering)
                for need, *each in zip(rule.needs, *by_age, strict=True)
            ]
        else:
            sums = self._sums(m, self.windows)

        ways = [
            reached & at_least(rule.code, self.count, first)
            for reached, first in zip(sums, rule.firsts, strict=True)
        ]
        unmasked = ~self.recovering if rule.masks else Const(1)
        hit, up = Signal(name="hit"), Signal(name="up")
        m.d.comb += hit.eq(Cat(ways).any() & unmasked)
        m.d.comb += up.eq(stepping(rule.code, self._rising(ways) & unmasked, tick))
        fires = self._fire(m, hit, up, tick.learning)
        if rule.recovery:
            cause = fires if rule.masks else hit
            moved = shifted(self.recovering, cause, tick, flush=self._flush)
            m.d.comb += self.next_recovering.eq(moved)
        return m


class LeadingNeuron(_Logic):
    """Clears its windows at a hit, with three LUTs from one hit to the next: window, sum and need.

    All else is kept out of that loop, which closes at *sum*. The older taps are cleared a stage
    before, where every hit but the latest is known. The count follows a stage behind, so the need
    allows for a step that is still on its way.

    `synapses` has the stretch of each and whether it is inverted. `taps` has theirs at *shift*.
    """

    taps: Signal
    summing: Any

    def __init__(self, rule: Rule, synapses: tuple[tuple[int, bool], ...], flush: bool) -> None:
        super().__init__(rule, flush, {"taps": In(sum(n for n, _ in synapses)), "summing": In(SUM)})
        self._synapses = synapses

    def elaborate(self, platform: object) -> Module:
        m, rule, hits, tick = Module(), self._rule, self.recovering, self.summing

        # *Shift*. These are the earlier hits as *sum* will see them. The oldest moves on a stage
        # ahead of the others, which saves it this multiplexer.
        before = Mux(tick.shifting, hits[:1], hits[1:2])
        windows, low = Signal(len(self._synapses), name="windows"), 0
        for index, (stretch, invert) in enumerate(self._synapses):
            taps, low = self.taps[low : low + stretch], low + stretch
            seen: Value = delayed_copy(m, taps[:2], f"newest_{index}")  # They come from afar.
            if stretch > 2:
                older = registered(m, window(taps[2:], hits[2:]) & ~before, f"older_{index}")
                seen = Cat(seen[0], seen[1] | older)
            active = window(seen, hits)
            m.d.comb += windows[index].eq(~active if invert else active)

        # *Sum*.
        sums, up = self._sums(m, windows), Signal(name="up", reset_less=True)
        ways = [
            sums[way] & will_reach(rule.code, self.count, first, up, self._down)
            for way, first in enumerate(rule.firsts)
        ]
        m.d.sync += up.eq(stepping(rule.code, self._rising(ways), tick))
        moved = shifted(hits[:2], Cat(ways).any(), tick, flush=self._flush)
        m.d.comb += self.next_recovering.eq(Cat(moved, Mux(tick.entering, before, hits[2:])))

        self._fire(m, hits[0], up, up)
        return m
