"""The parts of `rtl/network/layer.py`."""

from neurochip.chip_spec.network.folded import READ, WRITE
from neurochip.chip_spec.network.layer import LayerPlan
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tables import varying
from neurochip.flow.quick.tally import Tally, gate_luts, mux_luts
from neurochip.kinds.network.tally_folded import count_sweep


def count_layer(tally: Tally, plan: LayerPlan) -> None:
    history, source = plan.ram("history"), plan.synapse["source"].bits
    count_sweep(tally, plan)
    tally.counter(plan.neurons)
    luts = plan.inputs + source + history.width + gate_luts(plan.synapses + 5)
    tally.add("layer.control", luts, READ * (1 + levels(plan.inputs)) + 2 * WRITE + plan.inputs)
    reads = [_count_place(tally, plan, name) for name in plan.tables]
    reads[0] = max(reads[0], history.width - 1)  # It also shifts the inputs' rows.
    count_ram(tally, history, reads=reads)
    tally.add("layer.windows", flip_flops=sum(reads))


def _count_place(tally: Tally, plan: LayerPlan, name: str) -> int:
    """Returns how many bits of a history it can read. What is alike in every row melts away."""
    rows, stored = plan.tables[name], name in plan.stored
    changing = (1 << plan.synapse.size) - 1 if stored and tally.access else varying(rows)
    tally.counter(len(rows))
    if stored:
        count_ram(tally, plan.ram(name))
        tally.add("layer.windows", flip_flops=changing.bit_count())
    else:
        tally.table("layer.tables", rows, 2)
    low, bits = plan.synapse.offsets["delay"], plan.synapse["delay"].bits
    delays = (changing >> low) % (1 << bits)
    choices = min(1 << delays.bit_count(), plan.ram("history").width)
    tally.add("layer.windows", max(mux_luts(choices), 1), 2 * (changing >> low).bit_count() + 1)
    return min(1 + (delays | rows[0] >> low) % (1 << bits), plan.ram("history").width)
