"""The plan of the sensors."""

from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.words import Field, Layout, levels


class SensorsPlan(StagePlan):
    """All sensors search their edges at once, in two clocks for each bit of a level."""

    blocks = ("Sensors",)

    def __init__(self, stage: Stage[SensorsSpec], fed: Layout) -> None:
        super().__init__(stage)
        self.table = table = stage.table
        self.search_bits = max(len(sensor.edges) for sensor in table.sensors).bit_length()
        self.latency_cycles = 2 * self.search_bits + 1
        self.clocks_per_tick = self.spacing_cycles = self.latency_cycles + 1
        count, level_bits = len(table.sensors), levels(max(s.levels for s in table.sensors))
        self.summary = f"sensors of {count} measurements"
        self.word = Layout(
            samples=Field(table.sample_bits, "Each measurement, within its range", count=count),
            learn=Field(1, "Let this word teach"),
        )
        self.result = Layout(levels=Field(level_bits, "Each measurement's level", count=count))
        self.columns = {"samples": table.names, "levels": table.names}
