"""The parts of `rtl/alarm/`, for the quick estimate."""

from neurochip.chip_spec.alarm.plan import AlarmPlan
from neurochip.flow.quick.tally import Tally


def count(tally: Tally, plan: AlarmPlan) -> None:
    bits = {name: store.bits for name, store in plan.stores.items()}
    score, latency = plan.score_bits, plan.latency_cycles
    carried = latency * (plan.passed.size + 1) + score + 1
    tally.add("alarm.threshold", 1.5 * score + 4, sum(bits.values()) + carried)
    if "recent" in bits:
        tally.add("alarm.window", 3.5 * bits["recent"], 2)
    if "peak" in bits:
        luts = 3 * bits["peak"] + 2 * (bits["pause"] + bits["warm_up"] + score)
        tally.add("alarm.rise", luts, bits["recent"] + score + plan.surprise_bits + latency)
    if "count" in bits:
        stages, width = plan.mean_bits, bits["count"]
        held = stages * (2 * width + stages / 2) + score * (1 + stages * ("calmest" in bits))
        tally.add("alarm.mean", 2 * (bits["total"] + width) + 2.5 * stages * width, held)
