"""What a memory takes where Yosys will put it."""

from collections.abc import Sequence
from operator import mul

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.ram_mapping import Geometry
from neurochip.chip_spec.ram_padding import blocks_of, padding_of
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.tables import varying
from neurochip.flow.quick.tally import Tally, groups, mux_luts
from neurochip.toolchain.devices import NO_LUT_RAM

_LUTS_A_LUT_RAM = 6
_SHALLOW_ROWS = 8


def count_ram(
    tally: Tally,
    store: RamStore,
    *,
    reads: Sequence[int] = (),
    rows_read: Sequence[int] = (),
    zero_address: int = 0,
    reads_old: bool = False,
    twin: bool = False,
    unwritten: bool = False,
    padded: bool = True,
) -> None:
    """Add a memory. `reads` has, for each read port, how many of the low bits it uses.

    `rows_read` has how many rows each can address, where that is not all.
    `zero_address` is a mask of the bits of the read address that are always 0.
    A `twin` is written just as an earlier memory is, so in flip-flops the two are one.
    An `unwritten` one is declared as a RAM, but synthesis finds that it is a ROM.
    Every store is `padded`, but a bus's queues are not.
    """
    if store.style == "lut" and tally.family == "ice40":
        raise InputError(NO_LUT_RAM)
    reads = reads or [store.width] * store.read_ports
    rom = store.rom and not tally.access
    has_contents = any(store.init) or (store.learned and tally.with_state)
    for name, columns in store.slices.items():
        low, bits = columns.start, len(range(store.width)[columns])
        rows = [(row >> low) % (1 << bits) for row in store.init] if rom or unwritten else []
        if rom:  # It loses its constant columns.
            bits = varying(rows).bit_count()
        for ports in store.copies(name).values():
            used = [min(max(read - low, 0), bits) for read in reads[ports]]
            memory = Geometry(bits, max(store.depth, 2), len(used), store.style, rom, reads_old)
            if padded:
                memory = padding_of(memory, has_contents=has_contents) or memory
            memory = memory._replace(rom=rom or unwritten)
            if memory.rom and not (bits and memory.mode(tally.family)):
                for _ in used:
                    tally.table("memory.table", rows, 1)
            else:
                addressed = groups(memory.depth, 1 << zero_address.bit_count())
                reached = rows_read[ports] or [addressed] * len(used)
                _count(tally, memory, used, reached, zero_address, twin or ports.start > 0)


def _count(
    tally: Tally,
    memory: Geometry,
    reads: list[int],
    rows_read: Sequence[int],
    zero_address: int,
    twin: bool,
) -> None:
    """Yosys prices a whole copy for each read port, and trims them afterwards."""
    mode, read_bits = memory.mode(tally.family), sum(reads)
    if mode is None:
        bits = max(reads) * memory.depth * (not twin)
        muxes = (mux_luts(min(rows, memory.depth)) for rows in rows_read)
        part = "memory.logic" if memory.depth >= _SHALLOW_ROWS else "memory.shallow_logic"
        tally.add(part, sum(map(mul, reads, muxes)), bits + read_bits)
        tally.add("memory.decode", 1.2 * memory.depth * bool(bits))
    else:
        banks = len(memory.banks_read(mode, zero_address))
        tally.add("memory.banks", read_bits * mux_luts(banks) + (banks if banks > 1 else 0))
        if mode.kind == "lut":
            kept = memory._replace(depth=banks * mode.depth)
            cells = sum(kept._replace(width=width).cells(mode) for width in reads)
            tally.lut_rams += cells
            tally.add("memory.lut_ram", _LUTS_A_LUT_RAM * cells, read_bits)
        else:
            for columns in filter(None, reads):
                tally.ram_blocks += blocks_of(memory, tally.family, columns, zero_address)
            tally.add("memory.banks", flip_flops=len(reads) * levels(banks))
            held = memory.reads_old * (memory.width + levels(memory.depth))
            tally.add("memory.collisions", held, held + memory.reads_old * memory.width)
