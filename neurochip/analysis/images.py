"""What each neuron stands for: in words, and as pulses on the network's inputs."""

from dataclasses import dataclass
from itertools import groupby

from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.network.templates.windows import with_plain_window

_MOST_CAUSES = 64
_MOST_DESCRIBED = 16


@dataclass(frozen=True)
class Cause:
    """A pulse of `source` from `earliest` to `latest` ticks before a spike, or its absence."""

    source: str
    earliest: int
    latest: int
    absent: bool

    @property
    def ticks(self) -> str:
        return (
            f"-{self.latest}"
            if self.earliest == self.latest
            else f"-{self.earliest}..-{self.latest}"
        )


def as_written(network: NetworkSpec, neuron: Neuron) -> Neuron:
    """A link of a succession as a window and a pulse; any other neuron as it is."""

    def find(name: str) -> Neuron | None:
        index = network.source_index.get(name, -1) - len(network.inputs)
        return network.neurons[index] if index >= 0 else None

    return with_plain_window(neuron, find)


def causes(network: NetworkSpec, neuron: Neuron) -> list[Cause]:
    """A neuron's windows, oldest first. A neuron below that needs all its own gives way to them."""
    neuron = as_written(network, neuron)
    found: list[Cause] = []
    waiting = [(cause, {neuron.name}) for cause in _own_causes(neuron, 0, 0)]
    while waiting:
        cause, above = waiting.pop()
        index = network.source_index[cause.source] - len(network.inputs)
        below = as_written(network, network.neurons[index]) if index >= 0 else None
        if (
            below
            and not cause.absent
            and _needs_all(neuron)
            and _needs_all(below)
            and (below.gate, below.output) == (None, "spike")
            and below.name not in above
            and len(above) + len(found) + len(waiting) + len(below.synapses) <= _MOST_CAUSES
        ):
            inner = _own_causes(below, cause.earliest, cause.latest)
            waiting += [(each, above | {below.name}) for each in inner]
        else:
            found.append(cause)
    found.reverse()  # Equal ticks keep the order of the synapses.
    return sorted(found, key=lambda cause: (cause.absent, -cause.earliest))


def describe(network: NetworkSpec, neuron: Neuron, count: int) -> str:
    """The pattern at count N, with ticks counted from the spike."""
    parts, neuron = causes(network, neuron), as_written(network, neuron)
    runs = groupby(parts[:_MOST_DESCRIBED], lambda cause: "no " * cause.absent + cause.source)
    text = "; ".join(f"{what} at {', '.join(cause.ticks for cause in run)}" for what, run in runs)
    if len(parts) > _MOST_DESCRIBED:
        text += f" and {len(parts) - _MOST_DESCRIBED} more"
    if (need := neuron.need[min(count, len(neuron.need) - 1)]) < len(neuron.synapses):
        text = f"any {need} of: {text}"
    return f"{text}; gated by {neuron.gate}" if neuron.gate else text


def _needs_all(neuron: Neuron) -> bool:
    return neuron.need[-1] == len(neuron.synapses)


def _own_causes(neuron: Neuron, earliest: int, latest: int) -> list[Cause]:
    return [
        Cause(s.source, earliest + s.delay + s.stretch, latest + s.delay + 1, s.invert)
        for s in neuron.synapses
    ]
