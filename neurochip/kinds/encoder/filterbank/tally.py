"""The parts of `rtl/encoder/filterbank/`."""

from neurochip.chip_spec.encoder.filterbank.bands import TUNING_TERMS
from neurochip.chip_spec.encoder.filterbank.plan import WRITE, FilterbankPlan
from neurochip.chip_spec.encoder.pcm import SAMPLE_BITS
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, groups


def count(tally: Tally, plan: FilterbankPlan) -> None:
    encoder, ram, level = plan.encoder, plan.ram("bands"), plan.level_bits
    address, phase = levels(plan.rows), plan.registers("phase").bits
    count_ram(tally, ram)
    tally.add("filterbank.sequencer", 20 + 2 * (address + phase), 12 + 4 * address + phase)
    tally.add("filterbank.rows", ram.width, (WRITE - 1) * ram.width + SAMPLE_BITS)

    force, forces, constants = plan.acceleration_bits, TUNING_TERMS + 1, 6 * TUNING_TERMS + level
    tally.add("filterbank.constants", constants * (2 * groups(encoder.bands, 16) - 1), constants)
    tally.add("filterbank.forces", 4 * forces * force, forces * force)
    tally.add("filterbank.resonator", (1.5 * forces + 1) * force + plan.resonator.size, 2 * force)
    total = plan.envelope["envelope"].bits
    tally.add("filterbank.envelope", 3 * total + plan.envelope.size + 2 * level, 2 * level)

    taps = sum(len(contrast.taps) + 1 for contrast in encoder.contrasts)
    below = level * max(contrast.reach for contrast in encoder.contrasts)
    tally.add("filterbank.contrasts", 1.3 * taps * level, below + plan.result["pulses"].bits)
