"""The printed automaton as two layers of neurons. Reconstructed: the lecture says that it can be
built so, but not how."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Self

from neurochip.chip_spec.base import Name, refuse, whole
from neurochip.chip_spec.network.templates.library import (
    INNATE,
    SETTINGS,
    Members,
    Table,
    Template,
    synapse,
)

MAX_DELAYS = 31  # The longest link then reaches back as far as a synapse can.
_UNCLEARED = INNATE | {"on_fire": "mask"}


class Automaton(Template):
    """The delay-line automaton as two layers of neurons: `NAME.i.j.k` learns that the symbol j of
    `over` comes k steps after i, and `NAME.j` stands for j.

    A step is 4 * `delays` + 1 ticks, and opens with a pulse of one symbol or of `replay`. A neuron
    cannot compare sums, so in replay the symbols race: their threshold falls by one every second
    tick, and the first to fire silences the others through the neuron `taken`.
    """

    delays: Annotated[int, whole(1, MAX_DELAYS)]
    """How many steps it looks back. A step is 4 × `delays` + 1 ticks."""
    replay: Name
    """The source whose pulse opens a step of recall."""

    def resolved(self, members: Members, below: tuple[str, ...]) -> Self:
        over = members(self.over) or tuple(name for name in below if name != self.replay)
        return self.model_copy(update={"over": over})

    def extent(self) -> tuple[int, int]:
        for key in SETTINGS:
            if getattr(self, key) is not None:
                raise refuse(key, getattr(self, key), "does not apply to an automaton")
        symbols = len(self.over)
        return symbols**2 * self.delays + symbols + 1, max((symbols + 3) * self.delays - 1, 5)

    def neurons(self) -> Iterator[Table]:
        yield from self._links()
        yield from self._elements()
        fired = [synapse(f"{self.name}.{symbol}") for symbol in self.over]
        yield INNATE | {"name": f"{self.name}.taken", "synapses": fired, "need": 1}

    def _links(self) -> Iterator[Table]:
        """Untrained, a link needs both of its symbols; trained, the earlier one and `replay`."""
        step, race = 4 * self.delays + 1, 2 * self.delays
        for earlier, later, k in product(self.over, self.over, range(1, self.delays + 1)):
            before = synapse(f"{self.name}.{earlier}", k * step - race, race)
            yield _UNCLEARED | {
                "name": self._link(earlier, later, k),
                "synapses": [before, before, synapse(later), synapse(later), synapse(self.replay)],
                "need": [4, 3],
                "train_at": 1,
            }

    def _elements(self) -> Iterator[Table]:
        m = self.delays
        ramp = [synapse(self.replay, 1 + 2 * r, 2 * (m - r) - 1) for r in range(1, m)]
        free = [synapse(f"{self.name}.taken", 0, 2 * m, invert=True)] * m
        for symbol in self.over:
            links = [
                synapse(self._link(earlier, symbol, k), 0, 2 * m - 1)
                for earlier, k in product(self.over, range(1, m + 1))
            ]
            synapses = [*links, *ramp, *free, *[synapse(symbol)] * m]
            yield _UNCLEARED | {
                "name": f"{self.name}.{symbol}",
                "synapses": synapses,
                "need": 2 * m,
            }

    def _link(self, earlier: str, later: str, k: int) -> str:
        return f"{self.name}.{earlier}.{later}.{k}"
