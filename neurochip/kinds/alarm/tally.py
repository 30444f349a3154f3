"""The parts of `rtl/alarm/`, for the quick estimate."""

from neurochip.chip_spec.alarm.plan import AlarmPlan
from neurochip.flow.quick.tally import Tally


def count(tally: Tally, plan: AlarmPlan) -> None:
    bits = {name: store.bits for name, store in plan.stores.items()}
    score, latency = plan.score_bits, plan.latency_cycles
    carried = latency * (plan.passed.size + 1) + score + 1
    tally.add("alarm.threshold", 1.5 * score + 4, sum(bits.values()) + carried)
    if "recent" in bits:
        tally.add("alarm.window", 3 * bits["recent"], 2)
    if "peak" in bits:
        luts = 2 * bits["peak"] + 1.5 * (bits["pause"] + bits["warm_up"] + score)
        tally.add("alarm.rise", luts, bits["recent"] + score + plan.surprise_bits + latency)
    if "count" in bits:
        stages, width = plan.mean_bits, bits["count"]
        held = stages * (2 * width - 4 + stages / 2) + score * (1 + stages * ("calmest" in bits))
        tally.add("alarm.mean", 2 * (bits["total"] + width) + 2 * stages * width, held)
