"""The parts of `rtl/network/folded.py`. Its logic depends only on the widths of its tables."""

from dataclasses import dataclass
from typing import Self

from neurochip.chip_spec.network.spec import Capacity, NetworkSpec
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, levels

_PIPELINE_CYCLES = 14


@dataclass(frozen=True)
class _Widths:
    slots: int
    synapses: int
    delay: int
    stretch: int
    count: int
    profile: int
    leak: int
    gates: int

    @classmethod
    def of(cls, network: NetworkSpec) -> Self:
        room, neurons = network.capacity or Capacity(), network.neurons
        synapses = [synapse for neuron in neurons for synapse in neuron.synapses]
        profiles = {(n.need, n.train_at, n.on_fire, n.output) for n in neurons}
        return cls(
            slots=len(network.inputs) + max(room.neurons, len(neurons)),
            synapses=max(room.synapses, *(len(neuron.synapses) for neuron in neurons)),
            delay=max(room.delay, *(synapse.delay for synapse in synapses)).bit_length(),
            stretch=levels(max(room.stretch, *(synapse.stretch for synapse in synapses))),
            count=max(1, room.count, *(neuron.count_max for neuron in neurons)).bit_length(),
            profile=levels(max(4, room.profiles, len(profiles))),
            leak=max(room.leak_period, network.leak_period).bit_length(),
            gates=room.gates or any(neuron.gate for neuron in neurons),
        )

    @property
    def address(self) -> int:
        return levels(self.slots)

    @property
    def history(self) -> int:
        return (1 << self.delay) + (1 << self.stretch)

    @property
    def history_style(self) -> str:
        return "block" if self.slots > 16 else "auto"

    @property
    def wiring_row(self) -> int:
        synapse = self.address + self.delay + self.stretch + 3
        return self.synapses * synapse + self.gates * (self.address + 2) + self.profile + 1

    @property
    def profile_row(self) -> int:
        return self.synapses * (self.count + 1) + 2 * self.count + 2


def count_folded(tally: Tally, network: NetworkSpec, *, fixed: bool) -> None:
    """Inside a controller the tables are `fixed`, and what is constant in them melts away."""
    widths, inputs = _Widths.of(network), len(network.inputs)
    address, lanes = widths.address, widths.synapses + widths.gates
    tally.latency_cycles = widths.slots + _PIPELINE_CYCLES
    tally.clocks_per_tick = tally.spacing_cycles = tally.latency_cycles
    tally.packet_words = widths.slots - inputs + 1
    tally.word_bits, tally.result_bits = inputs + 1, max(1, levels(widths.slots - inputs)) + 1
    bits = widths.slots * (widths.wiring_row + widths.history * (lanes + 1))
    tally.near_limits |= bits > 1 << 25 or widths.profile > 10

    tally.add("folded.sweep", 17 + 2.4 * address + inputs, 46 + 9.5 * address + inputs)
    tally.add("folded.collisions", 0.95 * address * lanes, 2 * lanes)
    tally.add("folded.leak", (5 * widths.leak + 2 * widths.count) * (widths.leak > 0), widths.leak)
    tally.registers("folded.leak", [widths.leak])
    tally.registers("folded.leak", [widths.leak])
    if fixed and widths.history == 2:
        _count_grid(tally, network, widths)
    else:
        _count_tables(tally, widths, fixed)
        _count_windows(tally, widths)


def _count_tables(tally: Tally, widths: _Widths, fixed: bool) -> None:
    slots, count, synapses = widths.slots, widths.count, widths.synapses
    step = max(1, 16384 >> widths.address) if 2048 < slots <= 8192 else None
    recovery = max(widths.stretch, 1)
    count_ram(tally, widths.wiring_row, slots, slice_width=step, rom=fixed, preloaded=True)
    reads = [widths.history - 1, *[widths.history] * synapses, *[2] * widths.gates]
    count_ram(
        tally, widths.history, slots, slice_width=step, reads=reads, style=widths.history_style
    )
    count_ram(tally, count, slots, slice_width=step)
    count_ram(tally, recovery, slots, slice_width=step)
    count_ram(tally, widths.profile_row, 1 << widths.profile, rom=fixed, preloaded=True)

    # Each field is carried from stage to stage as far as it is needed.
    synapse = widths.address + 3 * (widths.delay + 1 + widths.stretch) + min(2, widths.delay) + 8
    wiring = synapses * synapse + widths.gates * (widths.address + 9) + widths.profile + 6
    tally.add("folded.wiring", flip_flops=wiring)
    profile = synapses * (count + 4) + 4 * count + 8
    tally.add("folded.count", 5 * count + 2 * recovery + 8, profile + 5 * (count + recovery))
    tally.add("folded.sum", synapses * (1.2 * count + 2.7))


def _count_windows(tally: Tally, widths: _Widths) -> None:
    history, stretch, synapses = widths.history, 1 << widths.stretch, widths.synapses
    fine = min(2, widths.delay)
    near = stretch + (1 << fine) - 1
    # A barrel shifter: each step has a multiplexer for each bit that can still reach the output.
    shifts = [2 << step for step in range(fine, widths.delay + 1)]
    muxes = sum(place % shift < near for shift in shifts for place in range(history))
    tally.add("folded.history", synapses * history, (7 + synapses) * history - 4)
    tally.add("folded.shifters", 0.78 * synapses * muxes, synapses * near)
    window = 1.3 + stretch * (
        (0.45, 1.3, 2.55)[fine] + (0.0, 0.5, 0.9, 1.0, 2.0)[min(widths.stretch, 4)]
    )
    tally.add("folded.windows", synapses * window, synapses * (stretch - 1))


def _count_grid(tally: Tally, network: NetworkSpec, widths: _Widths) -> None:
    """Fixed neurons with no delay or stretch, as a controller's grids are."""
    slots, synapses = widths.slots, widths.synapses
    sources = levels(1 + max(at for at, depth in enumerate(network.history_depths) if depth))
    count = widths.count if any(neuron.count_max for neuron in network.neurons) else 0
    count_ram(tally, synapses * sources + 2, slots, rom=True)
    count_ram(tally, 2, slots, reads=[1, *[2] * synapses], style=widths.history_style)
    count_ram(tally, count, slots)
    count_ram(tally, 1, slots)
    tally.add("folded.grid", 3 * synapses + 5 * count, (sources + 4) * synapses + 6 * count)
