"""The parts of `rtl/automaton/`, for the quick estimate."""

from collections.abc import Hashable, Sequence

from neurochip.chip_spec.automaton.onsets import ListenerPlan
from neurochip.chip_spec.automaton.plan import PICK_LANES, TABLE_BITS, AutomatonPlan
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, gate_luts, groups

_STEP_LUTS = {"ice40": 1.75, "ecp5": 2.6}
"""For each bit of a saturating adder. An iCE40's carry chains take no LUTs."""


def count(tally: Tally, plan: AutomatonPlan) -> None:
    symbol, score, surprise = plan.automaton.symbol_bits, plan.score_bits, plan.surprise_bits
    erasing = levels(plan.erasing_cycles)
    control = 11 + plan.stages + 2 * symbol + erasing + score + 2 * surprise
    control += plan.stores["threshold"].bits * tally.access
    tally.add("automaton.control", 18 + 1.2 * erasing + surprise * (1 + tally.access), control)
    if plan.automaton.columns > 1 or plan.error_driven or tally.access:  # Else no draw needs it.
        tally.add("automaton.random", 41, plan.stores["random"].bits)
    if "sweep" in plan.stores:
        phase, row = plan.registers("sweep").widths
        tally.add("automaton.ageing", 8 + (2 + plan.taps) * row + phase, 3 + phase + row)
    if plan.error_driven:
        carried = (symbol + 1) * (plan.stages + 2)
        tally.add("automaton.rival", 6 * score + 4 * symbol, carried + score + symbol)
    own = _own_row_bits(plan)
    _count_delay_line(tally, plan, own)
    _count_weights(tally, plan, own)
    _count_ranking(tally, plan)
    if not plan.error_driven:
        _count_support(tally, plan)
    if plan.overlapped_cycles:
        _count_backlog(tally, plan, sum(bool(mask) for masks in own for mask in masks))


def _in_step(plan: AutomatonPlan) -> bool:
    """Whether the taps are always active together, and so share their flags."""
    return plan.automaton.boundaries and not plan.automaton.age_every


def _own_row_bits(plan: AutomatonPlan) -> list[list[int]]:
    """For each tap, the bits of its row that no earlier tap has, as masks on the history.

    A short span is its own hash, so it is also the low bits of a longer one.
    """
    automaton, own = plan.automaton, []
    seen: set[Hashable] = set()
    for tap, keys, bits in zip(automaton.all_taps, automaton.hash_keys, plan.row_bits, strict=True):
        masks = [1 << bit for bit in range(bits)]
        if tap.rows:
            masks = [sum((key >> b & 1) << at for at, key in enumerate(keys)) for b in range(bits)]
        # Rows that are folded, or that ageing leaves at different times, have nothing in common.
        folded = (tap.rows or 1).bit_count() > 1 and masks[-1]
        kind = tap.delay, tap.rows if automaton.age_every else 0, folded and tap
        named = {(kind, bit, mask): mask for bit, mask in enumerate(masks)}
        own.append([mask for name, mask in named.items() if name not in seen])
        seen.update(named)
    return own


def _unreached_rows(plan: AutomatonPlan, k: int) -> int:
    """The bits of tap k's address that stay 0, if it has more rows than its span can name."""
    automaton = plan.automaton
    added = plan.slices > 1 and automaton.tap_rows[k].bit_count() > 1
    named = len(automaton.hash_keys[k])
    return 0 if added or automaton.age_every else (1 << plan.row_bits[k]) - 1 >> named << named


def _count_delay_line(tally: Tally, plan: AutomatonPlan, own: list[list[int]]) -> None:
    automaton, history = plan.automaton, plan.registers("history")
    # With boundaries every entry is filled. Otherwise each tap asks that of its first one.
    flags = max(tap.delay for tap in automaton.all_taps) * (not automaton.boundaries)
    kept = history.bits - (history.depth - flags) * (not tally.access)
    tally.add("automaton.history", kept + history.width, kept)
    for tap, masks in zip(automaton.all_taps, own, strict=True):
        bits = sum(map(bool, masks))
        if not _in_step(plan):
            tally.add("automaton.rows", bits * automaton.boundaries + 1, bits + 1)
        elif tap.rows or tap.delay == history.depth or tally.access:  # Else it is the next entry.
            tally.add("automaton.rows", bits * bool(tap.rows), bits)
        tally.add("automaton.hashes", sum(gate_luts(mask.bit_count()) for mask in masks))
        if (tap.rows or 1).bit_count() > 1 and masks and masks[-1]:
            tally.add("automaton.folding", 2 * bits)


