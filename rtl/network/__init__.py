"""The two architectures of a network."""

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.chip_spec.network.layer import LayerPlan
from neurochip.chip_spec.network.parallel import ParallelPlan
from neurochip.rtl.network.folded import FoldedCore
from neurochip.rtl.network.layer import LayerCore
from neurochip.rtl.network.parallel import ParallelCore


def network_core(
    plan: FoldedPlan | LayerPlan | ParallelPlan,
) -> FoldedCore | LayerCore | ParallelCore:
    if isinstance(plan, LayerPlan):
        return LayerCore(plan)
    return FoldedCore(plan) if isinstance(plan, FoldedPlan) else ParallelCore(plan)
