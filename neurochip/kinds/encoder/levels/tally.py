"""The parts of `rtl/encoder/levels/`."""

from collections import defaultdict

from neurochip.chip_spec.encoder.levels.plan import LevelsPlan
from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.tally import Tally, gate_luts, low_zeros


def count(tally: Tally, plan: LevelsPlan) -> None:
    table = plan.table
    wanted: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for name, channel, lag, code in table.comparisons:
        if name not in tally.unread:
            wanted[channel].add((lag, code))
    for channel in range(len(table.channels)) if tally.access else wanted:
        _count_channel(tally, table, wanted[channel], table.depths[channel] * tally.access)

    slopes = any(lag for thresholds in wanted.values() for lag, _ in thresholds)
    started, skips = bool(slopes or table.smoothing or tally.access), table.every > 1
    tally.add("levels.pacing", 3 + started + 2 * skips, 6 + started + slopes + 3 * skips)
    tally.counter(table.every, waits=True)
    if table.parts > 1 and ("part" not in tally.unread or tally.access):
        tally.counter(table.parts)
        tally.counter(table.span or 1, waits=True)
        tally.add("levels.parts", 2, plan.latency_cycles * levels(table.parts))


def _count_channel(
    tally: Tally, table: LevelsSpec, thresholds: set[tuple[int, int]], depth: int
) -> None:
    """`thresholds` are lags and codes. The history is kept to `depth` even if they read less."""
    bits, shift, lags = table.bits, table.smoothing, {lag for lag, _ in thresholds} - {0}
    widths = [bits + bool(lag) - low_zeros(code, bits) for lag, code in thresholds]
    tally.add("levels.thresholds", sum(map(gate_luts, widths)), len(widths))
    kept = bits if lags or depth else max(widths)
    depth = max(depth, 1, *lags)
    tally.add(
        "levels.history", (depth - 1) * bits, depth * kept + (bits + shift if shift else kept)
    )
    tally.adder(bits + 1, len(lags))
    tally.add("levels.slopes", bool(lags) * bits * (tally.family == "ice40") * len(lags))
    tally.add("levels.slopes", flip_flops=len(lags) * (bits + 1))
    if shift:
        tally.sum([bits + shift, bits, bits], bits + shift)
        tally.add("levels.smoothing", bits)
