"""Which claims are made of a spec."""

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.bus.lossless import full_rate_credits
from neurochip.rtl.formal.monitor import Monitor
from neurochip.rtl.formal.streams import watch_adapter


def monitors_of(spec: Spec) -> list[Monitor]:
    """One for each stage, and one for the stream adapter if there is a bus."""
    plan, monitors = ChipPlan(spec), []
    for stage in plan.stages.values():
        kind = stage.stage.kind
        monitors.append(Monitor())
        kind.load("claims")(monitors[-1], kind.load("core")(stage))
    if spec.bus:
        monitors.append(Monitor())
        credits = full_rate_credits(plan.latency_cycles, plan.spacing_cycles)
        watch_adapter(monitors[-1], credits, plan.packet_words)
    return monitors
