"""Claims about the sensors."""

from amaranth import Cat

from neurochip.rtl.encoder.sensors.core import SensorsCore
from neurochip.rtl.formal.monitor import Monitor, implies
from neurochip.rtl.formal.streams import Progress, watch_streams


def watch(monitor: Monitor, core: SensorsCore) -> None:
    monitor.drive(core)
    inside, table = monitor.inside, core.plan.table
    busy, left = inside["busy"], inside["left"]
    monitor.lemma(left < core.plan.latency_cycles)
    watch_streams(monitor, core, Progress(busy, left))

    real = []
    for index, (sensor, level) in enumerate(zip(table.sensors, core.o.payload.levels, strict=True)):
        real.append(level < sensor.levels)
        if sensor.edges:  # An edge is fetched afresh before each comparison.
            tried = inside[f"level_{index}"] | inside["trial"]
            beyond = inside[f"edge_{index}"] >> table.sample_bits != 0
            monitor.lemma(inside[f"level_{index}"] < sensor.levels)
            monitor.lemma(implies(busy & left[0] & (tried >= sensor.levels), beyond))
    name = "every level is one that its sensor has"
    monitor.claim(name, implies(core.o.valid, Cat(real).all()), core.o.valid, "levels are given")
