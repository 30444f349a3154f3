"""The `[classifier]` table."""

from neurochip.chip_spec.stage import StageSpec


class ClassifierSpec(StageSpec):
    pass
