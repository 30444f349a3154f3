"""Claims about the forming controller. They follow from its timetable, whatever it knows."""

from amaranth import Cat, Signal, Value

from neurochip.rtl.controller.forming.core import FormingCore
from neurochip.rtl.formal.monitor import Monitor, case, implies
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import Progress, watch_streams


def watch(monitor: Monitor, core: FormingCore) -> None:
    rams = core.images.ram, core.experience.ram
    for ram in rams:
        watch_row(monitor, ram)
    monitor.drive(core)
    inside, plan, lemma = monitor.inside, core.plan, monitor.lemma
    at, clock = inside.states("phase"), inside["clock"]
    replay, back = inside["replay"], inside["back"]
    replays, steps = plan.controller.replays, plan.controller.replay_steps

    lemma(implies(at["WAIT"], clock == 0))
    lemma(implies(at["DECIDE"], (clock < plan.decision_cycles) & (replay == 0) & (back == 0)))
    lemma(implies(at["VISIT"], (clock < plan.visit_cycles) & (replay < replays) & (back < steps)))
    lemma(implies(at["DRAIN"], (clock < plan.drain_cycles) & (replay == replays) & (back == 0)))
    lemma(implies(at["DECIDE"], inside[f"at_{plan.answer_at}"] == (clock == plan.answer_at)))
    lemma(implies(inside["erasing"], at["WAIT"]))
    lemma(_scans_on_time(monitor, core))
    deciding = at["DECIDE"] & (clock <= plan.answer_at)
    watch_streams(monitor, core, Progress(deciding, plan.answer_at - clock))

    since = Signal(range(plan.clocks_per_tick + 2))
    monitor.m.d.sync += since.eq(case((~at["WAIT"], since + 1)))
    replayed = plan.decision_cycles + (replay * steps + back) * plan.visit_cycles + clock
    on_course = at["WAIT"] | (since == case((at["DECIDE"], clock), (~at["DECIDE"], replayed)))
    monitor.claim(
        f"a step with its learning takes at most {plan.clocks_per_tick} clocks",
        on_course & (at["WAIT"] | (since < plan.clocks_per_tick - 1)),
        at["VISIT"],
        "a step is replayed",
    )
    writes = Cat(ram.write.en for ram in rams).any()
    monitor.claim(
        "knowledge is written only during a word with learn, or by forget",
        implies(writes, inside["erasing"] | ~at["WAIT"] & inside["learning"])
        & implies(at["VISIT"] | at["DRAIN"], inside["learning"])
        & implies(
            at["DECIDE"] & (clock != 0),
            inside.part("scanner")["scan_purpose"] == inside["learning"],
        ),
        writes & ~inside["erasing"],
        "an image is noticed",
    )


def _scans_on_time(monitor: Monitor, core: FormingCore) -> Value:
    inside, plan, scanner = monitor.inside, core.plan, monitor.inside.part("scanner")
    at, clock, grid = inside.states("phase"), inside["clock"], scanner["grid"]
    totalling = (at["DECIDE"] | at["VISIT"]) & (clock == grid + 1)
    changing = at["VISIT"] & (clock == plan.change_at + grid + 1)
    closing = (at["VISIT"] | at["DRAIN"]) & (clock == 0) & (grid == plan.grids - 1)
    return implies(scanner["running"], (grid < plan.grids) & (totalling | changing | closing))
