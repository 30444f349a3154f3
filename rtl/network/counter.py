"""A parallel neuron's saturating count N, in whichever code is cheapest."""

from abc import ABC, abstractmethod

from amaranth import Cat, Const, Mux, Value

from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec

# The flip-flops of an iCE40 tile share one enable, so a counter should not need a second tile.
_TILE_BITS = 8


class Counter(ABC):
    """How N is held in `width` bits, and for how many clocks `forget` must be high."""

    def __init__(self, count_max: int, width: int, forget_cycles: int) -> None:
        self.count_max, self.width, self.forget_cycles = count_max, width, forget_cycles

    @abstractmethod
    def pack(self, count: int) -> int: ...

    @abstractmethod
    def unpack(self, code: int) -> int:
        """A code that stands for no count reads as -1, which no model agrees with."""

    @abstractmethod
    def after(self, code: Value, up: Value, down: Value, forget: Value) -> Value:
        """The next code: up, as far as `count_max`; failing that down, as far as 0."""

    @abstractmethod
    def _reached(self, code: Value, count: int) -> Value: ...

    def at_least(self, code: Value, count: int) -> Value:
        """N >= count."""
        return self._reached(code, count) if count > 0 else Const(1)


def counter_of(neuron: Neuron, network: NetworkSpec) -> Counter:
    # With train_at below 2, no untrained neuron has a count to lose.
    leaks = network.leak_period > 0 and neuron.train_at > 1
    if leaks or neuron.count_max > 2 * (_TILE_BITS - 1):
        return Binary(neuron.count_max, leaks)
    return Thermometer(neuron.count_max)


class Thermometer(Counter):
    """A shift register that fills with ones. It needs no logic to step, saturate or compare.

    A longer count takes two laps of half the length: the register fills, a flag above it is set,
    and it empties again.

    It forgets by shifting zeros in. The flip-flops of an ECP5 tile share one reset wire, so with
    a reset of their own they would be placed far from the neuron's logic.
    """

    def __init__(self, count_max: int) -> None:
        self.two_laps = count_max > _TILE_BITS
        self.lap = -(-count_max // 2) if self.two_laps else count_max
        super().__init__(count_max, self.lap + self.two_laps, self.lap)

    @property
    def steps(self) -> int:
        """Where the code stops. Two laps of an odd `count_max` go one step past it."""
        return self.lap * (1 + self.two_laps)

    def pack(self, count: int) -> int:
        if count <= self.lap:
            return (1 << count) - 1
        return (2 << self.lap) - (1 << count - self.lap)

    def unpack(self, code: int) -> int:
        codes = [self.pack(step) for step in range(self.steps + 1)]
        return min(codes.index(code), self.count_max) if code in codes else -1

    def after(self, code: Value, up: Value, down: Value, forget: Value) -> Value:
        stepped = Cat(~forget, code[:-1])
        if self.two_laps:
            turned = code[-2:].any()
            stepped = Cat(~turned & ~forget, code[:-2], turned & ~forget)
        return Mux(up | forget, stepped, code)

    def _reached(self, code: Value, count: int) -> Value:
        if not self.two_laps or count == self.lap + 1:
            return code[count - 1]
        if count <= self.lap:
            return code[count - 1] | code[-1]
        return code[-1] & ~code[count - self.lap - 1]


class Binary(Counter):
    """For long counts and those that leak. In gates, as `+` and `>=` would take carry chains."""

    def __init__(self, count_max: int, leaks: bool) -> None:
        super().__init__(count_max, count_max.bit_length(), 1)
        self.leaks = leaks

    def pack(self, count: int) -> int:
        return count

    def unpack(self, code: int) -> int:
        return code

    def after(self, code: Value, up: Value, down: Value, forget: Value) -> Value:
        flips = [code[:place].all() for place in range(self.width)]
        changes = up & ~self.at_least(code, self.count_max)
        if self.leaks:
            flips = [Mux(up, carry, ~code[:place].any()) for place, carry in enumerate(flips)]
            changes |= ~up & down & code.any()
        return Mux(forget, 0, Mux(changes, code ^ Cat(flips), code))

    def _reached(self, code: Value, count: int) -> Value:
        reached: Value = Const(1)
        for place, bit in enumerate(code):
            reached = bit & reached if count >> place & 1 else bit | reached
        return reached
