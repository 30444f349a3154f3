"""Memories that keep their contents under plain `synth_ice40`.

Yosys 0.71 leaves undefined the bits of a RAM block that no memory uses. It then reorders each
16-bit word of the block with XORs (`share/ice40/brams_map.v`), and an undefined bit wipes out
those that it changes places with. So a memory is padded until each word is used whole or not at
all.

That only holds if Yosys keeps the width, but `opt_mem` drops a column that is never written
and starts alike in every row: padding, or any column once a user ties off `learn` and `forget`.
Such a column is *pinned*: its first bit is given both values in turn, and the pass counts both.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from neurochip.chip_spec.ram_mapping import MODES, Geometry

PIN_ATTRIBUTE = "neurochip_pinned"
_WORD_BITS = 16
_MOST_BLOCKS = 32  # Of any iCE40. Past that, only an ECP5's blocks are worth saving.
_DEPTH_STEPS = 1, 2, 4, 8, *(mode.depth for mode in MODES["ice40"])


@dataclass(frozen=True)
class Padded:
    """A memory as it is declared, and a mask of its pinned columns."""

    width: int
    rows: list[int]
    pinned: int = 0


def padded(geometry: Geometry, init: Sequence[int]) -> Padded:
    """The memory with spare columns of zeros, and spare rows that repeat the first."""
    rows = [*init, *[0] * (geometry.depth - len(init))]
    width, varying = geometry.width, 0
    for row in rows:
        varying |= row ^ rows[0]
    # A ROM may as well lose its constant columns, since it is known now which they are.
    kept = geometry._replace(width=varying.bit_count()) if geometry.rom else geometry
    if (filled := padding_of(kept, has_contents=any(rows))) is None:
        return Padded(width, rows)
    spare = filled.width - kept.width
    first_pinned = 0 if any(rows) and not geometry.rom else width
    rows += rows[:1] * (filled.depth - len(rows))
    return Padded(width + spare, rows, (1 << width + spare) - (1 << first_pinned))


def padding_of(geometry: Geometry, *, has_contents: bool) -> Geometry | None:
    """What the memory is padded to, or `None` if it is left alone and unpinned."""
    if geometry.style == "lut" or not geometry.width or geometry.mode("ice40") is None:
        return None
    filled = _fill(geometry)
    # A bitstream has zeros for undefined bits, so only contents are worth a block of padding.
    return filled if has_contents or not _more_blocks(filled, geometry, MODES) else None


@cache
def _fill(geometry: Geometry) -> Geometry:
    """The padding that takes the fewest more blocks, and then the fewest bits."""
    widths = range(geometry.width, geometry.width + _WORD_BITS)
    depths = {geometry.depth + -geometry.depth % step for step in _DEPTH_STEPS}
    choices = (geometry._replace(width=w, depth=d) for w, d in product(widths, sorted(depths)))
    fits = blocks_of(geometry, "ice40", geometry.width) <= _MOST_BLOCKS
    families = list(MODES) if fits else ["ecp5"]
    return min(
        (c for c in choices if _has_whole_words(c) and _has_whole_words(c._replace(rom=True))),
        key=lambda choice: (_more_blocks(choice, geometry, families), choice.width * choice.depth),
    )


def _has_whole_words(geometry: Geometry) -> bool:
    """A word of a block holds a few rows, of as many columns as the mode is wide."""
    if (mode := geometry.mode("ice40")) is None:
        return True
    banks = geometry.banks(mode)
    shared = banks > 1 and geometry.width % mode.width  # Then a block holds parts of two banks.
    if geometry.depth % (mode.depth if shared else _WORD_BITS // mode.width):
        return False
    # The first and the last bit of a word change places with none.
    return banks * geometry.width % mode.width in ((0, 1, 15) if mode.width == _WORD_BITS else (0,))


def _more_blocks(filled: Geometry, plain: Geometry, families: Iterable[str]) -> int:
    counts = ([blocks_of(each, f, plain.width) for each in (filled, plain)] for f in families)
    return sum(max(after - before, 0) for after, before in counts)


def blocks_of(geometry: Geometry, family: str, columns_read: int, zero_address: int = 0) -> int:
    """Synthesis drops a block that nothing reads."""
    mode = geometry.mode(family)
    if mode is None or mode.kind != "block":
        return 0
    blocks: set[int] = set()
    for bank in geometry.banks_read(mode, zero_address):
        low = bank * geometry.stride(mode)
        blocks.update(range(low // mode.width, (low + columns_read - 1) // mode.width + 1))
    return len(blocks)
