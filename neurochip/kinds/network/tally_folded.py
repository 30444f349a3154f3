"""The parts of `rtl/network/folded.py`.

The logic of a core that can be loaded depends only on the widths of its tables. In a chain of
stages with no state port, its tables are fixed, and a bit that is 0 in every row melts away.
"""

from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from neurochip.chip_spec.network.folded import FoldedPlan, SweptPlan
from neurochip.chip_spec.network.tables import FoldedSizes
from neurochip.chip_spec.words import Layout, levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tables import table_size
from neurochip.flow.quick.tally import Tally, gate_luts, mux_luts


class _Reading(NamedTuple):
    """For each field of a synapse or a gate, a mask of the bits that may be 1."""

    rows: int
    """In how many ways the table can set them, at most."""
    source: int
    lane: int
    lag: int
    used: int
    extra: int = 0
    invert: int = 0

    def reach(self, sizes: FoldedSizes) -> int:
        """How far back in a history it can see."""
        return min(self.lag + self.extra + 1, sizes.history_bits) * self.used

    def taps(self, sizes: FoldedSizes) -> int:
        """How many bits of a history it can see."""
        return min(self.reach(sizes), self.rows * (self.extra + 1))


def count_folded(tally: Tally, plan: FoldedPlan) -> None:
    sizes, fixed = plan.sizes, bool(plan.stage.feed or plan.stage.feeds) and not tally.access
    address, leak = levels(sizes.slots), sizes.leak_bits
    count_sweep(tally, plan)
    tally.add("folded.intake", 4 + address + sizes.inputs, 33 + 8.5 * address + sizes.inputs)
    if leak:
        share = 0.5 if fixed else 1  # Then the period is a constant.
        luts = 5 * leak * share + 2 * sizes.lanes * sizes.count_bits
        tally.add("folded.leak", luts, 3 * leak * share)
    if plan.spikes:
        count_ram(tally, plan.spikes)
        row, neuron = levels(plan.spikes.depth), plan.result["address"].bits
        tally.add("folded.packer", 4 * sizes.lanes + 3 * row + 2 * neuron, 3 * sizes.lanes + neuron)

    count_ram(tally, plan.ram("wiring"), unwritten=fixed)
    wired, readings = reduce(or_, plan.tables["wiring"]) if fixed else -1, []
    rows = 1 + plan.neuron_slots if fixed else sizes.history_bits
    for lane in range(sizes.lanes):
        synapses, gates = (
            _readings(wired >> lane * sizes.wiring.size, rows, sizes.wiring, name)
            for name in ("synapses", "gates")
        )
        for synapse in synapses:
            _count_synapse(tally, sizes, synapse)
        for gate in gates:
            _count_gate(tally, sizes, gate)
        readings.append(synapses + gates)
    _count_histories(tally, plan, readings)
    _count_neurons(tally, plan, fixed)


def count_sweep(tally: Tally, plan: SweptPlan) -> None:
    tally.counter(plan.slots)
    tally.add("folded.sweep", 8 + gate_luts(levels(plan.inputs)), 9 + plan.pause)


def _readings(row: int, rows: int, wiring: Layout, name: str) -> list[_Reading]:
    field, layout = wiring[name], wiring[name].shape
    assert isinstance(layout, Layout)
    starts = range(wiring.offsets[name], wiring.offsets[name] + field.bits, layout.size)
    return [
        _Reading(rows, **{k: (row >> at + low) % (1 << f.bits) for k, f, low in layout.placed()})
        for at in starts
    ]


