"""Which claims are made of a spec."""

from dataclasses import replace

from neurochip.chip_spec.bus import full_rate_credits
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.formal.adapter import watch_adapter
from neurochip.rtl.formal.link import watch_link
from neurochip.rtl.formal.monitor import Monitor


def monitors_of(spec: Spec) -> list[Monitor]:
    """One for each stage and each link, and one for the stream adapter if there is a bus."""
    plan = ChipPlan(spec)
    monitors = {name: Monitor() for name in plan.stages}
    for name, stage in plan.stages.items():
        kind = stage.stage.kind
        kind.load("claims")(monitors[name], kind.load("core")(stage))
    for place, link in reversed(list(enumerate(plan.links))):
        name = " + ".join(list(plan.stages)[place:])
        watch_link(monitors.setdefault(name, Monitor()), link)
    if plan.links:
        for name, monitor in monitors.items():
            monitor.claims = [replace(c, name=f"{name}: {c.name}") for c in monitor.claims]
    if spec.bus:
        credits = full_rate_credits(plan.latency_cycles, plan.spacing_cycles)
        watch_adapter(monitors.setdefault("bus", Monitor()), credits, plan.packet_words)
    return list(monitors.values())
