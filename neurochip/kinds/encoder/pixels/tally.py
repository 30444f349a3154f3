"""The parts of `rtl/encoder/pixels/`."""

from neurochip.chip_spec.encoder.pixels.plan import PixelsPlan
from neurochip.chip_spec.encoder.pixels.spec import PIXEL_BITS
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, groups


def count(tally: Tally, plan: PixelsPlan) -> None:
    pixels, position = plan.pixels, plan.registers("position")
    tally.add("pixels.position", 4 + 1.2 * position.bits, position.bits + 1)
    if pixels.parts > 1:
        bits = plan.result["part"].bits
        tables = groups(pixels.height, 16) + groups(pixels.width, 16)
        tally.add("pixels.regions", bits * (2 + tables), 3 * bits)
    levels = len(pixels.levels)
    tally.add("pixels.levels", PIXEL_BITS * levels, PIXEL_BITS + levels)
    if pixels.edge is not None:
        tally.add("pixels.edges", 9 * PIXEL_BITS, 5 * PIXEL_BITS + 3)
    if pixels.colour:
        tally.add("pixels.tints", 10 * PIXEL_BITS, 2 * PIXEL_BITS + 6)
    tally.add("pixels.pulses", flip_flops=len(pixels.pulses))
    if plan.line.size:
        tally.add("pixels.lines", plan.line["lines"].bits, position.widths[1] + 1)
        count_ram(tally, plan.ram("lines"))
