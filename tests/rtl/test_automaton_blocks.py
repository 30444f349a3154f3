"""Each block of the automaton alone, held to what its docstring promises."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.automaton.backlog import Backlog
from neurochip.rtl.automaton.delay_line import DelayLine
from neurochip.rtl.automaton.error_rule import ErrorRule
from neurochip.rtl.automaton.ranking import Ranking
from neurochip.rtl.automaton.sequencer import Sequencer
from neurochip.rtl.automaton.support import Support
from neurochip.rtl.automaton.weights import Weights
from tests.generators.automaton_cases import spec_of

ERROR = {"rule": "error", "weight_max": 3}


def plan_of(**table):
    return ChipPlan(spec_of(**{"alphabet": 4, "delays": 2} | table)).stages["automaton"]


def run(block, clocks, *outputs):
    """`clocks` lists (input, value) pairs for each clock; an input is 0 where it is not named.

    Returns each output's value in every clock.
    """
    seen = []

    async def bench(context):
        for before, inputs in zip([[], *clocks], clocks, strict=False):
            for port, value in [(port, 0) for port, _ in before] + inputs:
                context.set(port, value)
            seen.append([context.get(port) for port in outputs])
            await context.tick()

    simulator = Simulator(block)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return np.transpose(seen).tolist()


def lanes(*weights):
    return sum(weight << 2 * lane for lane, weight in enumerate(weights))


def test_the_sequencer_scores_then_corrects_then_ages():
    block = Sequencer(plan := plan_of(lanes=2, age_every=1, **ERROR))
    step, word = block.step, [(block.i.valid, 1), (block.i.payload.learn, 1)]
    outputs = step.scoring, step.correcting, step.ageing, block.i.ready, step.slice
    *flags, slices = run(block, [[], word] + [[]] * 20, *outputs)
    scoring, correcting, ageing, ready = (np.flatnonzero(flag) - 1 for flag in flags)
    assert scoring.tolist() == [1, 2]
    assert correcting[0] + 2 == plan.latency_cycles  # Its first write comes with the result.
    assert ageing[0] == plan.clocks_per_tick + 1
    assert ready[:2].tolist() == [0, plan.clocks_per_tick + plan.ageing_cycles]
    assert [slices[clock + 1] for clock in (*scoring, *correcting, *ageing)] == [0, 1] * 3


def test_the_sequencer_erases_every_address_and_takes_no_word_meanwhile():
    block = Sequencer(plan_of(alphabet=3))
    outputs = block.step.erasing, block.step.erase_address, block.i.ready
    erasing, address, ready = run(block, [[(block.forget, 1)]] + [[]] * 4, *outputs)
    assert (erasing, address[1:4], ready) == ([0, 1, 1, 1, 0], [0, 1, 2], [0, 0, 0, 0, 1])


def test_the_delay_line_shifts_takes_a_replayed_symbol_at_once_and_starts_anew():
    block = DelayLine(plan_of())
    shift, rows = block.shift, block.rows
    clocks = [[(shift.take, 1), (shift.symbol, symbol)] for symbol in (1, 2, 0, 1, 1)] + [[]]
    clocks[3] += [(shift.replayed, 1), (block.predicted, 3)]
    clocks[4] += [(shift.start, 1)]
    newest, older, active = run(block, clocks, *rows.row, rows.active)
    assert (newest[2:5], older[3:5], active[1:]) == ([1, 2, 3], [1, 2], [0, 0b01, 0b11, 0b11, 0])


def test_hebbian_weights_saturate_and_a_row_read_again_at_once_is_new():
    block = Weights(plan_of(weight_max=2))
    step, rows = block.orders.step, block.orders.rows
    word = [
        (step.scoring, 1),
        (step.learn, 1),
        (step.symbol, 1),
        (rows.row[0], 3),
        (rows.active, 1),
    ]
    first, second, own = run(block, [word] * 4 + [[]] * 2, *block.read.found, block.read.own)
    assert first[2:] == [lanes(0, weight) for weight in (0, 1, 2, 2)]
    assert (second[2:], own[2:]) == ([0] * 4, [0b10] * 4)


def test_a_correction_raises_the_symbol_and_lowers_the_rival_only_if_asked():
    block = Weights(plan_of(reward=2, **ERROR))
    orders = block.orders
    step, tap, clocks = orders.step, (orders.rows.active, 1), []
    for symbol, rival, correct in (0, 1, 1), (3, 0, 1), (2, 0, 0):
        clocks += [
            [tap, (step.correcting, 1), (step.symbol, symbol)],
            [(orders.rival.present, 1), (orders.rival.symbol, rival)],
            [(orders.correct, correct)],
        ]
    [found] = run(block, [*clocks, [tap, (step.scoring, 1)], [], []], block.read.found[0])
    assert found[2::3] == [0, lanes(2, 0, 0, 0), lanes(1, 0, 0, 2), lanes(1, 0, 0, 2)]


@pytest.mark.parametrize(("top", "reward"), [(7, 1), (7, 4), (15, 2), (31, 4), (7, 3), (6, 2)])
def test_a_weight_stops_at_both_ends_from_every_value(top, reward):
    block = Weights(plan_of(alphabet=2, delays=1, rule="error", weight_max=top, reward=reward))
    orders, clocks, expected, weight = block.orders, [], [], 0
    for rises in range(top + 2):  # Up to the top, then one step further down each time.
        for up in [True] * (top // reward + 1) + [False] * rises:
            clocks += [
                [
                    (orders.rows.active, 1),
                    (orders.step.correcting, 1),
                    (orders.step.symbol, not up),
                ],
                [(orders.rival.present, 1), (orders.rival.symbol, up)],
                [(orders.correct, 1)],
            ]
            expected.append(weight)
            weight = min(weight + reward, top) if up else max(weight - 1, 0)
    [found] = run(block, clocks, block.read.found[0][: top.bit_length()])
    assert found[2::3] == expected


def test_the_backlog_corrects_each_word_in_turn_and_gives_way_to_a_new_one():
    block = Backlog(plan := plan_of(delays=None, taps=[{"span": 3, "rows": 64}], **ERROR))
    asked, told = block.asked, block.told
    assert (plan.overlapped_cycles, plan.correcting_clock) == (2, 4)
    clocks = [[(block.coming.row[0], 11)] for _ in range(14)]
    for first, row in (1, 11), (3, 22), (5, 33):
        clocks[first - 1].append((block.take, 1))
        clocks[first] += [(asked.step.scoring, 1), (asked.step.learn, 1)]
        for clock in first, first + 1:
            clocks[clock] += [(asked.rows.row[0], row), (asked.rows.active, 1)]
        clocks[first + 5].append((asked.rival.symbol, row // 11))
        clocks[first + 6].append((asked.correct, row != 22))
    outputs = told.step.correcting, told.rows.row[0], told.rival.symbol, told.correct
    correcting, *seen, clash = np.array(run(block, clocks, *outputs, block.status.clash))
    passes = np.flatnonzero(correcting)
    assert passes.tolist() == [6, 7, 9]  # The third word displaces the first one's.
    after = [each[passes + clock].tolist() for clock, each in enumerate(seen)]
    assert after == [[11, 22, 33], [1, 2, 3], [1, 0, 1]]
    assert np.flatnonzero(clash).tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("table", "random", "leader"),
    [({}, 0, (1, 5)), ({}, 2, (2, 5)), (ERROR, 0, (2, 5)), ({"alphabet": 3}, 3, (2, 5))],
)
def test_the_ranking_breaks_a_tie_by_xor_and_leaves_the_input_out_for_the_error_rule(
    table, random, leader
):
    block = Ranking(plan := plan_of(**{"weight_max": 3} | table))
    found = zip(block.read.found, (lanes(3, 2, 3), lanes(1, 3, 2)), strict=True)
    clocks = [[(block.random, random)], [], [*found, (block.read.own, 0b10)]]
    clocks += [[]] * plan.ranking_stages
    outputs = block.leader.symbol, block.leader.score, block.support
    symbol, score, support = run(block, clocks, *outputs)
    assert (symbol[-1], score[-1]) == leader
    assert support[-1] == (5 if plan.error_driven else 0)


def test_support_adds_the_symbols_lane_and_counts_active_taps_without_a_weight():
    block = Support(plan := plan_of(delays=4, weight_max=3))
    found = zip(block.read.found, (lanes(1, 3), lanes(3, 0), lanes(0, 2), 0), strict=True)
    clocks = [[(block.step.scoring, 1)], [], [*found, (block.read.own, 2), (block.read.active, 7)]]
    score, silent = run(block, clocks + [[]] * (plan.stages - 1), block.score, block.silent_taps)
    assert (score[-1], silent[-1]) == (5, 1)


@pytest.mark.parametrize(
    ("support", "random", "predicted", "shortfall"),
    [(1, 0, 2, 4), (3, 0, 1, 2), (3, 2, 2, 2), (5, 2, 1, 0), (6, 0, 1, -1)],
)
def test_the_error_rule_sets_symbol_1_against_rival_2(support, random, predicted, shortfall):
    block = ErrorRule(plan := plan_of(margin=2, **ERROR))
    rival = [(block.rival.present, 1), (block.rival.symbol, 2), (block.rival.score, 3)]
    clocks = [[(block.step.symbol, 1), (block.random, random)]] + [[]] * plan.stages
    clocks += [[*rival, (block.support, support)], []]
    outputs = block.shortfall, block.winner.symbol, block.winner.score, block.correct
    missing, *results = run(block, clocks, *outputs)
    assert missing[-2] == shortfall
    assert [result[-1] for result in results] == [predicted, max(support, 3), shortfall > 0]
