"""The parts of `rtl/encoder/pixels/`."""

from neurochip.chip_spec.encoder.pixels.plan import PixelsPlan
from neurochip.chip_spec.encoder.pixels.spec import EDGES, PIXEL_BITS, TINTS, PixelsSpec
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tables import as_selected
from neurochip.flow.quick.tally import Tally, gate_luts

_SIGNED_BITS = PIXEL_BITS + 1


def count(tally: Tally, plan: PixelsPlan) -> None:
    pixels = plan.pixels
    read = [name.rsplit(".", 1) for name in pixels.pulses if name not in tally.unread]
    heights = {plane: int(up) for plane, up in read}
    """For each plane in use, how far up it is read."""
    if tally.access and pixels.window[0] > 1:
        heights = dict.fromkeys(pixels.planes, pixels.window[0] - 1)
    older, edges = sum(heights.values()), heights.keys() & EDGES
    remembers = plan.line.size and (older or tally.access or edges & {*EDGES[2:]})
    placed = pixels.parts > 1 and "part" not in tally.unread

    tally.add("pixels.control", 1, 3 + len(read))
    if placed or remembers or edges or tally.access:
        tally.counter(pixels.width, waits=True)
        tally.add("pixels.control", 2, 1)
    if placed or remembers or tally.access:
        tally.counter(pixels.height, waits=True)
    if placed:
        _count_regions(tally, pixels)
    if remembers:
        count_ram(tally, plan.ram("lines"))
        # The oldest line is masked by its flip-flops' reset.
        masks = older - sum(map(bool, heights.values()))
        tally.add(
            "pixels.lines", masks + gate_luts(levels(pixels.height)), 1 + levels(pixels.width)
        )
    _count_planes(tally, pixels, set(heights))


def _count_regions(tally: Tally, pixels: PixelsSpec) -> None:
    bits, varying = pixels.parts.bit_length(), []
    for axis, length, scale in (0, pixels.height, pixels.regions[1]), (1, pixels.width, 1):
        regions = (pixels.region(axis, place) for place in range(length))
        rows = [0 if region is None else region * scale | 1 << bits for region in regions]
        varying.append(tally.table("pixels.regions", as_selected(rows), 1))
    # Rows of a power of two put the two numbers side by side, with no carry between them.
    if pixels.regions[0] > 1 and pixels.regions[1].bit_count() > 1:
        tally.adder(bits)
    outside = max(pixels.window) > 1
    tally.add("pixels.regions", outside, bits if outside else levels(pixels.parts))


def _count_planes(tally: Tally, pixels: PixelsSpec, planes: set[str]) -> None:
    used = [level for level in pixels.levels if f"over_{level}" in planes]
    for level in used:
        tally.threshold(PIXEL_BITS, level + 1, exceeds=True)
    edges, tints = len(planes & {*EDGES}), len(planes & {*TINTS})
    tally.add("pixels.planes", flip_flops=len(used) + tints + PIXEL_BITS * bool(used or edges))
    if edges:
        tally.adder(_SIGNED_BITS, min(edges, 2) * bool(pixels.edge))
        tally.comparison(_SIGNED_BITS, edges, inverted=PIXEL_BITS // 4)
        tally.equality(PIXEL_BITS, len(planes & {*EDGES[1::2]}))
        bounds = 2 * _SIGNED_BITS * bool(pixels.edge)
        tally.add("pixels.edges", 1, 3 * PIXEL_BITS + bounds + 1)
    if pixels.tint is not None:
        tally.sum([PIXEL_BITS] * 3, PIXEL_BITS + 2, bool(used or edges))
        colours = sum(bool(planes & {*pair}) for pair in (TINTS[:2], TINTS[2:]))
        tally.adder(_SIGNED_BITS, colours, inverted=PIXEL_BITS // 2)
        for name in planes & {*TINTS}:
            over = TINTS.index(name) % 2 == 0
            tally.threshold(
                _SIGNED_BITS, (pixels.tint + 1 if over else -pixels.tint) + 256, exceeds=over
            )
        tally.add("pixels.tints", flip_flops=colours * _SIGNED_BITS)
