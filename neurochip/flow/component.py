"""The core as an Amaranth component."""

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.loading import load
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.state_file import state_of
from neurochip.rtl.bus.streaming import StreamingCore


def component(spec: Spec | PathLike, state: State | PathLike | None = None) -> StreamingCore:
    """The core with backpressure on both streams, and the learned part of `state` built in.

    A `[bus]` in the spec is left out.
    """
    spec = spec if isinstance(spec, Spec) else load(spec)
    return StreamingCore(ChipPlan(spec, state_of(state, spec)))
