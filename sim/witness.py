"""Witnesses by simulation: a cover needs only one trace, and it may be too long to solve for."""

import io
import random
from dataclasses import dataclass, field
from typing import Any

from amaranth import Cat, Value
from amaranth.sim import Simulator

from neurochip.rtl.formal.monitor import Monitor

_SPARE_CLOCKS = 32


@dataclass
class Witnesses:
    """By the index of a claim, the clock in which it was first covered or broken, from 1."""

    covered: dict[int, int] = field(default_factory=dict)
    broken: dict[int, int] = field(default_factory=dict)
    waveform: str | None = None
    """The run as the text of a VCD file, if it broke a claim."""


def simulate(monitor: Monitor) -> Witnesses:
    """Offer random words from power-up, for twice the longest span.

    The run is one of those that the solver considers: it ends where an assumption fails.
    """
    design, found = monitor.design(simulated=True), Witnesses()
    claims = range(len(monitor.claims))
    clocks = 2 * max(claim.span for claim in monitor.claims) + _SPARE_CLOCKS
    assumed: Value = getattr(design, "assumed")  # noqa: B009
    broken, covers = (Cat(getattr(design, f"{n}_{k}") for k in claims) for n in ("broken", "cover"))

    async def bench(context: Any) -> None:
        rng = random.Random(0)
        for free in monitor.free:
            usual = rng.getrandbits(len(free.signal)) if free.usual is None else free.usual
            context.set(free.signal, usual)
        changing = Cat(f.signal for f in monitor.free if f.usual is None and not f.constant)
        for clock in range(1, clocks + 1):
            context.set(changing, rng.getrandbits(len(changing)))
            if not context.get(assumed):
                return
            for k in claims:
                if context.get(covers[k]):
                    found.covered.setdefault(k, clock)
                if context.get(broken[k]):
                    found.broken.setdefault(k, clock)
            await context.tick()
            if not found.broken and len(found.covered) == len(claims):
                return

    try:
        simulator = Simulator(design)
    except (SyntaxError, RecursionError):  # Logic too deep for Python is left to the solver.
        return found
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    if found.broken:  # Recording is slow, so only a failing run is played again for it.
        clocks = max(found.broken.values())
        simulator.reset()
        with simulator.write_vcd(text := io.StringIO()):
            simulator.run()
        found.waveform = text.getvalue()
    return found
