"""A knowledge base made of neurons, in which a statement is a trained neuron."""

from collections.abc import Iterator
from itertools import product
from typing import Self

from pydantic import Field

from neurochip.chip_spec.base import Name
from neurochip.chip_spec.network.templates.library import Members, Sources, Table, Template, synapse


class Knowledge(Template):
    """A controller's knowledge as neurons: one for each image, action and later image, and one for
    each image that an action displaces. The images are `over`. A tick is one decision, and shows
    the images and the action taken under them.

    A statement is a trained neuron.
    """

    actions: Sources = Field(min_length=1)
    """The source that stands for each action."""
    start: Name | None = None
    """A source that marks a tick that no action led to. By default there is none."""

    def resolved(self, members: Members, below: tuple[str, ...]) -> Self:
        actions = members(self.actions)
        others = {*actions, self.start}
        over = members(self.over) or tuple(name for name in below if name not in others)
        return self.model_copy(update={"over": over, "actions": actions})

    def extent(self) -> tuple[int, int]:
        return len(self.over) * len(self.actions) * (len(self.over) + 1), 4

    def neurons(self) -> Iterator[Table]:
        unbroken = [synapse(self.start, invert=True)] if self.start else []
        for image, action in product(self.over, self.actions):
            stem = f"{self.name}.{image}.{action}"
            before = [synapse(image, 1), synapse(action, 1), *unbroken]
            for later in self.over:
                yield {"name": f"{stem}.then.{later}", "synapses": [*before, synapse(later)]}
            yield {"name": f"{stem}.displaces", "synapses": [*before, synapse(image, invert=True)]}
