"""The parts of `rtl/network/folded.py`. Its logic depends only on the widths of its tables."""

from dataclasses import replace

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.chip_spec.network.tables import FoldedSizes
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, mux_luts


def count_folded(tally: Tally, plan: FoldedPlan) -> None:
    """If it feeds another stage its tables are fixed, and what is constant in them melts away."""
    sizes = plan.sizes
    address, reads, leak = levels(sizes.slots), sizes.lanes * sizes.reads, sizes.leak_bits
    tally.add("folded.sweep", 6 + 1.6 * address + sizes.inputs, 48 + 9.5 * address + sizes.inputs)
    if sizes.feedback:
        tally.add("folded.collisions", 0.95 * address * reads, 2 * reads)
    if leak:
        tally.add("folded.leak", 5 * leak + 2 * sizes.lanes * sizes.count_bits, 3 * leak)
    if plan.spikes:
        count_ram(tally, plan.spikes)
        row, neuron = levels(plan.spikes.depth), plan.result["address"].bits
        tally.add("folded.packer", 4 * sizes.lanes + 3 * row + 2 * neuron, 3 * sizes.lanes + neuron)
    if plan.stage.feeds and not (sizes.delay_bits or sizes.stretch_bits):
        _count_grid(tally, plan)
    else:
        _count_tables(tally, plan)
        _count_windows(tally, sizes)


def _count_histories(tally: Tally, plan: FoldedPlan) -> None:
    """A slot's own history is read but for its oldest bit, and a gate's for its newest."""
    sizes, width = plan.sizes, plan.ram("history").width
    gate = width - sizes.history_bits + 1 + sizes.feedback
    for name in plan.histories:
        reads = [width - 1, *[width] * sizes.synapses, *[gate] * sizes.gates]
        count_ram(tally, plan.ram(name), reads=reads[-plan.ram(name).read_ports :])


def _count_tables(tally: Tally, plan: FoldedPlan) -> None:
    sizes, lanes = plan.sizes, plan.sizes.lanes
    count, synapses, recovery = sizes.count_bits, sizes.synapses, sizes.recovery_bits
    for name in "wiring", "counts", "recovering", "profiles":
        count_ram(tally, plan.ram(name))
    _count_histories(tally, plan)

    # Each field is carried from stage to stage as far as it is needed.
    source, lane, lag, extra = (sizes.synapse[k].bits for k in ("source", "lane", "lag", "extra"))
    synapse = source + 3 * (lane + lag + extra) + sizes.fine_bits + 8
    wiring = synapses * synapse + sizes.gates * (source + 3 * lane + 9) + sizes.profile_bits + 6
    tally.add("folded.wiring", flip_flops=lanes * wiring)
    held = synapses * (count + 4) + 4 * count + 8 + 5 * (count + recovery)
    tally.add("folded.count", lanes * (5 * count + 2 * recovery + 8), lanes * held)
    tally.add("folded.sum", lanes * synapses * (1.2 * count + 2.7))


def _count_windows(tally: Tally, sizes: FoldedSizes) -> None:
    history, stretch = sizes.history_bits, sizes.longest_stretch
    synapses, row = sizes.lanes * sizes.synapses, history * sizes.history_lanes
    # A barrel shifter: each step has a multiplexer for each bit that can still reach the output.
    shifts = [2 << step for step in range(sizes.fine_bits, sizes.synapse["lag"].bits)]
    muxes = sum(place % shift < sizes.near_bits for shift in shifts for place in range(history))
    forwarding = sizes.feedback * (row + history * mux_luts(sizes.history_lanes))
    held = (5 + 2 * sizes.feedback + synapses) * row - 4 * sizes.history_lanes
    tally.add("folded.history", synapses * forwarding, held)
    tally.add("folded.shifters", 0.78 * synapses * muxes, synapses * sizes.near_bits)
    shift = (0.45, 1.3, 2.55)[sizes.fine_bits]
    reach = (0.0, 0.5, 0.9, 1.0, 2.0)[min(sizes.stretch_bits, 4)]
    window = 1.3 + stretch * (shift + reach)
    tally.add("folded.windows", synapses * window, synapses * (stretch - 1))


def _count_grid(tally: Tally, plan: FoldedPlan) -> None:
    """Fixed neurons with no delay or stretch, as a controller's grids are."""
    network, lanes = plan.network, plan.sizes.lanes
    synapses = lanes * plan.sizes.synapses
    sources = levels(1 + max(at for at, depth in enumerate(network.history_depths) if depth))
    count = plan.ram("counts").width if any(neuron.count_max for neuron in network.neurons) else 0
    count_ram(tally, replace(plan.ram("wiring"), width=synapses * sources + 2 * lanes))
    _count_histories(tally, plan)
    count_ram(tally, replace(plan.ram("counts"), width=count))
    count_ram(tally, plan.ram("recovering"))
    tally.add("folded.grid", 3 * synapses + 5 * count, (sources + 4) * synapses + 6 * count)
