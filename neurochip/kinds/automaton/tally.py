"""The parts of `rtl/automaton/`, on the core's own schedule."""

from collections.abc import Sequence

from neurochip.chip_spec.automaton.schedule import Schedule, place_registers
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, gate_luts, groups, levels

_PICK_LANES, _TABLE_BITS = 8, 4
_STEP_LUTS = {"ice40": 1.25, "ecp5": 2.6}
"""For each bit of a saturating adder. An iCE40's carry chains take no LUTs."""


def count_automaton(tally: Tally, automaton: AutomatonSpec) -> None:
    schedule, symbol = Schedule(automaton), automaton.symbol_bits
    score, surprise = automaton.score_max.bit_length(), automaton.surprise_max.bit_length()
    tally.latency_cycles, tally.clocks_per_tick = schedule.latency, schedule.learning_clocks
    tally.spacing_cycles = schedule.slices
    tally.word_bits, tally.result_bits = symbol + 3, symbol + 2 * score + surprise + 1
    bits = automaton.weight_count * automaton.weight_bits
    tally.near_limits |= automaton.symbols > 512 or bits > 1 << 25

    erasing = levels(schedule.erasing_clocks)
    control = 11 + schedule.stages + 2 * symbol + erasing + score + 2 * surprise
    tally.add("automaton.control", 62 + 1.2 * erasing + 2 * surprise, control)
    tally.registers("automaton.control", [32])
    tally.registers("automaton.control", [surprise])
    if automaton.age_every:
        sweep = [max(levels(n), 1) for n in (automaton.age_every, max(automaton.tap_rows))]
        tally.registers("automaton.ageing", sweep)
        tally.add("automaton.ageing", 8 + (2 + len(automaton.all_taps)) * sweep[1] + sweep[0], 3)
    if schedule.error_driven:
        carried = (symbol + 1) * (schedule.stages + 2)
        tally.add("automaton.rival", 6 * score + 4 * symbol, carried + score + symbol)
    _count_delay_line(tally, automaton)
    _count_weights(tally, schedule)
    _count_ranking(tally, schedule)
    _count_support(tally, schedule)


def _count_delay_line(tally: Tally, automaton: AutomatonSpec) -> None:
    entry = automaton.symbol_bits + 1
    tally.registers("automaton.history", [entry] * automaton.reach)
    tally.add("automaton.history", entry * (automaton.reach + 1))
    for tap, rows in zip(automaton.all_taps, automaton.tap_rows, strict=True):
        bits, read = max(levels(rows), 1), tap.span * automaton.symbol_bits
        tally.add("automaton.history", bits * automaton.boundaries + 1, bits + 1)
        if tap.rows:  # After the unit keys, each bit that is read has half of its key's bits set.
            folding = 2 * bits * (rows.bit_count() > 1 and read >= bits)
            tally.add("automaton.hashes", bits * max(read - bits, 0) / 6 + folding)


def _count_weights(tally: Tally, schedule: Schedule) -> None:
    automaton, slices, error = schedule.automaton, schedule.slices, schedule.error_driven
    lanes, bits = automaton.lane_count, automaton.weight_bits
    width, forwards = lanes * bits, schedule.learning_clocks == 1
    lowers = error or automaton.age_every > 0
    # Otherwise, masking an idle tap's answer is a flip-flop's reset, or joins the step's LUT.
    masking = forwards or (not error and bits > 1)
    steps = (automaton.reward < automaton.weight_max) + lowers
    tally.add("automaton.lanes", 1.3 * lanes * (1 + error), lanes * (2 + error))
    for rows in automaton.tap_rows:
        count_ram(tally, width, rows * slices, style=automaton.ram)
        address = max(levels(rows * slices), 1)
        tally.add("automaton.taps", (1 + forwards) * address + 3, (1 + error) * (address + 2) + 1)
        if slices > 1 and rows.bit_count() > 1:
            tally.add("automaton.taps", 2 * address, address)
        tally.add("automaton.answers", width * masking, width + (width + 1) * forwards)
        if bits <= _TABLE_BITS:
            tally.add("automaton.stepping", width * max(1, bits + lowers - 2))
        else:
            tally.add("automaton.wide_stepping", _STEP_LUTS[tally.family] * width * max(steps, 0.3))


def _count_ranking(tally: Tally, schedule: Schedule) -> None:
    automaton = schedule.automaton
    taps, lanes, symbol = len(automaton.all_taps), automaton.lane_count, automaton.symbol_bits
    registers = place_registers(schedule.ranking_costs, schedule.ranking_stages)
    adding, playing = registers[: 1 + levels(taps)], registers[1 + levels(taps) :]
    score = automaton.score_max.bit_length()
    _count_sums(tally, [automaton.weight_bits] * taps, adding, score, lanes)

    rank = score + (schedule.error_driven or automaton.columns % lanes > 0)
    tally.add("automaton.matches", flip_flops=lanes * sum(adding) * schedule.error_driven)
    entrants, clock = lanes, 2 + sum(adding)
    for level, clocks in enumerate(playing):
        pairs, entrants = entrants // 2, groups(entrants, 2)
        held = clocks * (entrants * (rank + level) + pairs)
        tally.add("automaton.matches", pairs * (2 * rank + level + 0.4), held + clock)
        clock += clocks
    if schedule.slices > 1:
        number = levels(schedule.slices)
        tally.add(
            "automaton.slices", rank + 8 * number + 8, rank + symbol + (2 * number + 1) * clock
        )


def _count_support(tally: Tally, schedule: Schedule) -> None:
    automaton, stages = schedule.automaton, schedule.stages
    taps, lanes, bits = len(automaton.all_taps), automaton.lane_count, automaton.weight_bits
    spare = stages - 2 > levels(taps)
    picking = gate_luts(2 * lanes) + (schedule.slices > 1)
    held = bits * (1 + spare * groups(lanes, _PICK_LANES)) + 1 + spare
    tally.add("automaton.picking", taps * bits * picking, taps * held)
    registers = place_registers([1] * levels(taps), stages - 2 - spare)
    _count_sums(tally, [bits] * taps, registers, automaton.score_max.bit_length(), 1)
    if not schedule.error_driven:
        _count_sums(tally, [1] * taps, registers, taps.bit_length(), 1)
        tally.add("automaton.picking", taps * gate_luts(bits + 1))


def _count_sums(
    tally: Tally, widths: list[int], registers: Sequence[int], limit: int, copies: int
) -> None:
    """A tree of additions. Those between two registers merge into one sum of many terms."""
    sums = [[width] for width in widths]
    tally.add("automaton.sums", flip_flops=copies * registers[0] * sum(widths))
    for level, clocks in enumerate(registers[1:], 1):
        sums = [sum(sums[at : at + 2], []) for at in range(0, len(sums), 2)]  # noqa: RUF017
        if clocks or level == len(registers) - 1:
            totals = [min(max(terms) + levels(len(terms)), limit) for terms in sums]
            for terms, total in zip(sums, totals, strict=True):
                if len(terms) == 2:
                    tally.add("automaton.adders", copies * total)
                elif len(terms) > 2:
                    full_adders = sum(terms) - 2 * max(terms)
                    luts = min(2 * full_adders + total, 2 * (sum(terms) - total) + 2)
                    tally.add("automaton.compressors", copies * luts)
            tally.add("automaton.sums", flip_flops=copies * clocks * sum(totals))
            sums = [[total] for total in totals]