def _count_weights(tally: Tally, plan: AutomatonPlan, own: list[list[int]]) -> None:
    automaton, error, bits = plan.automaton, plan.error_driven, plan.automaton.weight_bits
    lowers = error or automaton.age_every > 0
    steps = (automaton.reward < automaton.weight_max) + lowers
    tally.add("automaton.lanes", 1.3 * plan.lanes * (1 + error), plan.lanes * (2 + error))
    for k, rows in enumerate(automaton.tap_rows):
        zero_address = 0 if tally.access else _unreached_rows(plan, k)
        count_ram(tally, ram := plan.ram(f"tap{k}"), zero_address=zero_address)
        width, forwards = ram.width, ram.forward
        shared = (plan.row_bits[k] - len(own[k])) * (plan.slices == 1 or rows.bit_count() == 1)
        address = max(levels(ram.depth), 1) - shared
        tally.add("automaton.taps", (1 + forwards) * address, (1 + error) * address)
        if not k or not _in_step(plan):
            tally.add("automaton.flags", 3, 3 + 2 * error)
        if plan.slices > 1 and rows.bit_count() > 1:
            tally.adder(address, 2)  # The start of a slice counts up, and is added to the row.
            tally.add("automaton.bases", address * (tally.family == "ecp5"), address)
        # Otherwise, masking an idle tap's answer is a flip-flop's reset, or joins the step's LUT.
        masking = forwards or (not error and (bits > 1 or tally.family == "ecp5"))
        tally.add("automaton.answers", width * masking, width + (width + 1) * forwards)
        if plan.counts:
            tally.add("automaton.counting", plan.lanes * (3.5 * bits - 5.5))
        elif bits <= TABLE_BITS:
            tally.add("automaton.stepping", width * max(1, bits + lowers - 2))
        else:
            tally.add("automaton.wide_stepping", _STEP_LUTS[tally.family] * width * max(steps, 0.3))


def _count_ranking(tally: Tally, plan: AutomatonPlan) -> None:
    automaton, lanes, rank = plan.automaton, plan.lanes, plan.rank_bits
    _count_sums(tally, [automaton.weight_bits] * plan.taps, plan.adding, plan.score_bits, lanes)
    if plan.error_driven:
        score, clocks, sliced = plan.score_bits, sum(plan.playing), plan.slices > 1
        held = score * (bool(clocks) * (groups(lanes, PICK_LANES) + clocks - 1) + sliced)
        luts = score * (gate_luts(2 * lanes) + sliced)
        tally.add("automaton.picking", luts, held + lanes * sum(plan.adding))
    entrants, clock = lanes, 2 + sum(plan.adding)
    for level, clocks in enumerate(plan.playing):
        pairs, entrants = entrants // 2, groups(entrants, 2)
        held = clocks * (entrants * (rank + level) + pairs)
        tally.comparison(rank + 2, pairs, inverted=rank)
        tally.add("automaton.matches", pairs * (rank + level), held + clock)
        clock += clocks
    if number := levels(plan.slices):
        held = rank + automaton.symbol_bits + (2 * number + 1) * clock
        tally.add("automaton.slices", rank + 8 * number + 8, held)


def _count_support(tally: Tally, plan: AutomatonPlan) -> None:
    taps, bits, spare = plan.taps, plan.automaton.weight_bits, plan.pick_stages
    picking = gate_luts(2 * plan.lanes) + (plan.slices > 1)
    held = bits * (1 + spare * groups(plan.lanes, PICK_LANES)) + 1 + spare
    tally.add("automaton.picking", taps * bits * picking, taps * held)
    _count_sums(tally, [bits] * taps, plan.supporting, plan.score_bits, 1)
    _count_sums(tally, [1] * taps, plan.supporting, taps.bit_length(), 1)
    tally.add("automaton.picking", taps * gate_luts(bits + 1))


def _count_backlog(tally: Tally, plan: AutomatonPlan, rows: int) -> None:
    places, symbol = len(plan.backlog_clocks), plan.automaton.symbol_bits
    word = rows + plan.taps + symbol
    comparing = (places + 1) * gate_luts((2 + plan.automaton.boundaries) * rows + 2 * plan.taps)
    held = places * word + (plan.overlapped_cycles - 2) * rows + plan.correcting_clock + symbol + 6
    tally.add("automaton.backlog", word + comparing + symbol + 10, held)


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


def count_listener(tally: Tally, plan: ListenerPlan) -> None:
    count(tally, plan.memory)
    outputs, symbol = plan.automaton.symbols, plan.automaton.symbol_bits
    beside = (symbol + 2) * plan.memory.latency_cycles
    luts = 2 * outputs + 2 * symbol + plan.memory.result.size + 12
    tally.add("automaton.onsets", luts, plan.registers("onsets").bits + symbol + 6 + beside)
    if plan.addresses:
        tally.add("automaton.onsets", 1.5 * outputs, outputs)
