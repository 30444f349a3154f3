"""The two architectures of a network."""

from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.core import Core
from neurochip.rtl.network.folded import FoldedCore
from neurochip.rtl.network.parallel import ParallelCore


def network_core(spec: Spec, *, state: State | None = None, access: bool = False) -> Core:
    """The core that the spec's `architecture` asks for."""
    assert spec.network is not None
    architecture = FoldedCore if spec.network.architecture == "folded" else ParallelCore
    return architecture(spec, state=state, access=access)
