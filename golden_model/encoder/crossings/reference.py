"""The zero-crossing encoder, a sample at a time."""

from neurochip.chip_spec.encoder.crossings.spec import CrossingsSpec
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.encoder.pcm import PcmModel, times

RISING, FALLING = range(2)


class CrossingsReference(PcmModel):
    """`armed` is the crossing that may come next, and `gathered` those of the tick so far."""

    def __init__(self, stage: Stage[CrossingsSpec]) -> None:
        self.encoder = encoder = stage.table
        outputs, limit = len(encoder.gives().names), 1 << encoder.filter_bits - 1
        super().__init__(
            encoder,
            {
                "filters": (2 * len(encoder.corners), -limit, limit),
                "envelope": (1, 0, 1 << encoder.envelope_bits),
                "armed": (2, 0, 2),
                "gathered": (outputs, 0, min(2, encoder.tick_samples)),
                "phase": (1, 0, encoder.tick_samples),
            },
        )

    def take(self, sample: int) -> list[int] | None:
        gathered, phase = self.held["gathered"], self.held["phase"]
        gathered |= self._crossed(self._filtered(sample))[: self.outputs]
        phase[0] = (phase[0] + 1) % self.encoder.tick_samples
        if phase[0]:
            return None
        pulses: list[int] = gathered.tolist()
        gathered[:] = 0
        return pulses

    def _filtered(self, sample: int) -> int:
        filters, signal = self.held["filters"], sample << self.encoder.fraction_bits
        for section, (tuning, damping) in enumerate(self.encoder.corners):
            low, band = filters[2 * section : 2 * section + 2].tolist()
            low += times(tuning, band)
            high = signal - low - times(damping, band)
            band += times(tuning, high)
            filters[2 * section : 2 * section + 2] = low, band
            signal = low if section else high
        return signal >> self.encoder.fraction_bits

    def _crossed(self, signal: int) -> list[bool]:
        """A crossing counts only if the signal has been beyond the threshold since the last."""
        encoder, armed, envelope = self.encoder, self.held["armed"], self.held["envelope"]
        crossed = [bool(armed[RISING]) and signal >= 0, bool(armed[FALLING]) and signal < 0]
        size = signal if signal >= 0 else -1 - signal
        envelope += size - (envelope >> encoder.envelope_shift)
        mean = int(envelope[0]) >> encoder.envelope_shift
        if size > max(encoder.least_threshold, times(encoder.threshold_share, mean)):
            armed[RISING], armed[FALLING] = signal < 0, signal >= 0
        elif any(crossed):
            armed[:] = 0
        return crossed
