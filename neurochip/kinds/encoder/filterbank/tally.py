"""The parts of `rtl/encoder/filterbank/`."""

from neurochip.chip_spec.encoder.filterbank.bands import (
    STEP_BITS,
    TUNING_SCALE_BITS,
    TUNING_TERMS,
)
from neurochip.chip_spec.encoder.filterbank.plan import WRITE, FilterbankPlan
from neurochip.chip_spec.encoder.pcm import SAMPLE_BITS
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tables import varying
from neurochip.flow.quick.tally import Tally


def count(tally: Tally, plan: FilterbankPlan) -> None:
    ram = plan.ram("bands")
    count_ram(tally, ram)
    tally.counter(plan.rows)
    tally.counter(plan.encoder.frame, waits=True)
    tally.add("filterbank.sequencer", 12, 7 + WRITE * (2 + levels(plan.rows)))
    tally.add("filterbank.rows", ram.width, (WRITE - 1) * ram.width + SAMPLE_BITS)
    _count_resonator(tally, plan)
    _count_envelope(tally, plan)
    _count_contrasts(tally, plan)


def _count_resonator(tally: Tally, plan: FilterbankPlan) -> None:
    position, velocity = (field.bits for field in plan.resonator.values())
    bits = plan.acceleration_bits
    _count_force(tally, bits, velocity, [(1, band.damping_shift) for band in plan.bands])
    for term in range(TUNING_TERMS):
        terms = [b.tuning[term] if term < len(b.tuning) else (0, 0) for b in plan.bands]
        _count_force(tally, bits, position + TUNING_SCALE_BITS, terms)
    tally.adder(velocity)
    tally.adder(position)
    tally.add("filterbank.resonator", bits - 1, 2 * bits - 1)


def _count_force(tally: Tally, bits: int, width: int, terms: list[tuple[int, int]]) -> None:
    """A shifter has a step for each bit in which the bands' shifts differ."""
    if not any(sign for sign, _ in terms):
        return
    least = min(shift for sign, shift in terms if sign)
    shifts = [shift - least if sign else 0 for sign, shift in terms]
    flags = [bool(sign) | (sign > 0) << 1 for sign, _ in terms]
    tally.table(
        "filterbank.constants",
        [shift << 2 | flag for shift, flag in zip(shifts, flags, strict=True)],
        1,
    )
    kept, steps = min(bits, max(width - least, 1)), varying(shifts).bit_count()
    tally.add("filterbank.shifters", kept * steps, kept + 1)
    tally.add("filterbank.signs", kept * bool(varying(flags) or not steps))
    tally.adder(bits + 1)


def _count_envelope(tally: Tally, plan: FilterbankPlan) -> None:
    total, level = plan.envelope["envelope"].bits, plan.level_bits
    logarithm = levels(total) + STEP_BITS
    tally.table("filterbank.constants", plan.floors, 1)
    tally.adder(logarithm + 1, inverted=level)
    tally.adder(total)
    tally.add("filterbank.logarithm", 1.4 * total, logarithm + level)
    tally.add("filterbank.envelope", plan.envelope.size)


def _count_contrasts(tally: Tally, plan: FilterbankPlan) -> None:
    """Each kind of pulse is a shift register, which ends at the lowest band that is read."""
    encoder, level, sums, reach = plan.encoder, plan.level_bits, set(), 0
    names = iter(encoder.gives().names)
    for contrast in encoder.contrasts:
        bits, places = level + len(contrast.taps) - 1, range(encoder.bands - contrast.reach, 0, -1)
        for least in contrast.over + 1, -contrast.over:
            if read := [place for place in places if next(names) not in tally.unread]:
                tally.threshold(bits, least + (1 << bits - 1), exceeds=least > 0)
                tally.add("filterbank.pulses", flip_flops=read[0])
                sums.add((contrast.taps, bits))
                reach = max(reach, contrast.reach)
    for taps, bits in sums:
        tally.sum([level] * len(taps), bits)
    tally.add("filterbank.pulses", 2, level * reach)
    tally.add("logic.inverters", level * bool(sums) * (tally.family == "ice40"))
