"""Which plan a network's `architecture` asks for."""

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.chip_spec.network.layer import LayerPlan, is_layer
from neurochip.chip_spec.network.parallel import ParallelPlan
from neurochip.chip_spec.network.plan import NetworkPlan
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.words import Layout


def network_plan(stage: Stage[NetworkSpec], fed: Layout) -> NetworkPlan:
    if stage.table.architecture == "parallel":
        return ParallelPlan(stage)
    return LayerPlan(stage) if is_layer(stage) else FoldedPlan(stage)
