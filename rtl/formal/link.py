"""A link keeps a core's contract, between any two neighbours that keep theirs.

Each stage is proved to keep its own. So, from the last link to the first, the whole chain does.
"""

from amaranth import Cat, Const, Mux, Value

from neurochip.chip_spec.chain import LinkPlan
from neurochip.rtl.core import may_stall
from neurochip.rtl.formal.monitor import Monitor, implies, ones
from neurochip.rtl.formal.streams import Contract
from neurochip.rtl.link import Link


def watch_link(monitor: Monitor, plan: LinkPlan) -> None:
    m, lemma = monitor.m, monitor.lemma
    m.submodules.link = link = Link(plan)
    monitor.span, forget = plan.latency_cycles, monitor.any_sequence(1, usual=0)
    for _, member, port in link.signature.flatten(link):
        if member.flow.name == "In" and not isinstance(port, Const):
            m.d.comb += port.eq(monitor.any_sequence(len(Value.cast(port))))
    monitor.assume(implies(forget, link.idle & ~link.i.valid))

    whole = Contract(monitor, plan, link.i, link.o, link.idle, forget)
    first = Contract(monitor, plan.first, link.to_first, link.from_first, link.first_idle, forget)
    rest = Contract(monitor, plan.rest, link.to_rest, link.from_rest, link.rest_idle, forget)
    for part in first, rest:  # No more can be owed than were taken within the latency.
        monitor.assume(part.once & part.steady & (part.owed <= part.plan.latency_cycles))

    # The words that have not reached the rest. It is ready for them, and none can overtake.
    on_the_way = first.owed if plan.repeats == 1 else link.closed
    lemma(whole.owed == on_the_way + rest.owed)
    lemma(implies((on_the_way != 0) | link.to_rest.valid, link.to_rest.ready))
    if plan.skips:
        lemma(implies(link.closed, rest.owed == 0))
    if plan.streams:
        flying, stalling = first.flying(), whole.taken & may_stall(plan, link.i.payload)
        monitor.assume(first.given == flying[-1])
        lemma(first.owed == ones(flying))
        lemma(link.closed == monitor.trail(stalling, len(flying), reset=True).any())
    elif plan.repeats == 1:
        lemma(first.owed == link.closed)
    else:
        lemma((link.unanswered == link.unsent + first.owed) & (link.unanswered <= plan.repeats))
        lemma(link.closed == (link.unanswered != 0))
    quiet = link.first_idle & link.rest_idle & ~link.to_first.valid & ~link.to_rest.valid
    once = whole.once & implies(forget, quiet)

    # The solver picks a word. Each neighbour is on time with any word, so also with that one.
    pick = monitor.any_sequence(1, usual=1)
    word = whole.follow(pick)
    sent = pick & ~word.active if plan.repeats == 1 else Const(0)
    sending = word.active & (link.unsent != 0) & (word.ahead == rest.owed)
    in_first = first.follow(sent | sending & (link.unsent == 1))
    in_rest = rest.follow(in_first.answered)
    monitor.assume(in_first.in_time & in_rest.in_time)
    passing = plan.latency_cycles - plan.rest.latency_cycles
    place = first.owed - 1 if plan.repeats > 1 else in_first.ahead
    for active, on_course in (
        (
            in_first.active,
            (word.age <= in_first.age + passing - plan.first.latency_cycles)
            & (in_first.ahead == place)
            & (in_first.ahead < first.owed)
            & (word.ahead == rest.owed + (in_first.ahead if plan.repeats == 1 else 0)),
        ),
        (
            in_rest.active,
            (word.age <= in_rest.age + passing)
            & (word.ahead == in_rest.ahead)
            & (in_rest.ahead < rest.owed),
        ),
    ):
        lemma(implies(active, on_course))
    lemma(ones(Cat(sending, in_first.active, in_rest.active)) == word.active)
    if plan.repeats == 1:
        lemma(link.unsent == 0)
    else:
        monitor.assume(first.paced)
        gone = (plan.repeats - 1 - link.unsent) * plan.first.clocks_per_tick + first.waited
        under_way = (first.waited != 0) & (word.age <= 1 + gone)
        lemma(implies(link.unsent == plan.repeats, link.to_first.ready))
        lemma(implies(sending, Mux(link.unsent == plan.repeats, word.age == 1, under_way)))
    whole.claim(once, word.in_time, word.answered)
