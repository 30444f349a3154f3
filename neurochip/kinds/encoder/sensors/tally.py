"""The parts of `rtl/encoder/sensors/`."""

from neurochip.chip_spec.encoder.sensors.plan import SensorsPlan
from neurochip.flow.quick.tally import Tally


def count(tally: Tally, plan: SensorsPlan) -> None:
    sample, level = plan.table.sample_bits, plan.search_bits
    tally.add("sensors.control", 8 + 2 * level, 5 + level)
    for sensor in plan.table.sensors:
        tally.add("sensors.samples", 0 if sensor.edges else sample, sample)
        if sensor.edges:
            tally.add("sensors.search", sample + 3 * level, sample + level)
            tally.add("sensors.edges", 0.08 * sample * len(sensor.edges))
