"""The parts of `rtl/encoder/crossings/`."""

from neurochip.chip_spec.encoder.crossings.plan import STEPS, CrossingsPlan
from neurochip.chip_spec.encoder.pcm import SAMPLE_BITS
from neurochip.flow.quick.tally import Tally


def count(tally: Tally, plan: CrossingsPlan) -> None:
    encoder = plan.encoder
    adders = sum(2 * len(tuning) + len(damping) + 1 for tuning, damping in encoder.corners)
    highs = len(encoder.corners) * encoder.filter_bits
    tally.add("crossings.filters", 1.5 * adders * encoder.filter_bits, highs)
    comparator = 3 * encoder.envelope_bits + 4 * encoder.signal_bits
    tally.add("crossings.comparator", comparator, 2 * encoder.signal_bits)
    tally.add("crossings.control", 15 + 2 * plan.stores["phase"].bits, SAMPLE_BITS + STEPS + 5)
    tally.add("crossings.state", flip_flops=sum(store.bits for store in plan.stores.values()))
