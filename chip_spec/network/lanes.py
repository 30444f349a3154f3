"""How many neurons a folded core takes in a clock.

A plan does not know its device. So a core gets more lanes unasked only where it then still fits
every device that would take it with one.
"""

from dataclasses import replace
from typing import NamedTuple

from neurochip.chip_spec.network.rams import ICE40_BLOCKS, cells, rams_of
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.network.tables import FoldedSizes, check_ram_bits
from neurochip.chip_spec.stage import Stage

_MOST_UNASKED = 8  # A packet has one word a clock, so more would mostly wait for it.
_SHORTEST_HISTORY = 20  # A shorter one saves a synapse little logic.


class _Room(NamedTuple):
    flip_flops: int
    lut_rams: int


# What lanes may take of the GW1NR-9, the smallest device but the iCE40s: alone, and beside a bus or
# a board's link. Any larger device has room for both.
_GW1NR_BLOCKS, _ALONE, _WRAPPED = 26, _Room(4600, 270), _Room(3100, 220)


def sizes_of(stage: Stage[NetworkSpec]) -> FoldedSizes:
    network = stage.table
    sizes = one = FoldedSizes.of(network)
    lean = one if network.capacity else replace(one, feedback=network.has_feedback)
    if network.lanes is None:
        if not (lean.feedback or stage.feed or stage.feeds):  # Other stages may fill the device.
            choices = (replace(lean, lanes=lanes) for lanes in range(_MOST_UNASKED, 1, -1))
            plain = replace(one, feedback=True)
            sizes = next((choice for choice in choices if _is_better(choice, plain)), one)
    elif (lanes := min(network.lanes, one.neurons)) > 1:
        sizes = replace(lean, lanes=lanes)

    history = sizes.history_slots * sizes.history_lanes * sizes.history_bits
    bits = history + sizes.lanes * (sizes.slots * sizes.wiring.size + sizes.synapses * history)
    check_ram_bits(bits, "neurons, synapses or lanes" if sizes.lanes > 1 else "neurons or synapses")
    return sizes


def _is_better(sizes: FoldedSizes, one: FoldedSizes) -> bool:
    """Whether it is twice as fast as the plain core of `one` lane, and fits wherever that does."""
    rams, blocks = rams_of(sizes).values(), _fewest_blocks(one, "ecp5")  # A Gowin's are as large.
    queue_blocks = 1 + (one.neurons > 512)
    room = _WRAPPED if blocks + queue_blocks <= _GW1NR_BLOCKS else _ALONE
    # As measured on that device. LUTs run out later than flip-flops do.
    a_lane = 8 * sizes.reads * max(sizes.history_bits, _SHORTEST_HISTORY) + 3 * sizes.profile.size
    return (
        2 * sizes.slots <= one.slots
        and _fewest_blocks(one, "ice40") > ICE40_BLOCKS
        and cells(rams, "ecp5", "block") <= blocks
        and cells(rams, "ecp5", "lut") + sizes.inputs // 4 <= room.lut_rams
        and sizes.lanes * a_lane + 2 * sizes.inputs <= room.flip_flops
    )


def _fewest_blocks(sizes: FoldedSizes, family: str) -> int:
    """Synthesis trims a copy of the history that is read in part: a slot's own, and a gate's."""
    rams = rams_of(sizes)
    history = rams["history"]
    rams["history"] = replace(history, read_ports=sizes.synapses)
    rams["own"] = replace(history, width=history.width - 1, read_ports=1)
    return cells(rams.values(), family, "block")
