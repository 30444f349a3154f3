"""The plan of a parallel network."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.neuron import Neuron, Synapse
from neurochip.chip_spec.network.plan import NetworkPlan
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RegisterStore, Rows
from neurochip.chip_spec.words import Field, Layout, levels

MAX_NEURONS = 16_384
MAX_TAPS = 1_000_000
NEURONS_A_REGION, INPUTS_A_REGION = 16, 4
"""How many share one copy of the control signals."""
FLUSH_CYCLES = 3
"""After a reset, no tick reaches *fire* for this many clocks."""
SORTED_MAX = 8
"""A threshold on up to this many windows is made of gates, and on more of adders."""
_MOST_AGES = 4
_LUT_INPUTS = 4
_MOST_MULTIPLEXED = 64  # Bits of state. For so few, multiplexers are smaller than a scanner.
# The flip-flops of an iCE40 tile share one enable, so a counter should not need a second tile.
_TILE_BITS = 8


@dataclass(frozen=True)
class CountCode:
    """How a neuron's count N is held: in binary if it is long or leaks, else as a thermometer.

    A thermometer is a shift register that fills with ones. A longer count takes two laps of half
    the length: the register fills, a flag above it is set, and it empties again.
    """

    count_max: int
    leaks: bool

    @classmethod
    def of(cls, neuron: Neuron, network: NetworkSpec) -> "CountCode":
        # With train_at below 2, no untrained neuron has a count to lose.
        return cls(neuron.count_max, network.leak_period > 0 and neuron.train_at > 1)

    @property
    def binary(self) -> bool:
        return self.leaks or self.count_max > 2 * (_TILE_BITS - 1)

    @property
    def two_laps(self) -> bool:
        return not self.binary and self.count_max > _TILE_BITS

    @property
    def lap(self) -> int:
        return -(-self.count_max // 2) if self.two_laps else self.count_max

    @property
    def steps(self) -> int:
        """Where the code stops. Two laps of an odd `count_max` go one step past it."""
        return self.lap * (1 + self.two_laps)

    @property
    def width(self) -> int:
        return self.count_max.bit_length() if self.binary else self.lap + self.two_laps

    @property
    def forget_cycles(self) -> int:
        """For how many clocks `forget` must be high."""
        return 1 if self.binary else self.lap

    def pack(self, count: int) -> int:
        if self.binary:
            return count
        return (1 << count) - 1 if count <= self.lap else (2 << self.lap) - (1 << count - self.lap)

    def unpack(self, code: int) -> int:
        """A code that stands for no count reads as -1, which no model agrees with."""
        if self.binary:
            return code
        codes = [self.pack(step) for step in range(self.steps + 1)]
        return min(codes.index(code), self.count_max) if code in codes else -1


class ParallelPlan(NetworkPlan):
    """A tick a clock. Bit k of a neuron's `recovering`: it fired or was hit k ticks ago."""

    latency_cycles = 4
    stalls_on = ()

    def __init__(self, stage: Stage[NetworkSpec]) -> None:
        network, neurons = stage.table, stage.table.neurons
        taps = sum(synapse.stretch for neuron in neurons for synapse in neuron.synapses)
        if len(neurons) > MAX_NEURONS or taps > MAX_TAPS:
            raise InputError(
                f"the parallel architecture takes up to {MAX_NEURONS:,} neurons and a total "
                f"stretch of {MAX_TAPS:,}, not {len(neurons):,} and {taps:,}; "
                'set architecture = "folded"'
            )
        self.codes = [CountCode.of(neuron, network) for neuron in neurons]
        depths, names = list(network.history_depths), [neuron.name for neuron in neurons]
        for name in network.output_names:  # An output is the first bit of its history.
            depths[network.source_index[name]] = max(depths[network.source_index[name]], 1)
        counts, recoveries = [code.width for code in self.codes], [n.recovery for n in neurons]
        held = network.history_depths, counts, recoveries
        scanned = held if sum(map(sum, held)) > _MOST_MULTIPLEXED else ((), (), ())
        super().__init__(
            stage,
            RegisterStore("history", depths, network.sources, reset_less=True, scanned=scanned[0]),
            RegisterStore("counts", counts, names, learned=True, scanned=scanned[1]),
            RegisterStore("recovering", recoveries, names, reset_less=True, scanned=scanned[2]),
            RegisterStore("leak_phase", [levels(network.leak_period)]),
        )
        self.summary = f"parallel network of {len(neurons)} neurons on {len(network.inputs)} inputs"
        outputs = len(network.output_names)
        self.result = Layout(
            spikes=Field(1, "The outputs after this tick, a bit each", count=outputs)
        )
        self.sweep_cycles = max(1, *(code.forget_cycles for code in self.codes))

    @cached_property
    def stateless(self) -> set[str]:
        """The innate neurons that read only inputs and remember nothing: a gate and a flip-flop.

        *Fire* has nothing else to do for them, so they need no register at *sum*.
        """
        inputs = set(self.network.inputs)
        return {
            neuron.name
            for neuron in self.network.neurons
            if not (neuron.count_max or neuron.recovery or neuron.gate)
            and all(synapse.source in inputs for synapse in neuron.synapses)
        }

    @cached_property
    def leading(self) -> set[str]:
        """The neurons whose hits are found a stage ahead, at *sum*.

        Such a neuron clears short windows on inputs alone, and so few that one LUT adds them.
        """
        inputs = set(self.network.inputs)
        return {
            neuron.name
            for neuron in self.network.neurons
            if neuron.on_fire == "clear"
            and 0 < neuron.recovery < _MOST_AGES
            and len(neuron.synapses) <= _LUT_INPUTS
            and all(synapse.source in inputs for synapse in neuron.synapses)
        }

    @cached_property
    def leading_regions(self) -> set[int]:
        """The regions that need control signals at *sum*."""
        neurons = enumerate(self.network.neurons)
        return {index // NEURONS_A_REGION for index, n in neurons if n.name in self.leading}

    @cached_property
    def early(self) -> dict[str, list[list[Synapse]]]:
        """The neurons whose sums are made a stage ahead, and their windows at each age.

        Such a neuron reads only inputs. If it clears its latches, its windows depend on the age
        of its latest hit, which is not known by then, so it has a set for every age. That rules
        out long stretches, and inverted ones, under which a sum can fall with the age.
        """
        inputs, early = set(self.network.inputs), {}
        for neuron in self.network.neurons:
            synapses = list(neuron.synapses)
            if neuron.name in self.stateless or any(s.source not in inputs for s in synapses):
                continue
            if neuron.name in self.leading:
                continue
            if neuron.on_fire == "mask":
                early[neuron.name] = [synapses]
            elif neuron.recovery < _MOST_AGES and all(s.stretch == 1 for s in synapses if s.invert):
                early[neuron.name] = [
                    [s if s.stretch <= n else s.model_copy(update={"stretch": n}) for s in synapses]
                    for n in range(1, neuron.recovery + 2)
                ]
        return early

    @cached_property
    def windows(self) -> dict[tuple[str, int], list[int]]:
        """By input and stretch, the delay of each window that the `early` neurons share."""
        delays = defaultdict(set)
        for synapse in (s for ages in self.early.values() for age in ages for s in age):
            delays[synapse.source, synapse.stretch].add(synapse.delay)
        return {key: sorted(found) for key, found in delays.items()}

    @cached_property
    def led_by(self) -> list[str]:
        """The inputs that are read at *shift*, by the `leading` neurons."""
        neurons = (neuron for neuron in self.network.neurons if neuron.name in self.leading)
        read = {synapse.source for neuron in neurons for synapse in neuron.synapses}
        return [source for source in self.network.inputs if source in read]

    @cached_property
    def tapped(self) -> list[str]:
        """The sources that are read at *fire*: by a gate, or by a neuron that adds there."""
        neurons, ahead = self.network.neurons, self.leading | set(self.early)
        read = {s.source for n in neurons if n.name not in ahead for s in n.synapses}
        read |= {neuron.gate for neuron in neurons if neuron.gate}
        return [source for source in self.network.sources if source in read]

    def pack(self, state: StageState) -> Rows:
        neurons = zip(self.network.neurons, state["recovering"].tolist(), strict=True)
        counts = zip(self.codes, state["counts"].tolist(), strict=True)
        return {
            "history": self.pack_history(state["history"]),
            "counts": [code.pack(count) for code, count in counts],
            "recovering": [1 << (n.recovery - left) if left else 0 for n, left in neurons],
            "leak_phase": state["leak_phase"].tolist(),
        }

    def unpack(self, rows: Rows) -> StageState:
        neurons = zip(self.network.neurons, rows["recovering"], strict=True)
        left = [n.recovery + 1 - (bits & -bits).bit_length() if bits else 0 for n, bits in neurons]
        counts = zip(self.codes, rows["counts"], strict=True)
        return {
            "history": self.unpack_history(rows["history"]),
            "counts": np.array([code.unpack(bits) for code, bits in counts], np.int32),
            "recovering": np.array(left, np.int32),
            "leak_phase": np.array(rows["leak_phase"], np.int32),
        }
