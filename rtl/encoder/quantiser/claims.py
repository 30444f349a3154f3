"""Claims about the quantiser's symbols."""

from amaranth import Cat

from neurochip.rtl.encoder.quantiser.core import QuantiserCore
from neurochip.rtl.formal.monitor import Monitor, implies
from neurochip.rtl.formal.streams import watch_streams


def watch(monitor: Monitor, core: QuantiserCore) -> None:
    monitor.drive(core)
    quantiser, symbol = core.plan.quantiser, core.o.payload.symbol
    sample = monitor.past(core.i.payload.sample, core.plan.latency_cycles)
    sides = [(sample >= edge) == (symbol > place) for place, edge in enumerate(quantiser.edges)]
    holds = implies(core.o.valid, Cat(*sides, symbol < quantiser.symbols).all())
    name = "a sample lies between the edges of its symbol"
    monitor.claim(name, holds, core.o.valid & (symbol != 0), "a sample is above the lowest bin")
    watch_streams(monitor, core, None)
