"""The `[alarm]` table."""

from neurochip.chip_spec.stage import StageSpec


class AlarmSpec(StageSpec):
    pass
