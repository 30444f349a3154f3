"""Claims about the classifier's time, its weights and its answers.

An answer can take thousands of clocks, too many to unroll. So the walk's counters are read as the
clocks that are left, and induction has only to see that number fall.
"""

from amaranth import Cat, Mux, Signal, Value

from neurochip.chip_spec.classifier.plan import DECIDING_CYCLES, WRITTEN
from neurochip.chip_spec.words import levels
from neurochip.rtl.classifier.core import ClassifierCore
from neurochip.rtl.formal.monitor import Monitor, case, implies
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import Progress, watch_streams

SUMS = ("ranking.score", "ranking.count", "features.active_lanes")
"""What is active and what it adds up to. Every claim holds whatever these are."""
_EXAMPLES_TO_COVER = 8


def watch(monitor: Monitor, core: ClassifierCore) -> None:
    row = watch_row(monitor, core.weights.ram)
    if core.features.ram:
        watch_row(monitor, core.features.ram)
    monitor.drive(core)
    monitor.start_anywhere(*core.rule.kept.rows)
    watch_streams(monitor, core, _progress(monitor, core), *SUMS)
    monitor.span = _EXAMPLES_TO_COVER * core.plan.example_cycles
    _claim_weights(monitor, core, row)
    _claim_answer(monitor, core)


def _progress(monitor: Monitor, core: ClassifierCore) -> Progress:
    plan, step, verdict = core.plan, core.sequencer.step, core.rule.verdict
    at = monitor.inside.part("sequencer").states("phase")
    deciding = plan.scored_cycles + DECIDING_CYCLES
    waited = Signal(range(deciding + 1))
    monitor.m.d.sync += waited.eq(Mux(at["deciding"], waited + 1, 0))

    walked = step.part * plan.slices + step.slice
    walking = step.scoring | step.raising | step.lowering | step.erasing
    at_rest = (step.part == 0) & (step.slice == 0) & (step.row == 0)
    for lemma in (
        Cat(at.values()).any(),
        (step.which < plan.classes) & (step.part < plan.parts) & (step.slice < plan.slices),
        implies(walking, step.row == walked * plan.classes),
        walking | step.clearing | at_rest,
        implies(at["settling"] | at["listening"], step.which == 0),
        implies(at["deciding"], waited < deciding),
        implies(at["listening"], ~core.weights.writing),
        implies(
            step.raising & verdict.contested,
            (verdict.rival != step.which) & (verdict.rival < plan.classes),
        ),
    ):
        monitor.lemma(lemma)

    standing, ranking = core.ranking.standing, monitor.inside.part("ranking")
    ranked, which = (ranking[f"{name}_{plan.scored_cycles}"] for name in ("scoring", "which"))
    for has, place in ("has_best", standing.winner), ("has_next", standing.second):
        earlier = Mux(ranked, place < which, place < plan.classes)
        monitor.lemma(implies(ranking[has], earlier))
    distinct = ranking["has_best"] & (standing.winner != standing.second)
    monitor.lemma(implies(ranking["has_next"], distinct))
    monitor.lemma(
        implies(monitor.inside.part("error_rule")["learning"], verdict.label < plan.classes)
    )

    steps_left = (plan.classes - step.which) * plan.walk_cycles - walked
    left = case((step.scoring, steps_left + deciding - 1), (at["deciding"], deciding - 1 - waited))
    return Progress(step.scoring | at["deciding"] | core.o.valid, left)


def _claim_weights(monitor: Monitor, core: ClassifierCore, row: Value) -> None:
    """The solver picks the weight."""
    plan, step = core.plan, core.sequencer.step
    lane = monitor.any_constant(max(1, levels(plan.lanes)), usual=0)
    weight = row.word_select(lane, plan.classifier.weight_bits).as_signed()
    change = weight - monitor.past(weight)
    up, down, erased = (
        monitor.past(flag, WRITTEN + 1) for flag in (step.raising, step.lowering, step.erasing)
    )
    holds = (change == 0) | up & (change == 1) | down & (change == -1) | erased & (weight == 0)
    name = "a weight moves only in a correction, by 1, and never wraps"
    monitor.claim(name, holds | monitor.first_clock, down, "a rival's weights fall", *SUMS)


def _claim_answer(monitor: Monitor, core: ClassifierCore) -> None:
    """The solver picks a class. Its score is noted as it passes the ranking."""
    m, plan, answer, standing = monitor.m, core.plan, core.o.payload, core.ranking.standing
    ranking, taught = monitor.inside.part("ranking"), core.rule.taught
    ranked, complete, which = (
        ranking[f"{name}_{plan.scored_cycles}"] for name in ("scoring", "complete", "which")
    )
    chosen = monitor.any_constant(plan.class_bits, usual=0)
    is_taught, score = taught.bit_select(chosen, 1), Signal.like(ranking["score"])
    with m.If(ranked & complete & (which == chosen)):
        m.d.sync += score.eq(ranking["score"])

    has_best, best, won = ranking["has_best"], ranking["best"], standing.winner == chosen
    passed = Mux(ranked, chosen < which, ranking["was_scoring"])
    holds = implies(has_best & won, is_taught & (best == score))
    holds &= implies(passed & is_taught, has_best & (best >= score))
    named = answer.named & (answer.predicted == chosen)
    highest = implies(is_taught, answer.named & (best >= score))
    holds &= implies(answer.done, highest & implies(named, is_taught & (best == score)))
    name = "the class named has been taught, and no taught class scores more"
    monitor.claim(name, holds, answer.named, "a class is named", *SUMS)
