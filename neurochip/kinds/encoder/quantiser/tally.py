"""The parts of `rtl/encoder/quantiser/`, for the quick estimate."""

from neurochip.chip_spec.encoder.quantiser.plan import QuantiserPlan
from neurochip.flow.quick.tally import Tally, groups


def count(tally: Tally, plan: QuantiserPlan) -> None:
    sample, steps = plan.quantiser.sample_bits, plan.symbol_bits
    for found in range(steps):
        # A comparison, and a table of the edges that the bits found so far choose from.
        table = sample / 2 * groups(1 << found, 12) * (found > 1)
        comparison = sample * (tally.family != "ice40")  # There, a carry chain does it alone.
        tally.add("quantiser.search", comparison + table, found + 2 + sample * (found < steps - 1))
