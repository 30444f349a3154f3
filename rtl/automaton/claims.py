"""Claims about the automaton's weights and predictions."""

from functools import reduce
from itertools import product
from operator import add

from amaranth import Cat, Const, Mux, Signal, Value

from neurochip.chip_spec.words import levels
from neurochip.rtl.automaton import AutomatonCore
from neurochip.rtl.automaton.listener import ListenerCore
from neurochip.rtl.core import completes
from neurochip.rtl.formal.monitor import Monitor, case, implies
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import watch_streams

RANKING = ("ranking.match_*", "ranking.picked*", "support.sum_*")
"""Who wins and by how much, on which neither the timing nor the size of a step depends."""
_FOUND_AFTER = 3  # Clocks from taking a word until its first slice is in `found`.


def watch(monitor: Monitor, core: AutomatonCore) -> None:
    rows = [watch_row(monitor, ram) for ram in core.weights.rams]
    monitor.drive(core)
    _claim_memory(monitor, core, rows)
    watch_streams(monitor, core, None, *RANKING)


def watch_listener(monitor: Monitor, core: ListenerCore) -> None:
    rows = [watch_row(monitor, ram) for ram in core.memory.weights.rams]
    monitor.drive(core)
    monitor.inside = monitor.inside.part("memory")
    _claim_memory(monitor, core.memory, rows)
    _claim_onsets(monitor, core)
    watch_streams(monitor, core, None, *RANKING)


def _claim_onsets(monitor: Monitor, core: ListenerCore) -> None:
    onsets, memory, word = core.onsets, core.memory, core.i.payload
    offered = monitor.trail(onsets.o.valid, memory.plan.latency_cycles, reset=True)[-1]
    in_step = (memory.o.valid == offered) & implies(offered, core.o.valid)
    holds = implies(onsets.o.valid, memory.i.ready) & in_step
    name = "each symbol reaches the automaton, and its result is that of its tick"
    monitor.claim(name, holds, offered & core.o.payload.heard, "a spike is heard", *RANKING)
    if core.plan.addresses:
        return

    # The solver picks an output. The monitor follows its spikes by itself.
    output = monitor.any_constant(core.plan.automaton.symbol_bits, usual=0)
    monitor.assume(output < core.plan.automaton.symbols)
    tick = core.i.valid & core.i.ready & completes(core.plan.word, word)
    spike, sounding = word.spikes.as_value().bit_select(output, 1), Signal()
    if core.plan.automaton.held == "once":
        with monitor.m.If(tick):
            monitor.m.d.sync += sounding.eq(spike)
    began = monitor.trail(tick & spike & ~sounding & ~word.direct & ~word.replay, 1, reset=True)
    symbol = onsets.o.payload.symbol
    holds = implies(began, onsets.heard & (symbol <= output))
    holds &= implies(onsets.heard & (symbol == output), began)
    holds &= sounding == onsets.kept[0].bit_select(output, 1)
    name = "the symbol is the first output whose spike begins"
    monitor.claim(name, holds, began, "a spike begins", *RANKING)


def _claim_memory(monitor: Monitor, core: AutomatonCore, rows: list[Value]) -> None:
    automaton = core.plan.automaton
    any_row_is_legal = automaton.weight_max + 1 == 1 << automaton.weight_bits
    if not any_row_is_legal:
        # The rows that are not watched are legal too, as the first claim is about any row.
        for (ram, row), lane in product(
            zip(core.weights.rams, rows, strict=True), range(automaton.lane_count)
        ):
            for word, when in (ram.read.data, Const(1)), (row, monitor.first_clock):
                weight = word.word_select(lane, automaton.weight_bits)
                monitor.assume(implies(when, weight <= automaton.weight_max))
    monitor.start_anywhere(*core.line.history.rows)
    for entry in core.line.history.rows:  # Any history that a word can leave.
        monitor.assume(implies(monitor.first_clock, _legal(core, entry)))
    step = core.sequencer.step
    passing = step.scoring | step.correcting | step.ageing
    monitor.lemma(Mux(passing, step.slice < automaton.slices, step.slice == 0))
    _claim_weights(monitor, core, rows)
    _claim_prediction(monitor, core, ["tap*_answer"] if any_row_is_legal else [])
    if core.backlog:
        _claim_order(monitor, core)


def _legal(core: AutomatonCore, entry: Value) -> Value:
    return (entry[:-1] < core.plan.automaton.columns) | (entry == core.plan.blank_entry)


