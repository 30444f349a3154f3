"""A network's part of the quick estimate."""

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.chip_spec.network.layer import LayerPlan
from neurochip.chip_spec.network.parallel import ParallelPlan
from neurochip.flow.quick.tally import Tally
from neurochip.kinds.network.tally_folded import count_folded
from neurochip.kinds.network.tally_layer import count_layer
from neurochip.kinds.network.tally_parallel import count_parallel


def count(tally: Tally, plan: FoldedPlan | LayerPlan | ParallelPlan) -> None:
    if isinstance(plan, FoldedPlan):
        count_folded(tally, plan)
    elif isinstance(plan, LayerPlan):
        count_layer(tally, plan)
    else:
        count_parallel(tally, plan)
