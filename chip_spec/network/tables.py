"""A network as data for the folded core: the core's sizes, and the tables that fill it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import Capacity, NetworkSpec
from neurochip.chip_spec.stores import Rows
from neurochip.chip_spec.words import Field, Layout, levels

MAX_PROFILES = 1024
MAX_RAM_BITS = 1 << 26
TABLES = ("wiring", "profiles", "settings")

WRITE_BEHIND = 6
"""A neuron's new history is written while the neuron this many slots on reads its sources."""

Profile = tuple[tuple[int, ...], int, str, str]


def _profile(neuron: Neuron) -> Profile:
    return neuron.need, neuron.train_at, neuron.on_fire, neuron.output


@dataclass(frozen=True)
class FoldedSizes:
    """All that the logic depends on. Networks of one size differ only in their tables."""

    inputs: int
    neurons: int
    synapses: int
    delay_bits: int
    stretch_bits: int
    count_bits: int
    profile_bits: int
    leak_bits: int
    gates: bool
    lanes: int
    """The neurons that are taken in one clock."""
    feedback: bool
    """Neurons have histories, so that others can read them."""

    @classmethod
    def of(cls, network: NetworkSpec) -> "FoldedSizes":
        """What the network needs or its `capacity` asks for, in whole fields and one lane."""
        room, neurons = network.capacity or Capacity(), network.neurons
        synapses = [synapse for neuron in neurons for synapse in neuron.synapses]
        profiles = len(set(map(_profile, neurons)))
        if profiles > MAX_PROFILES:
            raise InputError(
                f"a folded network may have {MAX_PROFILES:,} different combinations of need, "
                f"train_at, on_fire and output, not {profiles:,}"
            )
        return cls(
            inputs=len(network.inputs),
            neurons=max(room.neurons, len(neurons)),
            synapses=max(room.synapses, *(len(neuron.synapses) for neuron in neurons)),
            delay_bits=max(room.delay, *(s.delay for s in synapses)).bit_length(),
            stretch_bits=levels(max(room.stretch, *(s.stretch for s in synapses))),
            count_bits=max(1, room.count, *(n.count_max for n in neurons)).bit_length(),
            profile_bits=levels(max(4, room.profiles, profiles)),
            leak_bits=max(room.leak_period, network.leak_period).bit_length(),
            gates=room.gates or any(neuron.gate for neuron in neurons),
            lanes=1,
            feedback=room.feedback or network.has_feedback,
        )

    @property
    def slots(self) -> int:
        """The rows of the tables, and a clock each: every input, then `lanes` neurons a row."""
        return self.inputs + -(-self.neurons // self.lanes)

    @property
    def history_slots(self) -> int:
        return self.slots if self.feedback else self.inputs

    @property
    def history_lanes(self) -> int:
        """The histories in a slot. An input's is the first."""
        return self.lanes if self.feedback else 1

    @property
    def reads(self) -> int:
        """The histories that one neuron reads."""
        return self.synapses + self.gates

    @property
    def longest_stretch(self) -> int:
        return 1 << self.stretch_bits

    @property
    def fine_bits(self) -> int:
        """The low bits of a lag, by which a history is shifted a stage after the rest."""
        return min(2, self.delay_bits)

    @property
    def near_bits(self) -> int:
        """What is left of a history between those two shifts."""
        return self.longest_stretch + (1 << self.fine_bits) - 1

    @property
    def history_bits(self) -> int:
        return (1 << self.delay_bits) + self.longest_stretch - 1 + self.feedback

    @property
    def recovery(self) -> int:
        """Every neuron's recovery counts down from here, so that it needs no place in a profile."""
        return max(self.longest_stretch - 1, 1)

    @property
    def recovery_bits(self) -> int:
        return self.recovery.bit_length()

    def _reading(self, delay_bits: int, **more: int) -> Layout:
        """`lag` is the delay, plus 1 if the source has had its turn when this neuron reads it."""
        place = {"source": levels(self.history_slots), "lane": levels(self.history_lanes)}
        return Layout(**place, lag=delay_bits + self.feedback, **more)

    @cached_property
    def synapse(self) -> Layout:
        return self._reading(self.delay_bits, extra=self.stretch_bits, used=1, invert=1)

    @cached_property
    def wiring(self) -> Layout:
        """One neuron's part of a row of the `wiring` table."""
        return Layout(
            synapses=Field(self.synapse, count=self.synapses),
            gates=Field(self._reading(0, used=1), count=int(self.gates)),
            profile=self.profile_bits,
            is_output=1,
        )

    @cached_property
    def profile(self) -> Layout:
        """A row of `profiles`. `suffices_from[k]` is the least count at which k + 1 windows do."""
        return Layout(
            suffices_from=Field(self.count_bits + 1, count=self.synapses),
            train_at=self.count_bits,
            count_max=self.count_bits,
            clears=1,
            shows_formed=1,
        )

    @cached_property
    def config(self) -> Layout:
        """A word that replaces one row of one of `TABLES`."""
        width = max(self.lanes * self.wiring.size, self.profile.size, self.leak_bits)
        row = max(levels(self.slots), self.profile_bits)
        return Layout(data=width, row=row, table=2)

    def place_of(self, source: int) -> tuple[int, int]:
        """The slot and the lane of a source."""
        if source < self.inputs:
            return source, 0
        row, lane = divmod(source - self.inputs, self.lanes)
        return self.inputs + row, lane


def check_ram_bits(bits: int, advice: str = "neurons or synapses") -> None:
    if bits > MAX_RAM_BITS:
        raise InputError(
            f"folded, this network takes {bits >> 20} Mbit of RAM, and the limit is "
            f"{MAX_RAM_BITS >> 20}; use fewer {advice}, or shorter delays"
        )


def tables_of(network: NetworkSpec, sizes: FoldedSizes) -> Rows:
    """The rows of each of `TABLES`. A spare neuron has no synapse in use, so it stays silent."""
    profiles: dict[Profile, int] = {}
    profile_rows = [0] * (1 << sizes.profile_bits)
    wiring = [0] * sizes.slots
    outputs = set(network.output_neurons)
    for index, neuron in enumerate(network.neurons):
        if (key := _profile(neuron)) not in profiles:
            profile_rows[len(profiles)] = _profile_row(neuron, sizes)
            profiles[key] = len(profiles)
        slot, lane = sizes.place_of(sizes.inputs + index)
        fields = _connections(neuron, slot, network, sizes)
        fields |= {"profile": profiles[key], "is_output": index in outputs}
        wiring[slot] |= sizes.wiring.pack(**fields) << lane * sizes.wiring.size
    return {"wiring": wiring, "profiles": profile_rows, "settings": [network.leak_period]}


def config_words(tables: Rows, sizes: FoldedSizes) -> list[int]:
    """The `config` words that load `tables`."""
    return [
        sizes.config.pack(data=value, row=row, table=number)
        for number, name in enumerate(TABLES)
        for row, value in enumerate(tables[name])
    ]


def _connections(
    neuron: Neuron, slot: int, network: NetworkSpec, sizes: FoldedSizes
) -> dict[str, Any]:
    def reading(name: str, delay: int) -> dict[str, int]:
        source, lane = sizes.place_of(network.source_index[name])
        moved_on = sizes.inputs <= source <= slot - WRITE_BEHIND
        return {"source": source, "lane": lane, "lag": delay + moved_on, "used": 1}

    synapses = [
        reading(s.source, s.delay) | {"extra": s.stretch - 1, "invert": s.invert}
        for s in neuron.synapses
    ]
    return {"synapses": synapses, "gates": [reading(neuron.gate, 0)] if neuron.gate else []}


def _profile_row(neuron: Neuron, sizes: FoldedSizes) -> int:
    never = 1 << sizes.count_bits
    fields = {
        "suffices_from": [
            next((count for count, need in enumerate(neuron.need) if need <= windows), never)
            for windows in range(1, sizes.synapses + 1)
        ],
        "train_at": neuron.train_at,
        "count_max": neuron.count_max,
        "clears": neuron.on_fire == "clear",
        "shows_formed": neuron.output == "formed",
    }
    return sizes.profile.pack(**fields)
