"""The parts of `rtl/network/layer.py`."""

from dataclasses import replace
from functools import reduce
from operator import and_, or_

from neurochip.chip_spec.network.layer import LayerPlan
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, mux_luts


def count_layer(tally: Tally, plan: LayerPlan) -> None:
    address, history = levels(plan.slots), plan.ram("history")
    count_ram(tally, history)
    tally.add("layer.sweep", 25 + 5 * address + plan.inputs, 30 + 3.5 * address + plan.inputs)
    for name, rows in plan.tables.items():
        row, width = levels(len(rows)), plan.synapse.size
        if name not in plan.stored or not tally.access:  # What is alike in every row melts away.
            width = (reduce(or_, rows) ^ reduce(and_, rows)).bit_count()
        if name in plan.stored:
            count_ram(tally, replace(plan.ram(name), width=width))
        else:
            tally.add("layer.tables", 0.15 * width * len(rows), width)
        carried = width + 2 * plan.synapse["delay"].bits + history.width
        tally.add("layer.lanes", 1.5 * row + mux_luts(history.width), row + carried + 1)
