"""The zero-crossing encoder, compiled."""

import numpy as np

from neurochip.chip_spec.encoder.crossings.spec import CrossingsSpec
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.encoder.crossings.reference import CrossingsReference
from neurochip.golden_model.encoder.pcm import Integers, as_table
from neurochip.golden_model.jit import compiled


class CrossingsModel(CrossingsReference):
    """The reference's state and results, from a kernel."""

    def __init__(self, stage: Stage[CrossingsSpec]) -> None:
        super().__init__(stage)
        encoder = self.encoder
        constants = [constant for corner in encoder.corners for constant in corner]
        self._constants = as_table([*constants, encoder.threshold_share], 2)
        self._settings = (
            encoder.fraction_bits,
            encoder.envelope_shift,
            encoder.least_threshold,
            encoder.tick_samples,
        )

    def _run(
        self, samples: np.ndarray, pauses: np.ndarray, pulses: np.ndarray, ticks: np.ndarray
    ) -> None:
        held = tuple(self.held.values())
        _encode(samples, pauses, pulses, ticks, self._constants, self._settings, held)


@compiled(inline="always")
def _times(constants: Integers, row: int, value: int) -> int:
    first = constants[row, 0, 0] * (value >> constants[row, 0, 1])
    return first + constants[row, 1, 0] * (value >> constants[row, 1, 1])


@compiled()
def _encode(
    samples: np.ndarray,
    pauses: np.ndarray,
    pulses: np.ndarray,
    ticks: np.ndarray,
    constants: Integers,
    settings: tuple[int, int, int, int],
    held: tuple[Integers, ...],
) -> None:
    fraction_bits, envelope_shift, least_threshold, tick_samples = settings
    filters, envelope, armed, gathered, phase = held
    for index in range(len(samples)):
        if pauses[index]:
            filters[:] = envelope[:] = armed[:] = gathered[:] = phase[:] = 0
            ticks[index] = 1
            continue

        signal = np.int64(samples[index]) << fraction_bits
        for row in range(0, len(filters), 2):
            band = filters[row + 1]
            filters[row] += _times(constants, row, band)
            high = signal - filters[row] - _times(constants, row + 1, band)
            filters[row + 1] += _times(constants, row, high)
            signal = filters[row] if row else high
        signal >>= fraction_bits

        below = np.int64(signal < 0)
        size = signal ^ -below
        envelope[0] += size - (envelope[0] >> envelope_shift)
        if armed[below]:
            armed[:] = 0
            if below < len(gathered):
                gathered[below] = 1
        threshold = _times(constants, len(filters), envelope[0] >> envelope_shift)
        if size > max(least_threshold, threshold):
            armed[0], armed[1] = below, 1 - below

        phase[0] += 1
        if phase[0] == tick_samples:
            phase[0], ticks[index] = 0, 1
            for output in range(len(gathered)):
                pulses[index, output], gathered[output] = gathered[output], 0
