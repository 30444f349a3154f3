"""Which core implements a spec."""

from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.core import Core


def core_of(spec: Spec, *, state: State | None = None, access: bool = False) -> Core:
    """The bare core, with `state` built in, and with a state port if `access` is set."""
    if spec.kind == "automaton":
        from neurochip.rtl.automaton import AutomatonCore

        return AutomatonCore(spec, state=state, access=access)
    if spec.kind == "controller":
        from neurochip.rtl.controller import ControllerCore

        return ControllerCore(spec, state=state, access=access)
    from neurochip.rtl.network import network_core

    return network_core(spec, state=state, access=access)
