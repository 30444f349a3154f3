"""Lemmas that bound the controller's time, from the counters of each of its loops.

A step can take thousands of clocks, too many to unroll. So each block's state is read as the most
clocks that the block still needs, and induction has only to see that sum fall.
"""

from amaranth import Cat, Const, Mux, Value

from neurochip.rtl.controller import ControllerCore
from neurochip.rtl.formal.monitor import Monitor, case, implies, ones
from neurochip.rtl.formal.streams import Progress
from neurochip.rtl.network.claims import sweep_progress
from neurochip.rtl.network.folded import FoldedCore

IGNORED = ("network.*state_history*", "*_ram.*_r*_data", "sensed")
"""What is recognised and what it is worth: no lemma depends on either."""
_GROUP = 16


def controller_progress(monitor: Monitor, core: ControllerCore) -> Progress:
    inside, slots = monitor.inside, core.sizes.slots
    at = inside.states("step")
    monitor.lemma(Cat(at.values()).any())

    def among(*names: str) -> Value:
        return Cat(at[name] for name in names).any()

    recognising = _recognition(monitor, core, at["RECOGNISE"], at["WAIT"])
    surveying = _survey(monitor, core, among("QUALITY", "RANK"))
    appraising = _appraisal(monitor, core, among("WEIGHING", "LOOKING"))

    count, weighed = core.recognition.count, core.o.payload.weighed
    running = dict(zip(core.sizes.running, core.running.rows, strict=True))
    held, slot = running["held_count"], inside["remembered_slot"]
    remembering = among("ADDRESS", "COUNT", "REMEMBER")
    for lemma in (
        count <= slots,
        implies(~among("WAIT", "RECOGNISE"), count != 0),
        implies(among("QUALITY", "RANK", "WEIGH"), weighed < count),
        implies(at["WEIGHING"], weighed <= count),
        implies(remembering | (running["held_steps"] != 0), (held != 0) & (held <= slots)),
        Mux(remembering, slot + at["ADDRESS"] <= held, slot == 0),
    ):
        monitor.lemma(lemma)

    per_image = 1 + core.appraisal.cycles + slots + 2
    weighing = (slots - weighed) * per_image + 2
    from_weigh = weighing - per_image + core.appraisal.cycles
    from_evaluate = slots * per_image + 2
    from_address = 3 * (slots - slot) + from_evaluate
    from_sense = 1 + 3 * slots + from_evaluate
    discounting, discount_cycles = _discount(monitor, core, at.get("DISCOUNT", Const(0)))
    left = case(
        (at["RECOGNISE"], recognising + 1 + discount_cycles + from_sense),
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


def _recognition(monitor: Monitor, core: ControllerCore, active: Value, waiting: Value) -> Value:
    """The clocks until `done`: the network's ticks, the scan of its spikes, and the filling."""
    inside, slots = monitor.inside.part("recognition"), core.sizes.slots
    unsent, unanswered = inside["unsent"], inside["unanswered"]
    finished, filling, target = inside["finished"], inside["filling"], inside["target"]
    network = core.network
    scanning: Value
    scan_left: Value
    if isinstance(network, FoldedCore):
        tick, sweep = sweep_progress(monitor, network), monitor.inside.part("network").part("sweep")
        due = sweep["wipe_due"] | sweep["forget_due"]
        monitor.lemma(waiting | ~due & implies(network.sweep.busy, tick.held.any()))
        in_flight, answering = tick.held, unsent * network.clocks_per_tick + tick.left
        scanning, scan_left, scan_cycles = Const(0), Const(0), 0
    else:
        latency = network.latency_cycles
        flying = monitor.trail(network.i.valid & network.i.ready, latency, reset=True)
        monitor.lemma((network.o.valid == flying[-1]) & (waiting | network.i.ready))
        newest = ((flying[k], latency - 1 - k) for k in range(latency))
        in_flight, answering = ones(flying), case((unsent != 0, unsent - 1 + latency), *newest)
        scanning, scan_left, scan_cycles = _scan(monitor, core.sizes.nothing)
    monitor.lemma(unanswered == unsent + in_flight)
    monitor.lemma(ones(Cat(unanswered != 0, scanning, finished, filling)) == active)
    monitor.lemma(implies(filling, (target != 0) & (target <= slots)))
    return case(
        (unanswered != 0, answering + 1 + scan_cycles + slots),
        (scanning, scan_left + slots),
        (finished, slots),
        (filling, slots - target),
    )


def _scan(monitor: Monitor, images: int) -> tuple[Value, Value, int]:
    """Whether it runs, its clocks left, and their most. Only the front group's spikes are counted,
    as a solver cannot follow a sum of hundreds of bits; those behind are taken to be all there."""
    inside = monitor.inside.part("recognition")
    scanning, spikes, group = inside["scanning"], inside["spikes"], inside["group"]
    groups = len(spikes) // _GROUP
    behind = []
    for number in range(groups):
        here, ahead = scanning & (group == number), number * _GROUP
        monitor.lemma(implies(here, spikes[images - ahead : len(spikes) - ahead] == 0))
        behind.append((here, max(0, images - ahead - _GROUP) + groups - number))
    monitor.lemma(implies(scanning, group < groups))
    return scanning, ones(spikes[:_GROUP]) + case(*behind), images + groups


def _discount(monitor: Monitor, core: ControllerCore, active: Value) -> tuple[Value, int]:
    """The clocks until the sensed reward is discounted, and their most."""
    if not core.discount:
        return Const(0), 0
    waited, cycles = monitor.inside["discount_clocks"], core.discount.cycles + 1
    monitor.lemma(Mux(active, waited < cycles, waited == 0))
    return cycles - waited, cycles


def _survey(monitor: Monitor, core: ControllerCore, active: Value) -> Value:
    slots = core.sizes.slots
    reading, slot = monitor.inside["surveying"], monitor.inside["survey_slot"]
    monitor.lemma(implies(reading, slot < slots))
    last = reading & (slot == slots - 1)
    return _drained(monitor, active, reading, slots - 1 - slot, last, 2, core.survey.done)


def _appraisal(monitor: Monitor, core: ControllerCore, active: Value) -> Value:
    inside, sizes = monitor.inside, core.sizes
    at = inside.states("appraisal")
    action, turn, last_turn = inside["appraised_action"], inside["turn"], inside["last_turn"]
    turns = sizes.controller.memory * sizes.slots
    monitor.lemma(Cat(at.values()).any() & (at["REST"] | (action < sizes.actions)))
    monitor.lemma(implies(at["STREAM"], (turn <= last_turn) & (last_turn < turns)))
    this_action = case((at["FETCH"], turns + 1), (at["PLAN"], turns), (Const(1), turns - 1 - turn))
    left = this_action + (sizes.actions - 1 - action) * (turns + 2)
    last = at["STREAM"] & (turn == last_turn) & (action == sizes.actions - 1)
    stages = core.appraisal.cycles - sizes.actions * (turns + 2)
    return _drained(monitor, active, ~at["REST"], left, last, stages, core.appraisal.done)


def _drained(
    monitor: Monitor, active: Value, loop: Value, left: Value, last: Value, stages: int, done: Value
) -> Value:
    """The clocks until `done`, for a `loop` that is `left` clocks from its `last` and feeds a
    pipeline of `stages`. The block works exactly while the main state machine is `active`."""
    draining = monitor.trail(last, stages, reset=True)
    monitor.lemma((ones(Cat(loop, draining)) == active) & (done == draining[-1]))
    return case((loop, left + stages), *((draining[k], stages - 1 - k) for k in range(stages)))
