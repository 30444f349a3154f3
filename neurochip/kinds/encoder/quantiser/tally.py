"""The parts of `rtl/encoder/quantiser/`, for the quick estimate."""

from functools import reduce
from operator import or_

from neurochip.chip_spec.encoder.quantiser.plan import QuantiserPlan
from neurochip.flow.quick.tally import Tally, gate_luts, low_zeros


def count(tally: Tally, plan: QuantiserPlan) -> None:
    """From the last step back, as a sample's low bits go only as far as an edge needs them."""
    quantiser, steps = plan.quantiser, plan.symbol_bits
    sample, (least, _) = quantiser.sample_bits, quantiser.sample_range
    edges = [0, *(edge - least for edge in quantiser.edges)]
    edges += [1 << sample] * ((1 << steps) - len(edges))
    needed = 0
    for bit in range(steps):
        middles = edges[1 << bit :: 2 << bit]
        ignored = low_zeros(reduce(or_, middles), sample)
        tally.add("quantiser.search", flip_flops=needed + steps - bit + 1)
        needed = max(needed, sample - ignored)
        if len(middles) == 1:
            tally.threshold(sample, middles[0])
        else:  # An iCE40's carries take the edge inverted, which its table can be.
            inverse = ((2 << sample) - 1) * (tally.family == "ice40")
            tally.table("quantiser.edges", [edge ^ inverse for edge in middles])
            tally.comparison(max(sample, max(middles).bit_length()) - ignored, inverted=0)
    tally.add("quantiser.search", gate_luts(steps))
