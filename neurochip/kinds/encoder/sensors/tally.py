"""The parts of `rtl/encoder/sensors/`."""

from functools import reduce
from operator import or_

from neurochip.chip_spec.encoder.sensors.plan import SensorsPlan
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.tables import LUT_INPUTS
from neurochip.flow.quick.tally import Tally, low_zeros


def count(tally: Tally, plan: SensorsPlan) -> None:
    table, steps = plan.table, plan.search_bits
    sample, given = table.sample_bits, plan.result["levels"].element_bits
    left = levels(plan.latency_cycles + 1)
    tally.add("sensors.control", 5 + bool(steps) * (1 + 1.25 * left), 1 + left + steps)
    for sensor, edges in zip(table.sensors, table.thresholds, strict=True):
        if sensor.name in tally.unread and not tally.access:
            continue
        if edges:
            rows = [0, *edges, *[1 << sample] * ((1 << steps) - 1 - len(edges))]
            # Only on an iCE40 does the comparison lose the low bits that no edge has.
            ignored = low_zeros(reduce(or_, rows), sample) * (tally.family == "ice40")
            part = "sensors.edges" if len(edges) >> LUT_INPUTS else "sensors.few_edges"
            columns = tally.table(part, rows, 1)
            tally.comparison(max(sample, max(rows).bit_length()) - ignored, inverted=columns)
            tally.add("sensors.search", steps + 1, sample - ignored + steps)
        elif sensor.levels < 1 << sample:
            tally.threshold(sample, sensor.levels, exceeds=True)
            tally.add("sensors.limits", levels(sensor.levels) - (sensor.levels == 2), sample)
        else:
            tally.add("sensors.limits", flip_flops=given)