def _claim_weights(monitor: Monitor, core: AutomatonCore, rows: list[Value]) -> None:
    """A maximum of 2^n - 1 cannot be exceeded, only wrapped, so the steps are checked too."""
    automaton, top = core.plan.automaton, core.plan.automaton.weight_max
    weights = Cat(rows)
    chosen = monitor.any_constant(max(1, levels(len(weights) // automaton.weight_bits)))
    weight = Signal(automaton.weight_bits)
    monitor.m.d.comb += weight.eq(weights.word_select(chosen, automaton.weight_bits))
    before = monitor.past(weight)

    may_fall = bool(automaton.rule == "error" or automaton.age_every)
    exempt = monitor.trail(core.sequencer.step.erasing, 2).any() | monitor.first_clock
    steps = (weight <= before + automaton.reward) & (weight + may_fall >= before)
    holds = (weight <= top) & (steps | exempt)
    if automaton.slices > 1:
        # A slice's address is a sum, so a symbol past the alphabet could name another slice's row.
        # That no such symbol is replayed is part of the claim about the prediction.
        legal = core.o.payload.predicted < automaton.columns
        holds &= implies(core.sequencer.shift.replayed, core.o.valid)
        holds &= Cat(_legal(core, entry) for entry in core.line.history.rows).all()
        for k, count in enumerate(automaton.tap_rows):
            holds &= core.line.rows.row[k] < count
            if count.bit_count() > 1:
                base = monitor.inside.part("weights")[f"tap{k}_base"]
                holds &= base == core.sequencer.step.slice * count
        holds |= monitor.ever(core.o.valid & ~legal)
    rises = (weight == top) & (before != top) & ~exempt
    name = "weights never exceed their maximum or wrap"
    monitor.claim(name, holds, rises, "a weight saturates", *RANKING)


def _claim_order(monitor: Monitor, core: AutomatonCore) -> None:
    """The solver picks a row of each tap. Once a word is scored on it, it is not written until
    that word's own turn: any sooner write would be that of an earlier word."""
    scoring, clocks = core.sequencer.step.scoring, core.plan.correcting_clock + 1
    stale = []
    for k, ram in enumerate(core.weights.rams):
        row = monitor.any_constant(len(ram.read.addr))
        read = scoring & core.line.rows.active[k] & (ram.read.addr == row)
        lately = read | monitor.trail(read, clocks, reset=True).any()
        stale.append(lately & ram.write.en & (ram.write.addr == row))
    overtaken = core.weights.writing & monitor.trail(scoring, clocks, reset=True).any()
    name, cover = "a word is scored on no row that awaits an update", "two words overlap"
    monitor.claim(name, ~Cat(stale).any(), overtaken, cover, "tap*_answer", *RANKING)


def _claim_prediction(monitor: Monitor, core: AutomatonCore, ignored: list[str]) -> None:
    """The solver picks a symbol. It never scores above `best`, and exactly that if predicted."""
    automaton, result = core.plan.automaton, core.o.payload
    symbol = monitor.any_constant(automaton.symbol_bits, usual=0)
    monitor.assume(symbol < automaton.columns)
    lane_bits = (automaton.lane_count - 1).bit_length()
    lane, holder = symbol[:lane_bits], symbol[lane_bits:]
    total, on_its_way = _through_ranking(monitor, core, lane)
    ranked = _FOUND_AFTER + core.plan.ranking_stages + automaton.slices - 1
    delayed = monitor.past(total, core.plan.latency_cycles - ranked)
    by_slice = [delayed]
    while len(by_slice) < automaton.slices:
        by_slice.insert(0, monitor.past(by_slice[0]))
    score = _chosen(by_slice, holder)

    predicted = result.predicted == symbol
    highest = (result.best >= score) & implies(predicted, result.best == score)
    holds = on_its_way & implies(core.o.valid, highest & (result.predicted < automaton.columns))
    beaten = result.best > score if automaton.columns > 1 else result.best != 0
    cover = core.o.valid & beaten
    monitor.claim(
        "the prediction has a highest score", holds, cover, "one symbol outscores another", *ignored
    )


def _through_ranking(monitor: Monitor, core: AutomatonCore, lane: Value) -> tuple[Value, Value]:
    """A lane's score as it leaves the ranking, and lemmas about each register on its way.

    A solver cannot take a wide sum and a whole knockout in one step. Told that each register holds
    the lane's sum so far, or a rank that is no lower, it has one addition or match to check.
    """
    plan, automaton, inside = core.plan, core.plan.automaton, monitor.inside.part("ranking")
    lanes, lemmas, (first, *adding) = plan.lanes, [], plan.adding
    sums = [found.word_select(lane, automaton.weight_bits) for found in core.weights.read.found]
    sums = [monitor.past(term, first) for term in sums]
    for level, clocks in enumerate(adding):
        sums = [reduce(add, sums[at : at + 2]) for at in range(0, len(sums), 2)]
        for clock, at in product(range(1, clocks + 1), range(len(sums))):
            sums[at] = monitor.past(sums[at])
            held = [inside[f"score{k}_{level}_{at}_{clock}"] for k in range(lanes)]
            lemmas.append(_chosen(held, lane) == sums[at])
    [total] = sums

    rank = total[: plan.score_bits]
    if plan.rank_bits > plan.score_bits:
        plays = ~core.weights.read.own.bit_select(lane, 1) if plan.error_driven else Const(1)
        if used := automaton.columns % lanes:
            plays &= (lane < used) | ~monitor.past(core.sequencer.step.last_slice, 2)
        rank = Cat(rank, monitor.past(plays, sum(plan.adding)))
    for level, clocks in enumerate(plan.playing):
        for clock in range(1, clocks + 1):
            rank, total = monitor.past(rank), monitor.past(total)
            held = [
                inside[f"match_{level}_{at}_{clock}"] for at in range(-(-lanes // (2 << level)))
            ]
            winner = _chosen(held, lane[level + 1 :])
            best, won = winner[: len(rank)], winner[len(rank) :] == lane[: level + 1]
            lemmas.append((best >= rank) & implies(won, best == rank))
    return total, Cat(lemmas).all()


def _chosen(values: list[Signal], index: Value) -> Value:
    return case(*((index == k, value) for k, value in enumerate(values)))
