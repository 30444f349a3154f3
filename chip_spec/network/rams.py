"""The RAMs of a folded core, shaped for the blocks that synthesis will put them in."""

from collections.abc import Iterable
from dataclasses import replace

from neurochip.chip_spec.network.tables import FoldedSizes
from neurochip.chip_spec.ram_mapping import Geometry
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.words import levels

ICE40_BLOCKS = 32
"""Those of the largest iCE40."""
_LUT_RAM_ROWS = 16
_FEW_SPIKES = 64  # Rows. More of them in LUT RAM would crowd out the histories.


def rams_of(sizes: FoldedSizes) -> dict[str, RamStore]:
    """Without their contents. `spikes` is there only for several lanes."""
    lanes, slots = sizes.lanes, sizes.slots
    history = RamStore(
        "history", sizes.history_lanes * sizes.history_bits, sizes.history_slots, style="block"
    )
    # A slot reads its own history. Without feedback only an input has one, and borrows a port.
    histories = [replace(history, read_ports=sizes.reads + sizes.feedback)] + [
        replace(history, name=f"history_{lane}", read_ports=sizes.reads) for lane in range(1, lanes)
    ]
    wiring = RamStore("wiring", lanes * sizes.wiring.size, slots)
    others = [
        RamStore("counts", lanes * sizes.count_bits, slots, learned=True),
        RamStore("recovering", lanes * sizes.recovery_bits, slots),
        RamStore("profiles", sizes.profile.size, 1 << sizes.profile_bits, read_ports=lanes),
    ]
    if lanes > 1:
        rows = slots - sizes.inputs
        others += [RamStore("spikes", lanes, rows, style="block" if rows > _FEW_SPIKES else "auto")]

    # Left to choose, Yosys forgets the multiplexers that flip-flops need for so many readers. So it
    # may choose only for a few rows, or if it will take LUT RAM in a core too large for an iCE40.
    mode = _geometry(replace(histories[0], style="auto")).mode("ecp5")
    large = cells([wiring, *histories, *others], "ice40", "block") > ICE40_BLOCKS
    if history.depth <= _LUT_RAM_ROWS or (large and mode and mode.kind == "lut"):
        histories = [replace(copy, style="auto") for copy in histories]
    return {ram.name: _sliced(ram) for ram in (wiring, *histories, *others)}


def cells(rams: Iterable[RamStore], family: str, kind: str) -> int:
    """The RAM blocks, or the LUT RAMs, that these take."""
    used = 0
    for ram in rams:
        for name, bits in ram.slices.items():
            for ports in ram.copies(name).values():
                width, reads = len(range(ram.width)[bits]), ports.stop - ports.start
                part = _geometry(ram)._replace(width=width, read_ports=reads)
                if (mode := part.mode(family)) and mode.kind == kind:
                    used += reads * part.cells(mode)
    return used


def _geometry(ram: RamStore) -> Geometry:
    return Geometry(ram.width, max(ram.depth, 2), ram.read_ports, ram.style)


def _sliced(ram: RamStore) -> RamStore:
    """In slices of which a block holds every row, so that no multiplexer follows its slow output.

    They are as wide as Yosys keeps that way, since its time grows with the rows of all slices.
    Past 8,192 rows a block would hold one bit of each, and the table is left whole.
    """
    if not 2048 < ram.depth <= 8192:
        return ram

    def unbanked(width: int) -> bool:
        part = _geometry(ram)._replace(width=width)
        return (mode := part.mode("ecp5")) is not None and part.banks(mode) == 1

    step = 16384 >> levels(ram.depth)
    widths = (w for w in range(32, step, -step) if unbanked(w) and unbanked(ram.width % w or w))
    return replace(ram, slice_width=next(widths, step))
