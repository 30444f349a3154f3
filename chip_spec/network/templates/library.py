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
    """An entry of `neurons` with the key `template` stands for many neurons.

    To write one in Python, subclass this with `extent` and `neurons`.
    """

    name: Name
    """Names its neurons. In `outputs` and in later uses it stands for all of them, unless a source
    has that very name."""
    over: Sources = ()
    """Its sources, or one. By default every input or, within `layers`, the layer below."""
    need: Any = None
    """The `need` of its neurons. Of this and the next four keys, the value written nearest to a
    neuron wins, and `[network.defaults]` is the farthest."""
    train_at: Any = None
    """The `train_at` of its neurons."""
    on_fire: Any = None
    """The `on_fire` of its neurons."""
    gate: Any = None
    """The `gate` of its neurons."""
    output: Any = None
    """The `output` of its neurons."""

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
    """One neuron for a shape: all of `over` at once, and none of `without`."""

    without: Sources = ()
    """Sources that must be silent."""
    stretch: Stretch = 1
    """How many ticks count as at once."""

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
    """A word: `over` in order, whatever else pulses between. An innate neuron `NAME.k` finds the
    first k, and `NAME` learns the whole. Only `NAME` is an output by default.

    It is a chain because loose windows on one neuron would overlap, and so lose the order.
    """

    within: Stretch = 2
    """Each source comes from 1 to this many ticks after the one before."""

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
    """One neuron for a rhythm: each of `over` at its own tick."""

    at: tuple[Delay, ...] = Field(min_length=1, max_length=MAX_SYNAPSES)
    """The tick of each source. A single source serves every tick."""
    jitter: Annotated[int, whole(0, (MAX_STRETCH - 1) // 2)] = 0
    """How many ticks early or late a pulse may be."""

    def extent(self) -> tuple[int, int]:
        if len(self.over) not in (1, len(self.at)):
            raise refuse("at", self.at, f"needs a tick for each of the {len(self.over)} sources")
        return 1, len(self.at)

    def neurons(self) -> Iterator[Table]:
        pulses = zip(self.over * len(self.at), self.at, strict=False)
        end, stretch = max(self.at), 2 * self.jitter + 1
        yield {"name": self.name, "synapses": [synapse(s, end - at, stretch) for s, at in pulses]}


class Bank(Template):
    """A neuron `NAME.d` for each interval d: between pulses of one source, or from the first of two
    to the second. With more sources, `NAME.a.b.d` for each a listed before b."""

    shortest: Delay = 1
    """The first interval, in ticks."""
    longest: Delay
    """The last interval, in ticks."""
    step: Stretch = 1
    """Each neuron takes the intervals from d to d + `step` − 1."""
    repeats: Annotated[int, whole(1, MAX_SYNAPSES - 1)] = 1
    """How many intervals in a row: with 3, the first source must also have pulsed two and three
    such intervals ago."""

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
    """A neuron `NAME.i.j` for each cell of a phase space: one source from each axis, all at
    once."""

    axes: tuple[Annotated[Sources, Field(min_length=1)], ...] = Field(min_length=1, max_length=32)
    """Each is a list of sources, or the name of a level or of an earlier use."""
    stretch: Stretch = 1
    """How many ticks count as at once."""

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
    """A memory of innate neurons, `NAME.0` onwards: a pulse of `over` goes round, a neuron a
    tick."""

    length: Annotated[int, whole(1, MAX_NEURONS)]
    """The number of neurons."""
    erase: Name | None = None
    """A source whose pulse empties the ring. By default there is none."""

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
    """Neurons `NAME.0` onwards, wired to `over` at random."""

    size: Annotated[int, whole(1, MAX_NEURONS)]
    """The number of neurons."""
    synapses: Annotated[int, whole(1, MAX_SYNAPSES)] = 4
    """Synapses of each neuron."""
    inverted: Annotated[int, whole(0, MAX_SYNAPSES)] = 0
    """How many of a neuron's synapses, from the last, are inverted."""
    max_delay: Delay = 15
    """Delays are drawn from 0 to this."""
    max_stretch: Stretch = 1
    """Stretches are drawn from 1 to this."""
    recurrent: StrictBool = False
    """Wires the neurons to each other too."""
    period: Annotated[int, whole(2, MAX_NEURONS)] | None = None
    """Makes synapse k recur every `period` − k neurons, which shortens a folded core's tables of
    wiring and yet leaves no two neurons alike. By default nothing recurs."""
    seed: Annotated[int, whole(0, 2**63 - 1)] = 0
    """With `name`, it settles the wiring, which is the same on every platform."""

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
    """Uses of templates, each over the neurons of the one before. `NAME` stands for the last."""

    layers: tuple[Any, ...] = Field(min_length=1, max_length=1024)
    """The uses, which are named `NAME.1` onwards."""


LIBRARY: dict[str, type[Template]] = {
    template.__name__.lower(): template
    for template in (Spatial, Succession, Spatiotemporal, Bank, Grid, Ring, Random, Layers)
}
