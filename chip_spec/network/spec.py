"""The `[network]` table: inputs, neurons, and how they become hardware."""

from collections.abc import Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ModelWrapValidatorHandler, StrictBool, model_validator

from neurochip.chip_spec.base import Name, Section, refuse, suggest, whole
from neurochip.chip_spec.network.formulas import Compiler
from neurochip.chip_spec.network.inputs import InputSpec
from neurochip.chip_spec.network.neuron import (
    MAX_COUNT,
    MAX_DELAY,
    MAX_STRETCH,
    MAX_SYNAPSES,
    Neuron,
)
from neurochip.chip_spec.network.templates.custom import Customs
from neurochip.chip_spec.network.templates.expansion import Expansion
from neurochip.chip_spec.network.templates.library import MAX_NEURONS
from neurochip.chip_spec.stage import Feed, Kind, StageSpec

MAX_LANES = 16
MAX_LEAK_PERIOD = 2**24
MAX_HISTORY_TICKS = 2**25


class Capacity(Section):
    """Room that a folded core keeps for other networks. Each key is a least size.

    Networks that fit one capacity, and have as many inputs, run on one bitstream.
    """

    neurons: Annotated[int, whole(1, MAX_NEURONS)] = 1
    """Neurons."""
    synapses: Annotated[int, whole(1, MAX_SYNAPSES)] = 1
    """Synapses of one neuron."""
    delay: Annotated[int, whole(0, MAX_DELAY)] = 0
    """The longest delay of a synapse."""
    stretch: Annotated[int, whole(1, MAX_STRETCH)] = 1
    """The longest stretch of a synapse."""
    count: Annotated[int, whole(0, MAX_COUNT)] = 0
    """The highest count that a neuron keeps: its `train_at`, or the last place in its `need`."""
    profiles: Annotated[int, whole(1, 1024)] = 1
    """Distinct combinations of `need`, `train_at`, `on_fire` and `output`."""
    leak_period: Annotated[int, whole(0, MAX_LEAK_PERIOD)] = 0
    """The longest leak period."""
    gates: StrictBool = False
    """Whether neurons may have a `gate`."""
    feedback: StrictBool = True
    """Whether neurons may read neurons. If not, only the inputs have histories, and `lanes` take
    far less RAM."""


