"""The parts of `rtl/classifier/`."""

from neurochip.chip_spec.classifier.plan import FOUND, WRITTEN, ClassifierPlan
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, groups, mux_luts

_CHAIN_ENDS = {"ice40": 0, "ecp5": 2}
"""The LUTs that starting and ending a carry chain takes."""


def count(tally: Tally, plan: ClassifierPlan) -> None:
    address, which = levels(plan.ram("weights").depth), plan.class_bits
    counters = address + which + levels(plan.parts) + levels(plan.slices)
    tally.add("classifier.sequencer", 40 + 2.5 * counters + address, 10 + counters)
    _count_features(tally, plan)

    count_ram(tally, plan.ram("weights"))
    row = plan.weight_row.size
    delays = WRITTEN * (address + 1) + 2 * FOUND
    tally.add("classifier.weights", 1.8 * row, 3 * row + plan.lanes + delays)

    _count_tree(tally, plan.lanes, plan.classifier.weight_bits, plan.adding_cycles)
    _count_tree(tally, groups(plan.lanes, 4), min(plan.lanes, 4).bit_length(), plan.adding_cycles)
    score, active = plan.score_bits, plan.count_bits
    flip_flops = 4 * score + active + (which + 2) * (plan.scored_cycles + 2)
    tally.add("classifier.ranking", 8 * score + 2 * active + plan.lanes + plan.classes, flip_flops)
    adders = max(plan.classifier.margin_eighths.bit_count() - 1, 0)
    luts = 20 + 2 * score + adders * active + 1.5 * plan.classes
    tally.add("classifier.rule", luts, 6 + score + 2 * active + 3 * which + plan.classes)


def _count_features(tally: Tally, plan: ClassifierPlan) -> None:
    store = plan.stores["features"]
    tally.add("classifier.features", store.width, store.width + plan.lanes)
    if isinstance(store, RamStore):
        count_ram(tally, store)
        address = levels(store.depth)
        tally.add("classifier.features", 6 + 2 * address, store.width + address)
    if not plan.takes_packets:
        tally.add("classifier.slices", plan.lanes * mux_luts(plan.slices), 2 * levels(plan.slices))


def _count_tree(tally: Tally, terms: int, bits: int, clocks: int) -> None:
    for _ in range(clocks):
        adders, terms = terms // 2, groups(terms, 2)
        bits += bool(adders)
        tally.add("classifier.sums", adders * (bits + _CHAIN_ENDS[tally.family]), terms * bits)
