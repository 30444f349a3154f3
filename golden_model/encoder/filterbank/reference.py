"""The filter-bank encoder, a sample at a time."""

import numpy as np

from neurochip.chip_spec.encoder.filterbank.bands import FRACTION_BITS, STEP_BITS, TUNING_SCALE_BITS
from neurochip.chip_spec.encoder.filterbank.plan import FilterbankPlan
from neurochip.chip_spec.encoder.filterbank.spec import FilterbankSpec
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.words import Layout
from neurochip.golden_model.encoder.pcm import PcmModel, times


def logarithm(value: int) -> int:
    """In eighths of an octave: the place of the leading one, then the three bits after it."""
    octave = max(value.bit_length() - 1, 0)
    return octave << STEP_BITS | (value << STEP_BITS >> octave) % (1 << STEP_BITS)


class FilterbankReference(PcmModel):
    """`past` has each band's levels in the frames before, the latest first."""

    def __init__(self, stage: Stage[FilterbankSpec]) -> None:
        self.encoder, self.plan = stage.table, FilterbankPlan(stage, Layout())
        ranges = {}
        for name, field in (self.plan.resonator | self.plan.envelope).items():
            low = -field.signed << field.element_bits - 1
            ranges[name] = self.encoder.bands * field.length, low, low + (1 << field.element_bits)
        super().__init__(self.encoder, ranges | {"phase": (1, 0, self.encoder.frame)})

    def take(self, sample: int) -> list[bool] | None:
        phase = self.held["phase"]
        phase[0] = (phase[0] + 1) % self.encoder.frame
        pulses = None if phase[0] else self._close_frame()
        self._resonate(sample)
        return pulses

    def _resonate(self, sample: int) -> None:
        position, velocity, envelope = (self.held[k] for k in ("position", "velocity", "envelope"))
        for index, band in enumerate(self.plan.bands):
            spring = times(band.tuning, int(position[index]) << TUNING_SCALE_BITS)
            friction = int(velocity[index]) >> band.damping_shift
            acceleration = (sample << FRACTION_BITS) - spring - friction
            velocity[index] += acceleration
            position[index] += velocity[index]
            envelope[index] += acceleration if acceleration >= 0 else -1 - acceleration

    def _close_frame(self) -> list[bool]:
        envelope, past = self.held["envelope"], self.held["past"].reshape(self.encoder.bands, -1)
        now = zip(envelope.tolist(), self.plan.floors, strict=True)
        level = np.column_stack([[max(logarithm(e) - floor, 0) for e, floor in now], past])
        past[:] = level[:, :-1]
        envelope >>= 1

        pulses = []
        for contrast in self.encoder.contrasts:
            sums = [
                sum(weight * level[band - down, ago] for weight, down, ago in contrast.taps)
                for band in range(contrast.reach, self.encoder.bands)
            ]
            pulses += [total > contrast.over for total in sums]
            pulses += [total < -contrast.over for total in sums]
        return pulses
