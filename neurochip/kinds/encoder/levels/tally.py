"""The levels encoder's parts, for the quick estimate."""

from neurochip.chip_spec.encoder.levels.plan import LevelsPlan
from neurochip.flow.quick.tally import Tally, gate_luts, mux_luts


def count(tally: Tally, plan: LevelsPlan) -> None:
    table, bits = plan.table, plan.table.bits
    channels, stored = len(table.channels), sum(store.bits for store in plan.stores.values())
    adder = 1.5 if tally.family == "ecp5" else 2  # A subtraction also inverts, or wastes a cell.
    place = plan.registers("place").bits
    side = plan.result.size - len(table.comparisons)
    tally.add("levels pacing", 8 + 2 * place, 7 + 3 * side + stored)
    if table.smoothing:
        tally.add("levels smoothing", channels * (bits + table.smoothing) * (2 + adder))
    slopes = len({(pulse.channel, pulse.lag) for pulse in table.comparisons if pulse.lag})
    filling = (sum(table.depths) - channels) * bits
    tally.add("levels slopes", filling + slopes * (bits + 1) * adder, slopes * (bits + 1))
    # The bits below a constant's lowest one have no say.
    widths = (
        bits + bool(lag) + 1 - (code & -code or 1 << bits).bit_length()
        for _, _, lag, code in table.comparisons
    )
    tally.add("levels thresholds", sum(map(gate_luts, widths)), len(table.comparisons))
    if tally.access:
        rows = (store.width * mux_luts(store.depth) for store in plan.stores.values())
        tally.add("levels state port", stored + sum(rows))
