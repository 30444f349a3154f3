"""The parts of `rtl/encoder/crossings/`."""

from neurochip.chip_spec.encoder.crossings.plan import STEPS, CrossingsPlan
from neurochip.chip_spec.encoder.pcm import SAMPLE_BITS
from neurochip.flow.quick.tally import Tally


def count(tally: Tally, plan: CrossingsPlan) -> None:
    encoder, bits, size = plan.encoder, plan.encoder.filter_bits, plan.encoder.signal_bits - 1
    for tuning, damping in encoder.corners:
        shared = tuning[:1] == damping[:1]  # Then two sums start with the same addition.
        for operands in 1 + shared, 1 + len(tuning) - shared, 2 + len(damping) - shared:
            tally.sum([bits] * operands, bits)
        tally.sum([bits] * (1 + len(tuning)), bits)
        tally.add("crossings.filters", flip_flops=3 * bits)

    tally.add("crossings.comparator", size + 6, size + 2)
    tally.threshold(size, encoder.least_threshold + 1, exceeds=True)
    if (share := encoder.threshold_share) or tally.access:  # Only hysteresis reads the envelope.
        tally.sum([encoder.envelope_bits, size, size + 1], encoder.envelope_bits)
        tally.add("crossings.comparator", flip_flops=encoder.envelope_bits)
    if share:
        tally.sum([size] * len(share), size + 1)
        tally.comparison(size)
        tally.equality(size)
        tally.add("crossings.comparator", flip_flops=size)

    pulses, gathers = plan.result["pulses"].bits, encoder.tick_samples > 1
    tally.counter(encoder.tick_samples, waits=True)
    held = SAMPLE_BITS + STEPS + 3 + pulses + gathers * (pulses + 1)
    tally.add("crossings.control", 5 + pulses + gathers * (pulses + 2), held)