class NetworkSpec(InputSpec, StageSpec):
    """A network of neurons, each of which learns to answer one pattern of pulses.

    Sources are numbered inputs first, then neurons.
    """

    kind: ClassVar[Kind] = Kind(
        name="network",
        follows=(None, "encoder"),
        plan="neurochip.chip_spec.network.architectures:network_plan",
        reference="neurochip.golden_model.network.reference:NetworkReference",
        model="neurochip.golden_model.network.model:NetworkModel",
        core="neurochip.rtl.network:network_core",
        claims="neurochip.rtl.network.claims:watch",
        stimulus="neurochip.sim.stimulus.network",
        tally="neurochip.kinds.network.tally:count",
        chip="neurochip.kinds.network.chip:NetworkChip",
    )

    neurons: tuple[Neuron, ...] = Field(min_length=1, max_length=MAX_NEURONS)
    """Neurons, and uses of templates. Together they may have 2,000,000 synapses, and read histories
    that add up to 2²⁵ ticks."""
    outputs: tuple[Name, ...] | None = Field(default=None, min_length=1)
    """The neurons to report, in this order. By default every neuron, but for the inner ones of
    successions and formulas."""
    leak_period: Annotated[int, whole(0, MAX_LEAK_PERIOD)] = 0
    """Forgetting: once in this many ticks of learning, each untrained neuron that is not hit loses
    one count. 0 is never."""
    architecture: Literal["parallel", "folded"] = "parallel"
    """`"parallel"` gives each neuron its own logic, and takes one clock a tick. `"folded"` keeps
    the neurons in RAM, and takes them in turn. Both give the same spikes."""
    capacity: Capacity | None = None
    """Room for other networks in a folded core."""
    lanes: Annotated[int, whole(1, MAX_LANES)] | None = None
    """The neurons that a folded core takes in a clock. By default 1, and up to 8 for a chip that is
    one large layer of neurons that read only inputs, where that takes no more block RAM. With more
    than 1 and no `capacity`, such a layer's core takes only other such layers."""

    wiring_only: ClassVar[set[str]] = {
        "outputs",
        "architecture",
        "capacity",
        "lanes",
        "sound",
        "levels",
        "time_column",
        "tick_length",
        "sensor_size",
    }
    spent_keys: ClassVar[dict[str, str]] = {
        "defaults": "Any key of a neuron, for the neurons that do not give it.",
        "templates": "Templates of your own, by name.",
        "formulas": 'Outputs by name, each a formula such as `"fire and not cooking"`.',
    }

    @model_validator(mode="wrap")
    @classmethod
    def _expand(cls, table: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(table, dict) or table.keys() - cls.known_keys():
            return validate(table)
        entries = table.get("neurons", [] if "formulas" in table else None)
        if not isinstance(entries, list | tuple):
            return validate({key: table[key] for key in table if key not in cls.spent_keys})
        given = {key: table[key] for key in InputSpec.known_keys() if key in table}
        expansion = Expansion(InputSpec.model_validate(given), Customs(table.get("templates", {})))
        expansion.expand(entries, table.get("defaults", {}))
        if "formulas" in table:
            Compiler(expansion).compile(table["formulas"])
        plain = {key: table[key] for key in table if key not in cls.spent_keys}
        plain["neurons"] = expansion.neurons
        if isinstance(table.get("outputs"), list | tuple):
            plain["outputs"] = expansion.members(table["outputs"])
        elif expansion.workings and table.get("outputs") is None:
            names = (neuron.name for neuron in expansion.neurons)
            plain["outputs"] = [name for name in names if name not in expansion.workings]
        network = validate(plain)
        network._check_names(expansion)
        return network

    def _check_names(self, expansion: Expansion) -> None:
        for index, name in enumerate(self.sources):
            if (later := self.source_index[name]) != index:
                key = f"{expansion.places[later - len(self.inputs)]}.name"
                raise refuse(key, name, "is used twice; every input and neuron needs its own name")
        for place, key, name in self._unknown_sources(expansion.places):
            key = expansion.mentions.get((place, name), f"{place}.{key}")
            raise refuse(key, name, f"is no input or neuron; {suggest(name, self.sources)}")
        unlisted = set(self.sources[len(self.inputs) :])
        for index, name in enumerate(self.outputs or ()):
            if name not in unlisted:
                hint = suggest(name, sorted(unlisted))
                raise refuse(f"outputs[{index}]", name, f"must be a neuron, listed once; {hint}")
            unlisted.remove(name)

    @model_validator(mode="after")
    def _histories_fit(self) -> Self:
        if (ticks := sum(self.history_depths)) > MAX_HISTORY_TICKS:
            raise refuse(
                "neurons",
                None,
                f"their sources' histories add up to {ticks:,} ticks, and the limit is "
                f"{MAX_HISTORY_TICKS:,}; shorten the delays and stretches",
            )
        return self

    def _unknown_sources(self, places: list[str]) -> Iterator[tuple[str, str, str]]:
        known = self.source_index
        for place, neuron in zip(places, self.neurons, strict=True):
            if neuron.gate is not None and neuron.gate not in known:
                yield place, "gate", neuron.gate
            for s, synapse in enumerate(neuron.synapses):
                if synapse.source not in known:
                    yield place, f"synapses[{s}].from", synapse.source

    @classmethod
    def completed(cls, table: dict[str, Any], feed: Feed) -> dict[str, Any]:
        return {"inputs": feed.names} | table

    def check_feed(self, feed: Feed) -> None:
        if self.levels or self.sound:
            key = "levels" if self.levels else "sound"
            raise refuse(
                f"network.{key}", None, "runs on the host, so it cannot follow an [encoder]"
            )
        if self.inputs != feed.names:
            raise refuse("network.inputs", None, "must be the encoder's pulses; leave the key out")

    def gives(self) -> Feed:
        folded = self.architecture == "folded"
        return Feed(self.output_names, self._depth(), self.output_neurons if folded else None)

    def meaning_key(self) -> dict[str, Any]:
        sensed = self.model_dump(mode="json", include={"levels"}, exclude_defaults=True)
        return sensed | {"outputs": list(self.output_names)}

    def _depth(self) -> int | None:
        reads = {
            neuron.name: {synapse.source for synapse in neuron.synapses} | {neuron.gate or ""}
            for neuron in self.neurons
        }
        depth: dict[str, int] = {}
        try:
            for name in TopologicalSorter(reads).static_order():
                depth[name] = max((depth[source] + 1 for source in reads.get(name, ())), default=0)
        except CycleError:
            return None
        return max(depth[name] for name in self.output_names)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return (*self.inputs, *(neuron.name for neuron in self.neurons))

    @cached_property
    def source_index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.sources)}

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        return self.outputs or self.sources[len(self.inputs) :]

    @cached_property
    def output_neurons(self) -> tuple[int, ...]:
        """The index in `neurons` of each output."""
        return tuple(self.source_index[name] - len(self.inputs) for name in self.output_names)

    @property
    def has_feedback(self) -> bool:
        """Whether any synapse or gate reads a neuron."""
        return any(self.history_depths[len(self.inputs) :])

    @cached_property
    def history_depths(self) -> tuple[int, ...]:
        """For each source, how many ticks of it some synapse or gate reads."""
        depths = dict.fromkeys(self.sources, 0)
        for neuron in self.neurons:
            if neuron.gate is not None:
                depths[neuron.gate] = max(depths[neuron.gate], 1)
            for synapse in neuron.synapses:
                reach = synapse.delay + synapse.stretch
                depths[synapse.source] = max(depths[synapse.source], reach)
        return tuple(depths.values())
