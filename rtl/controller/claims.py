"""Lemmas that bound the controller's time, from the counters of each of its loops.

A step can take thousands of clocks, too many to unroll. So each block's state is read as the most
clocks that the block still needs, and induction has only to see that sum fall.
"""

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data

from neurochip.chip_spec.controller.plan import SCAN_GROUP
from neurochip.rtl.controller import ControllerCore
from neurochip.rtl.formal.monitor import Monitor, case, implies, ones
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import Progress, watch_streams

IGNORED = ("sensed", "survey.total", "appraisal.promise", "appraisal.best")
"""What things are worth, on which no lemma depends."""


def watch(monitor: Monitor, core: ControllerCore) -> None:
    for ram in core.knowledge_base.rams:  # So the bound holds whatever is known.
        watch_row(monitor, ram)
    monitor.drive(core)
    watch_streams(monitor, core, _progress(monitor, core), *IGNORED)


def _progress(monitor: Monitor, core: ControllerCore) -> Progress:
    inside, plan, slots = monitor.inside, core.plan, core.plan.slots
    at = inside.states("step")
    monitor.lemma(Cat(at.values()).any())

    def among(*names: str) -> Value:
        return Cat(at[name] for name in names).any()

    recognising = _recognition(monitor, core, at["RECOGNISE"])
    discounting = _discount(monitor, core, at.get("DISCOUNT", Const(0)))
    surveying = _survey(monitor, core, among("QUALITY", "RANK"))
    appraising = _appraisal(monitor, core, among("WEIGHING", "LOOKING"))

    count, weighed = core.recognition.count, core.o.payload.weighed
    held, slot = core.running["held_count"], inside["remembered_slot"]
    remembering = among("ADDRESS", "COUNT", "REMEMBER")
    for lemma in (
        implies(core.recognition.receiving, core.i.ready),
        count <= slots,
        implies(~among("WAIT", "RECOGNISE"), count != 0),
        implies(among("QUALITY", "RANK", "WEIGH"), weighed < count),
        implies(at["WEIGHING"], weighed <= count),
        implies(remembering | (core.running["held_steps"] != 0), (held != 0) & (held <= slots)),
        Mux(remembering, slot + at["ADDRESS"] <= held, slot == 0),
    ):
        monitor.lemma(lemma)

    per_image = plan.survey_cycles + 1 + plan.appraisal_cycles
    weighing = (slots - weighed) * per_image + 2
    from_weigh = weighing - per_image + plan.appraisal_cycles
    from_evaluate = slots * per_image + 2
    from_address = 3 * (slots - slot) + from_evaluate
    from_sense = 1 + 3 * slots + from_evaluate
    left = case(
        (at["RECOGNISE"], recognising + 1 + plan.gathering_cycles + from_sense),
        (at.get("DISCOUNT", Const(0)), discounting + from_sense),
        (at["SENSE"], from_sense),
        (at["ADDRESS"], from_address),
        (at["COUNT"], from_address + 2),
        (at["REMEMBER"], from_address + 1),
        (at["EVALUATE"], from_evaluate),
        (among("QUALITY", "RANK"), surveying + 1 + from_weigh),
        (at["WEIGH"], from_weigh),
        (at["WEIGHING"], appraising + weighing),
        (at["CHOOSE"], 1),
    )
    return Progress(~among("WAIT", "LOOK", "LOOKING"), left)


def _recognition(monitor: Monitor, core: ControllerCore, active: Value) -> Value:
    """The clocks until `done`: the scan of a spike vector, and the filling."""
    inside, slots = monitor.inside.part("recognition"), core.plan.slots
    finished, filling, target = inside["finished"], inside["filling"], inside["target"]
    scanning, scan_left = (Const(0), Const(0)) if core.plan.takes_packets else _scan(monitor, core)
    monitor.lemma(ones(Cat(scanning, finished, filling)) == active)
    monitor.lemma(implies(filling, (target != 0) & (target <= slots)))
    return case((scanning, scan_left + slots), (finished, slots), (filling, slots - target))


def _scan(monitor: Monitor, core: ControllerCore) -> tuple[Value, Value]:
    """Whether it runs, and its clocks left. Only the front group's spikes are counted, as a solver
    cannot follow a sum of hundreds of bits; those behind are taken to be all there."""
    inside = monitor.inside.part("recognition")
    scanning, spikes, group = inside["scanning"], inside["spikes"], inside["group"]
    images, groups = core.plan.nothing, core.plan.scan_groups
    behind = []
    for number in range(groups):
        here, ahead = scanning & (group == number), number * SCAN_GROUP
        monitor.lemma(implies(here, spikes[images - ahead : len(spikes) - ahead] == 0))
        behind.append((here, max(0, images - ahead - SCAN_GROUP) + groups - number))
    monitor.lemma(implies(scanning, group < groups))
    return scanning, ones(spikes[:SCAN_GROUP]) + case(*behind)


def _discount(monitor: Monitor, core: ControllerCore, active: Value) -> Value:
    """The clocks until the sensed reward is discounted."""
    if not core.discount:
        return Const(0)
    waited, cycles = monitor.inside["waited"], core.plan.gathering_cycles
    monitor.lemma(Mux(active, waited < cycles, waited == 0))
    return cycles - waited


def _survey(monitor: Monitor, core: ControllerCore, active: Value) -> Value:
    slots, survey, slot = core.plan.slots, core.survey, monitor.inside.part("survey")["slot"]
    monitor.lemma(implies(survey.reading, slot < slots))
    draining = [monitor.inside.part("survey")["arrived"] & ~survey.reading, survey.done]
    return _drained(monitor, active, survey.reading, slots - 1 - slot, draining)


def _appraisal(monitor: Monitor, core: ControllerCore, active: Value) -> Value:
    inside, plan = monitor.inside.part("appraisal"), core.plan
    at = inside.states("appraisal")
    action, turn, last_turn = inside["action"], inside["turn"], inside["last_turn"]
    turns = plan.controller.memory * plan.slots
    monitor.lemma(Cat(at.values()).any() & (at["REST"] | (action < plan.actions)))
    monitor.lemma(implies(at["STREAM"], (turn <= last_turn) & (last_turn < turns)))
    this_action = case((at["FETCH"], turns + 1), (at["PLAN"], turns), (Const(1), turns - 1 - turn))
    left = this_action + (plan.actions - 1 - action) * (turns + 2)
    weighing = (f"weight_tag_{stage + 1}" for stage in range(1 + plan.discount_cycles))
    names = "outcome_tag", *weighing, "term_tag", "sum_tag", "mean_tag"
    tags = (data.View(core.appraisal.tag_layout, inside[name]) for name in names)
    promised = core.appraisal.promises.valid & inside["final"]
    draining = [*(tag.last & tag.final for tag in tags), promised, core.appraisal.done]
    return _drained(monitor, active, ~at["REST"], left, draining)


def _drained(
    monitor: Monitor, active: Value, loop: Value, left: Value, draining: list[Value]
) -> Value:
    """The clocks until `done`, for a `loop` that is `left` clocks from its last, which then passes
    the `draining` stages. The block works exactly while the main state machine is `active`."""
    stages = len(draining)
    monitor.lemma(ones(Cat(loop, *draining)) == active)
    return case((loop, left + stages), *((at, stages - 1 - k) for k, at in enumerate(draining)))
