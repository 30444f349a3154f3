"""Claims about the encoder for pictures."""

from amaranth import Value

from neurochip.rtl.encoder.pixels.core import PixelsCore
from neurochip.rtl.formal.monitor import Monitor, implies
from neurochip.rtl.formal.streams import watch_streams


def watch(monitor: Monitor, core: PixelsCore) -> None:
    monitor.drive(core)
    pixels, latency, result = core.plan.pixels, core.plan.latency_cycles, core.o.payload
    y, x = core.position.position.rows
    inside = (y < pixels.height) & (x < pixels.width)
    if pixels.parts > 1:
        inside &= implies(core.o.valid, result.part <= pixels.parts)
    monitor.claim("the position stays within the picture", inside, x != 0, "a pixel is counted")

    # The RAM is never cleared, so this is what keeps one picture out of the next.
    ended = core.i.valid & core.i.payload.end & ~monitor.reset
    restarted = monitor.past(ended | monitor.reset, 2)
    top = core.o.valid & monitor.past(y == 0, latency - 1)
    older = Value.cast(result.pulses)[len(pixels.planes) :]
    fresh = implies(restarted, (y == 0) & (x == 0)) & implies(top, older == 0)
    name = "after an end or a reset, a picture starts with nothing above it"
    monitor.claim(name, fresh, top & monitor.past(restarted, latency - 1), "a picture starts")
    watch_streams(monitor, core, None)
