"""The parts of `rtl/network/folded.py`. Its logic depends only on the widths of its tables."""

from dataclasses import replace

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.chip_spec.network.tables import FoldedSizes
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally


def count_folded(tally: Tally, plan: FoldedPlan) -> None:
    """If it feeds another stage its tables are fixed, and what is constant in them melts away."""
    sizes = plan.sizes
    address, lanes, leak = levels(sizes.slots), sizes.synapses + sizes.gates, sizes.leak_bits
    tally.add("folded.sweep", 17 + 2.4 * address + sizes.inputs, 46 + 9.5 * address + sizes.inputs)
    tally.add("folded.collisions", 0.95 * address * lanes, 2 * lanes)
    if leak:
        tally.add("folded.leak", 5 * leak + 2 * sizes.count_bits, 3 * leak)
    if plan.stage.feeds and not (sizes.delay_bits or sizes.stretch_bits):
        _count_grid(tally, plan)
    else:
        _count_tables(tally, plan)
        _count_windows(tally, sizes)


def _count_tables(tally: Tally, plan: FoldedPlan) -> None:
    sizes, recovery = plan.sizes, plan.ram("recovering").width
    count, synapses, history = sizes.count_bits, sizes.synapses, sizes.history_bits
    for name in "wiring", "counts", "recovering", "profiles":
        count_ram(tally, plan.ram(name))
    reads = [history - 1, *[history] * synapses, *[2] * sizes.gates]
    count_ram(tally, plan.ram("history"), reads=reads)

    # Each field is carried from stage to stage as far as it is needed.
    address, lag, extra = (sizes.synapse[name].bits for name in ("source", "lag", "extra"))
    synapse = address + 3 * (lag + extra) + sizes.fine_bits + 8
    wiring = synapses * synapse + sizes.gates * (address + 9) + sizes.profile_bits + 6
    tally.add("folded.wiring", flip_flops=wiring)
    profile = synapses * (count + 4) + 4 * count + 8
    tally.add("folded.count", 5 * count + 2 * recovery + 8, profile + 5 * (count + recovery))
    tally.add("folded.sum", synapses * (1.2 * count + 2.7))


def _count_windows(tally: Tally, sizes: FoldedSizes) -> None:
    history, stretch, synapses = sizes.history_bits, sizes.longest_stretch, sizes.synapses
    # A barrel shifter: each step has a multiplexer for each bit that can still reach the output.
    shifts = [2 << step for step in range(sizes.fine_bits, sizes.synapse["lag"].bits)]
    muxes = sum(place % shift < sizes.near_bits for shift in shifts for place in range(history))
    tally.add("folded.history", synapses * history, (7 + synapses) * history - 4)
    tally.add("folded.shifters", 0.78 * synapses * muxes, synapses * sizes.near_bits)
    shift = (0.45, 1.3, 2.55)[sizes.fine_bits]
    reach = (0.0, 0.5, 0.9, 1.0, 2.0)[min(sizes.stretch_bits, 4)]
    window = 1.3 + stretch * (shift + reach)
    tally.add("folded.windows", synapses * window, synapses * (stretch - 1))


def _count_grid(tally: Tally, plan: FoldedPlan) -> None:
    """Fixed neurons with no delay or stretch, as a controller's grids are."""
    network, synapses, history = plan.network, plan.sizes.synapses, plan.ram("history")
    sources = levels(1 + max(at for at, depth in enumerate(network.history_depths) if depth))
    count = plan.sizes.count_bits if any(neuron.count_max for neuron in network.neurons) else 0
    count_ram(tally, replace(plan.ram("wiring"), width=synapses * sources + 2))
    count_ram(tally, history, reads=[history.width - 1, *[history.width] * synapses])
    count_ram(tally, replace(plan.ram("counts"), width=count))
    count_ram(tally, plan.ram("recovering"))
    tally.add("folded.grid", 3 * synapses + 5 * count, (sources + 4) * synapses + 6 * count)
