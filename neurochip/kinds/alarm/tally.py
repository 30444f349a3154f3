"""The parts of `rtl/alarm/`, for the quick estimate."""

from neurochip.chip_spec.alarm.plan import AlarmPlan
from neurochip.chip_spec.alarm.spec import FRACTION_BITS
from neurochip.flow.quick.tally import Tally, gate_luts


def count(tally: Tally, plan: AlarmPlan) -> None:
    alarm, score, latency = plan.alarm, plan.score_bits, plan.latency_cycles
    # A window of one word is just its surprise, so the fraction is a constant.
    whole = FRACTION_BITS * (not alarm.window_shift and not tally.access)
    given = score - whole * (alarm.score == "worst")
    tally.add("alarm.result", gate_luts(latency), latency * (plan.passed.size + 1) + given + 1)
    if tally.access:
        tally.comparison(score)
        tally.add("alarm.result", flip_flops=score)
    else:  # Only a state port can change the threshold.
        tally.threshold(score, alarm.initial_threshold)
    if alarm.score != "mean":
        _count_window(tally, plan, plan.stores["recent"].bits - whole)
    if alarm.averages:
        _count_mean(tally, plan)
    if alarm.score == "mean+calmest":
        tally.adder(score - whole)
        waiting = (plan.mean_bits - 1) * (plan.stores["calmest"].bits - whole)
        tally.add("alarm.mean", flip_flops=waiting)


def _count_window(tally: Tally, plan: AlarmPlan, recent: int) -> None:
    alarm, surprise = plan.alarm, plan.surprise_bits
    if alarm.window_shift:
        tally.sum([recent, recent - alarm.window_shift, surprise], recent)
        # A start picks the first value, and the subtraction inverts what it takes away.
        tally.add("alarm.window", recent * (2 - alarm.endless))
    tally.add("alarm.window", 2, recent + 2)
    tally.equality(recent, alarm.score != "mean+calmest")
    if not alarm.endless:
        tally.comparison(recent)
        tally.add("alarm.window", flip_flops=recent)
        return
    peak, usual = plan.stores["peak"].bits, plan.stores["recent"].bits
    tally.adder(usual + 1, inverted=usual)
    tally.adder(peak)
    tally.comparison(max(usual - FRACTION_BITS, surprise) + 1, inverted=surprise)
    held = peak + usual + plan.score_bits + 2 + plan.score_cycles
    tally.add("alarm.rise", recent + plan.score_bits + gate_luts(surprise), held)
    for most in alarm.pause, alarm.warm_up:
        tally.counter(most + 1)


def _count_mean(tally: Tally, plan: AlarmPlan) -> None:
    """A long division, with a subtraction in each clock."""
    total, count, stages = plan.stores["total"].bits, plan.stores["count"].bits, plan.mean_bits
    tally.adder(total)
    tally.adder(count)
    tally.adder(count + 1, stages)
    held = (stages - 1) * (2 * count - 1) + stages * (stages + 1) // 2 + plan.score_bits
    tally.add("alarm.mean", total + count + (stages - 1) * (count - 1), total + count + held)
