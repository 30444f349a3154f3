"""The grids: from the sensors' levels to the row and key of each grid's present cell."""

from functools import reduce
from operator import or_, xor
from typing import Any

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.forming.grids import SPREAD, Axis
from neurochip.chip_spec.controller.forming.plan import SCAN_CYCLES, FormingPlan
from neurochip.chip_spec.words import levels
from neurochip.rtl.lib.logic import delayed, registered, select
from neurochip.rtl.lib.storage import address_bits
from neurochip.rtl.lib.table import looked_up

PURPOSE = data.StructLayout({"notice": 1, "change": 1})
"""What a scan is for, besides reading: to let its cells recur, or to change their promises."""


def cells(plan: FormingPlan) -> wiring.Signature:
    cell = {"row": address_bits(plan.ram("images")), "key": plan.key_bits, "purpose": PURPOSE}
    return stream.Signature(data.StructLayout(cell), always_ready=True)


class Scanner(wiring.Component):
    """Names the present cell of one grid in each clock. The grids' shapes are tables in logic.

    Ports
    -----
    start, purpose
        Pulse to scan every grid, no sooner than as many clocks after the last pulse as there are
        grids. The first cell comes `SCAN_CYCLES` later.
    levels
        For grid g, read 2 + g clocks after `start`.
    cells
        Each cell's row and key, with the purpose of its scan.
    """

    start: Signal
    purpose: Any
    levels: Any
    cells: Any

    def __init__(self, plan: FormingPlan) -> None:
        self.plan = plan
        sensed = data.ArrayLayout(max(plan.level_bits), len(plan.level_bits))
        super().__init__(
            {
                "start": In(1),
                "purpose": In(PURPOSE),
                "levels": In(sensed),
                "cells": Out(cells(plan)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, plan = Module(), self.plan
        running = Signal()
        grid = Signal(max(1, levels(plan.grids)), reset_less=True)
        purpose = Signal(PURPOSE, name="scan_purpose", reset_less=True)
        with m.If(self.start):
            m.d.sync += [running.eq(1), grid.eq(0), purpose.eq(self.purpose)]
        with m.Elif(running):
            m.d.sync += [running.eq(grid != plan.grids - 1), grid.eq(grid + 1)]
        self._grid_at = [grid]
        for stage in range(1, SCAN_CYCLES - 2):
            self._grid_at.append(registered(m, self._grid_at[-1], f"grid_{stage}"))

        regions = plan.regions
        cell = Signal(max(region.cell_bits for region in regions), reset_less=True)
        slots = range(max(len(region.axes) for region in regions))
        m.d.sync += cell.eq(reduce(or_, (self._band(m, slot) for slot in slots)))

        key = Signal(plan.key_bits, reset_less=True)
        place_bits = [region.place_bits for region in regions]
        m.d.sync += key.eq(cell >> self._constant(m, place_bits, 6, "place_bits"))
        spread = (key.shift_left(shift) for shift in SPREAD if -shift < len(key))
        scattered = reduce(xor, spread, registered(m, cell, "keyed_cell"))
        mask = self._constant(m, [(1 << bits) - 1 for bits in place_bits], 7, "place_mask")
        first = self._constant(m, [region.first for region in regions], 7, "first_row")

        found = Signal.like(self.cells.payload.row, name="row", reset_less=True)
        m.d.sync += found.eq(first + (scattered[: len(mask)] & mask))
        m.d.comb += [
            self.cells.valid.eq(delayed(m, running, SCAN_CYCLES - 1, "running", reset=True)),
            self.cells.payload.purpose.eq(delayed(m, purpose, SCAN_CYCLES - 1, "purpose")),
            self.cells.payload.row.eq(found),
            self.cells.payload.key.eq(registered(m, key, "found_key")),
        ]
        return m

    def _constant(self, m: Module, values: list[int], stage: int, name: str) -> Value:
        """Each grid's value, in the clock in which that grid is at `stage` of the pipeline."""
        if len(set(values)) == 1:
            return Value.cast(values[0])
        return Value.cast(registered(m, looked_up(values, self._grid_at[stage - 1]), name))

    def _band(self, m: Module, slot: int) -> Value:
        """The band on each grid's axis of this number, at its position in the cell."""
        regions, width = self.plan.regions, len(self.levels[0]) + 2
        spare = next(r.axes[slot] for r in regions if slot < len(r.axes))._replace(bits=0)
        axes: list[Axis] = [r.axes[slot] if slot < len(r.axes) else spare for r in regions]

        def constant(values: list[int], stage: int, name: str) -> Value:
            return self._constant(m, values, stage, f"{name}_{slot}")

        sensors = sorted({axis.sensor for axis in axes})
        chosen = constant([sensors.index(axis.sensor) for axis in axes], 1, "sensor")
        level = registered(m, select((self.levels[n] for n in sensors), chosen), f"level_{slot}")
        moved = Signal(signed(width), name=f"moved_{slot}", reset_less=True)
        m.d.sync += moved.eq(level + constant([a.offset % (1 << width) for a in axes], 2, "offset"))
        shifted = moved >> constant([axis.shift for axis in axes], 3, "shift")
        shifted = registered(m, shifted, f"shifted_{slot}")
        top = constant([(1 << axis.bits) - 1 for axis in axes], 4, "top")
        band = Signal(max(axis.bits for axis in axes), name=f"band_{slot}", reset_less=True)
        over = (shifted[:-1] | top) != top
        m.d.sync += band.eq(Mux(shifted[-1], 0, Mux(over, top, shifted)))
        return band << constant([axis.position for axis in axes], 5, "position")
