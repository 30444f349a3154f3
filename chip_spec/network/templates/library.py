"""The built-in templates. Each says how large it is before it makes anything."""

import math
import random
from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, StrictBool

from neurochip.chip_spec.base import Name, Section, refuse, whole
from neurochip.chip_spec.network.neuron import MAX_DELAY, MAX_STRETCH, MAX_SYNAPSES

MAX_NEURONS = 250_000
SETTINGS = ("need", "train_at", "on_fire", "gate", "output")
"""The neuron keys that a use of a template hands down to its neurons."""
INNATE = {"need": None, "train_at": 0, "on_fire": "clear", "gate": None, "output": "spike"}
"""Every setting of a neuron that is plain logic, so that it inherits none."""

Table = dict[str, Any]
Members = Callable[[tuple[str, ...]], tuple[str, ...]]
Sources = Annotated[tuple[Name, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Delay = Annotated[int, whole(0, MAX_DELAY)]
Stretch = Annotated[int, whole(1, MAX_STRETCH)]


def synapse(source: str, delay: int = 0, stretch: int = 1, invert: bool = False) -> Table:
    return {"from": source, "delay": delay, "stretch": stretch, "invert": invert}


class Template(Section):
    """To write one in Python, subclass this with `extent` and `neurons`."""

    name: Name
    over: Sources = ()
    need: Any = None
    train_at: Any = None
    on_fire: Any = None
    gate: Any = None
    output: Any = None

    shows_last_only: ClassVar[bool] = False
    """Whether the neurons before the last are only its workings."""
    keeps_windows: ClassVar[bool] = False
    """Whether its neurons are rewired by `with_lasting_window`, once they have their settings."""

    def extent(self) -> tuple[int, int]:
        """How many entries `neurons` will yield, and the most synapses that one has."""
        raise NotImplementedError

    def neurons(self) -> Iterator["Table | Template"]:
        """Entries as in `[[network.neurons]]`: neurons, or uses of other templates."""
        raise NotImplementedError

    def resolved(self, members: Members, below: tuple[str, ...]) -> Self:
        """A copy with each group's members in place of its name, and `below` for no `over`."""
        return self.model_copy(update={"over": members(self.over) or below})


class Spatial(Template):
    """A shape: all of `over` at once, and none of `without`."""

    without: Sources = ()
    stretch: Stretch = 1

    def resolved(self, members: Members, below: tuple[str, ...]) -> Self:
        without = members(self.without)
        over = members(self.over) or tuple(name for name in below if name not in without)
        return self.model_copy(update={"over": over, "without": without})

    def extent(self) -> tuple[int, int]:
        return 1, len(self.over) + len(self.without)

    def neurons(self) -> Iterator[Table]:
        present = [synapse(source, 0, self.stretch) for source in self.over]
        absent = [synapse(source, 0, self.stretch, True) for source in self.without]
        yield {"name": self.name, "synapses": present + absent}


class Succession(Template):
    """A word: `over` in order, each 1 to `within` ticks after the one before.

    Loose windows on one neuron overlap and so lose the order. Hence a chain: an innate neuron for
    each prefix, and at the end the one that learns.
    """

    within: Stretch = 2

    shows_last_only: ClassVar[bool] = True
    keeps_windows: ClassVar[bool] = True

    def extent(self) -> tuple[int, int]:
        if len(self.over) < 2:
            raise refuse("over", self.over, "must name at least two sources")
        return len(self.over) - 1, 2

    def neurons(self) -> Iterator[Table]:
        prefix = synapse(self.over[0], 1, self.within)
        for length, source in enumerate(self.over[1:-1], 2):
            name = f"{self.name}.{length}"
            yield INNATE | {"name": name, "synapses": [prefix, synapse(source)]}
            prefix = synapse(name, 0, self.within)  # The neuron itself has taken a tick.
        yield {"name": self.name, "synapses": [prefix, synapse(self.over[-1])]}


class Spatiotemporal(Template):
    """A rhythm: each of `over` at its tick of `at`, give or take `jitter`."""

    at: tuple[Delay, ...] = Field(min_length=1, max_length=MAX_SYNAPSES)
    jitter: Annotated[int, whole(0, (MAX_STRETCH - 1) // 2)] = 0

    def extent(self) -> tuple[int, int]:
        if len(self.over) not in (1, len(self.at)):
            raise refuse("at", self.at, f"needs a tick for each of the {len(self.over)} sources")
        return 1, len(self.at)

    def neurons(self) -> Iterator[Table]:
        pulses = zip(self.over * len(self.at), self.at, strict=False)
        end, stretch = max(self.at), 2 * self.jitter + 1
        yield {"name": self.name, "synapses": [synapse(s, end - at, stretch) for s, at in pulses]}


class Bank(Template):
    """A neuron for each interval: between pulses of one source, or from each to each later one."""

    shortest: Delay = 1
    longest: Delay
    step: Stretch = 1
    repeats: Annotated[int, whole(1, MAX_SYNAPSES - 1)] = 1

    def extent(self) -> tuple[int, int]:
        if self.longest < self.shortest:
            raise refuse("longest", self.longest, f"must be at least shortest ({self.shortest})")
        return max(1, math.comb(len(self.over), 2)) * len(self._delays()), self.repeats + 1

    def _delays(self) -> range:
        return range(self.shortest, self.longest + 1, self.step)

    def neurons(self) -> Iterator[Table]:
        for first, second in combinations(self.over * (1 + (len(self.over) == 1)), 2):
            prefix = self.name if len(self.over) <= 2 else f"{self.name}.{first}.{second}"
            for delay in self._delays():
                earlier = [
                    synapse(first, k * delay, k * (self.step - 1) + 1)
                    for k in range(1, self.repeats + 1)
                ]
                yield {"name": f"{prefix}.{delay}", "synapses": [*earlier, synapse(second)]}


class Grid(Template):
    """A neuron for each cell of a phase space: one source from each of `axes`, all at once."""

    axes: tuple[Annotated[Sources, Field(min_length=1)], ...] = Field(min_length=1, max_length=32)
    stretch: Stretch = 1

    def resolved(self, members: Members, below: tuple[str, ...]) -> Self:
        return self.model_copy(update={"axes": tuple(map(members, self.axes))})

    def extent(self) -> tuple[int, int]:
        if self.over:
            raise refuse("over", self.over, "does not apply to a grid, which reads its axes")
        return math.prod(map(len, self.axes)), len(self.axes)

    def neurons(self) -> Iterator[Table]:
        for cell in product(*map(enumerate, self.axes)):
            name = ".".join([self.name, *(str(index) for index, _ in cell)])
            yield {"name": name, "synapses": [synapse(s, 0, self.stretch) for _, s in cell]}


class Ring(Template):
    """A memory: a pulse of `over` goes round `length` neurons until `erase` pulses."""

    length: Annotated[int, whole(1, MAX_NEURONS)]
    erase: Name | None = None

    def extent(self) -> tuple[int, int]:
        for key in SETTINGS:
            if getattr(self, key) is not None:
                raise refuse(key, getattr(self, key), "does not apply to a ring, which is innate")
        return self.length, 2

    def neurons(self) -> Iterator[Table]:
        for index in range(self.length):
            feeds = [f"{self.name}.{(index - 1) % self.length}", *(() if index else self.over)]
            # One copy of "not erase" for each feed outweighs all the feeds together.
            veto = [synapse(self.erase, invert=True)] * len(feeds) if self.erase else []
            wiring = {"synapses": [*map(synapse, feeds), *veto], "need": len(veto) + 1}
            yield INNATE | wiring | {"name": f"{self.name}.{index}"}


class Random(Template):
    """`size` neurons wired at random; the same for the same `name` and `seed` everywhere."""

    size: Annotated[int, whole(1, MAX_NEURONS)]
    synapses: Annotated[int, whole(1, MAX_SYNAPSES)] = 4
    inverted: Annotated[int, whole(0, MAX_SYNAPSES)] = 0
    max_delay: Delay = 15
    max_stretch: Stretch = 1
    recurrent: StrictBool = False
    period: Annotated[int, whole(2, MAX_NEURONS)] | None = None
    """Synapse k recurs every `period` - k neurons: short tables, and yet no two neurons alike."""
    seed: Annotated[int, whole(0, 2**63 - 1)] = 0

    def extent(self) -> tuple[int, int]:
        if self.inverted > self.synapses:
            raise refuse("inverted", self.inverted, f"must not exceed synapses ({self.synapses})")
        if self.period and self.period < self.synapses:
            raise refuse("period", self.period, f"must be at least synapses ({self.synapses})")
        return self.size, self.synapses

    def neurons(self) -> Iterator[Table]:
        # Python promises a stable sequence for `random()` alone, not for `randrange` or `sample`.
        draw = random.Random(f"{self.seed} {self.name}").random
        names = [f"{self.name}.{index}" for index in range(self.size)]
        pool = [*self.over, *(names if self.recurrent else ())]
        drawn: list[list[Table]] = []
        for index, name in enumerate(names):
            synapses = []
            # A partial shuffle: sources repeat only if they must.
            for slot in range(self.synapses):
                if self.period and (earlier := index - self.period + slot) >= 0:
                    synapses.append(drawn[earlier][slot])
                    continue
                first = slot % len(pool)
                pick = first + int(draw() * (len(pool) - first))
                pool[first], pool[pick] = pool[pick], pool[first]
                delay = int(draw() * (self.max_delay + 1))
                stretch = 1 + int(draw() * self.max_stretch)
                invert = slot >= self.synapses - self.inverted
                synapses.append(synapse(pool[first], delay, stretch, invert))
            drawn.append(synapses)
            yield {"name": name, "synapses": synapses}


class Layers(Template):
    """Uses of templates, each over the neurons of the one before. It stands for the last."""

    layers: tuple[Any, ...] = Field(min_length=1, max_length=1024)


LIBRARY: dict[str, type[Template]] = {
    template.__name__.lower(): template
    for template in (Spatial, Succession, Spatiotemporal, Bank, Grid, Ring, Random, Layers)
}