def _count_synapse(tally: Tally, sizes: FoldedSizes, synapse: _Reading) -> None:
    if not synapse.used:
        return
    _, source, lane, lag, _, extra, invert = (mask.bit_count() for mask in synapse)
    seen, stretch = synapse.reach(sizes), synapse.extra + 1
    fine = synapse.lag % (1 << sizes.fine_bits)
    # Each field is carried from stage to stage as far as it is needed.
    carried = source + 3 * (lane + lag + extra) + fine.bit_count() + 4 * (1 + invert)
    tally.add("folded.wiring", flip_flops=carried)
    _count_reader(tally, sizes, synapse)

    # A barrel shifter: each step has a multiplexer for each bit that can still reach the output.
    near = stretch + fine
    steps = range(sizes.fine_bits, synapse.lag.bit_length())
    shifts = [2 << step for step in steps if synapse.lag >> step & 1]
    muxes = sum(place % shift < near for shift in shifts for place in range(seen))
    tally.add("folded.shifters", min(0.78 * muxes, near * mux_luts(synapse.rows)), near)
    shift = (0.45, 1.3, 2.55)[fine.bit_count()]
    reach = (0.0, 0.5, 0.9, 1.0, 2.0)[min(extra, 4)]
    tally.add("folded.windows", 1.3 + stretch * (shift + reach), stretch - 1)


def _count_gate(tally: Tally, sizes: FoldedSizes, gate: _Reading) -> None:
    if gate.used:
        carried = gate.source.bit_count() + 3 * (gate.lane.bit_count() + gate.lag) + 6
        tally.add("folded.wiring", flip_flops=carried)
        _count_reader(tally, sizes, gate)


def _count_reader(tally: Tally, sizes: FoldedSizes, reading: _Reading) -> None:
    """With feedback, a row that is being written comes from beside the RAM."""
    seen, lanes = reading.taps(sizes), min(reading.lane + 1, sizes.history_lanes)
    tally.add("folded.history", sizes.feedback * seen * (lanes + mux_luts(lanes)), seen * lanes)
    if sizes.feedback:
        tally.add("folded.collisions", 0.95 * reading.source.bit_count(), 2)


def _count_histories(tally: Tally, plan: FoldedPlan, readings: list[list[_Reading]]) -> None:
    """Each lane has a copy, with a port for each of its `readings`. A slot reads its own too."""
    sizes = plan.sizes
    kept = max(reading.reach(sizes) for ports in readings for reading in ports)
    earlier_lanes = plan.ram("history").width - sizes.history_bits
    for name, ports in zip(plan.histories, readings, strict=True):
        reads = [port.used * (earlier_lanes + port.taps(sizes)) for port in ports]
        rows = [1 << port.source.bit_count() for port in ports]
        if name == "history" and sizes.feedback:
            # The port that shifts a row stays, even if no synapse reads what it shifts.
            shifted = max(kept, min(sizes.history_bits, 2)) - 1
            reads, rows = [*reads, earlier_lanes + shifted], [*rows, sizes.slots]
        elif name == "history":
            reads[0], rows[0] = max(reads[0], kept - 1), sizes.slots
        count_ram(tally, plan.ram(name), reads=reads, rows_read=rows, twin=name != "history")
    held = (5 + 2 * sizes.feedback) * kept - 4
    tally.add("folded.history", flip_flops=sizes.history_lanes * held)


def _count_neurons(tally: Tally, plan: FoldedPlan, fixed: bool) -> None:
    sizes, lanes, profiles = plan.sizes, plan.sizes.lanes, plan.ram("profiles")
    count, synapses, recovery = sizes.count_bits, sizes.synapses, sizes.recovery_bits
    varied, index = 1.0, sizes.profile_bits
    if fixed:
        rows = [row for row in profiles.init if row] or [0]
        index = levels(len(rows))
        profiles = replace(profiles, init=profiles.init[: 1 << index])
        varied = table_size(profiles.init).columns / profiles.width
        count *= any(neuron.count_max for neuron in plan.network.neurons)
    count_ram(tally, profiles, unwritten=fixed)
    count_ram(tally, plan.ram("recovering"))
    count_ram(tally, plan.ram("counts"), reads=[lanes * count])
    tally.add("folded.wiring", flip_flops=lanes * (index + 6))
    carried = synapses * (count + 3) + 4 * count + 6
    held = varied * carried + synapses + 2 + 5 * (count + recovery)
    luts = (2.5 + 2.5 * varied) * count + 2 * recovery + 8
    tally.add("folded.count", lanes * luts, lanes * held)
    tally.add("folded.sum", lanes * synapses * (1 + 0.3 * count + varied * (0.9 * count + 1.7)))
