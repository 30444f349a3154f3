"""Which golden model runs a spec."""

from neurochip.chip_spec.engine import Engine
from neurochip.chip_spec.spec import Spec


def model_of(spec: Spec) -> Engine:
    """A blank golden model. Only the one that is needed is imported, as numba loads slowly."""
    if spec.kind == "automaton":
        from neurochip.golden_model.automaton import AutomatonModel

        return AutomatonModel(spec)
    if spec.kind == "controller":
        from neurochip.golden_model.controller import ControllerModel

        return ControllerModel(spec)
    from neurochip.golden_model.network import NetworkModel

    return NetworkModel(spec)
