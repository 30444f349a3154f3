"""The knowledge base: which cells have become images, and what each promises."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.forming.plan import FormingPlan
from neurochip.chip_spec.controller.forming.spec import MAX_STRENGTH
from neurochip.rtl.controller.arithmetic import saturate
from neurochip.rtl.controller.forming.scanner import cells
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered


def totals(plan: FormingPlan) -> data.ArrayLayout:
    return data.ArrayLayout(signed(plan.controller.total_bits), plan.actions)


def changes(plan: FormingPlan) -> data.ArrayLayout:
    return data.ArrayLayout(signed(plan.controller.promise_bits + 2), plan.actions)


class Images(Block):
    """Holds the images that have formed, and takes one cell in each clock.

    A cell's row is read, and written back `WRITE_CYCLES` later if its purpose says so. No two
    grids share a row, so a scan needs no forwarding. Reset keeps the RAM and `formed`.

    Ports
    -----
    cells
        Those to `change` add `changes` to their image's promises. The others add its promises to
        `totals`, and those to `notice` also count as having occurred.
    changes
        Read `CHANGE_CYCLES` after each cell.
    clear, totals, recognised
        Pulse `clear` to start again from the hope and from no images.
    formed
        How many rows hold an image.
    erasing, erased_row
        Blank that row.
    """

    cells: Any
    changes: Any
    clear: Signal
    totals: Any
    recognised: Signal
    formed: Signal
    erasing: Signal
    erased_row: Signal

    def __init__(self, plan: FormingPlan) -> None:
        super().__init__(
            {
                "cells": In(cells(plan)),
                "changes": In(changes(plan)),
                **dict.fromkeys(("clear", "erasing"), In(1)),
                "erased_row": In(range(plan.sweep_cycles)),
                "totals": Out(totals(plan)),
                **{name: Out(plan.result[name].bits) for name in ("recognised", "formed")},
            }
        )
        self.plan, self.ram = plan, self.add_ram(plan.ram("images"))
        self.census = self.add_registers(plan.registers("census"))

    def build(self, m: Module) -> None:
        plan, ram, layout = self.plan, self.ram, struct(self.plan.place)
        m.d.comb += ram.read.addr.eq(self.cells.payload.row)
        read = registered(m, layout(ram.read.data), "read_place")
        asked = delayed(m, self.cells.payload, 2, "asked")

        promises = [
            registered(m, promise + Mux(asked.purpose.change, change, 0), f"promise_{action}")
            for action, (promise, change) in enumerate(
                zip(read.promises, self.changes, strict=True)
            )
        ]
        same = registered(m, read.key == asked.key, "same")
        held, cell = registered(m, read, "held_place"), registered(m, asked, "cell")
        valid = delayed(m, self.cells.valid, 3, "valid", reset=True)
        present = valid & same & held.established
        self._total(m, present & ~cell.purpose.change, held.promises)

        new: Any = Signal(layout, name="new_place", reset_less=True)
        m.d.sync += new.eq(held)
        for kept, promise in zip(new.promises, promises, strict=True):
            m.d.sync += kept.eq(saturate(promise, plan.controller.promise_bits))
        with m.If(cell.purpose.notice):
            self._notice(m, held, new, same, cell.key)
        writes = valid & cell.purpose.notice | present & cell.purpose.change
        writing = registered(m, writes, "writing", reset=True)
        row, was = (
            registered(m, cell.row, "row"),
            registered(m, held.established, "was_established"),
        )

        formed = self.census[0]
        m.d.comb += self.formed.eq(formed)
        with m.If(self.erasing):
            m.d.comb += ram.write.addr.eq(self.erased_row)
            m.d.comb += ram.write.en.eq(self.erased_row < ram.plan.depth)
            m.d.sync += formed.eq(0)
        with m.Else():
            m.d.comb += [ram.write.addr.eq(row), ram.write.en.eq(writing), ram.write.data.eq(new)]
            with m.If(writing & (was != new.established)):
                m.d.sync += formed.eq(formed + Mux(was, -1, 1))

    def _total(self, m: Module, counts: Any, promises: Any) -> None:
        recognised = Signal.like(self.recognised, name="images_present", reset_less=True)
        sums = Signal(totals(self.plan), reset_less=True)
        m.d.comb += [self.totals.eq(sums), self.recognised.eq(recognised)]
        with m.If(self.clear):
            m.d.sync += [total.eq(self.plan.controller.hope_promise) for total in sums]
            m.d.sync += recognised.eq(0)
        with m.Elif(counts):
            m.d.sync += [t.eq(t + promise) for t, promise in zip(sums, promises, strict=True)]
            m.d.sync += recognised.eq(recognised + 1)

    def _notice(self, m: Module, held: Any, new: Any, same: Any, key: Any) -> None:
        """A cell that recurs gains its place. One that holds it is worn down by its rivals."""
        form_at = self.plan.controller.form_at
        with m.If(same):
            m.d.sync += new.strength.eq(held.strength + (held.strength != MAX_STRENGTH))
            m.d.sync += new.established.eq(held.established | (held.strength >= form_at - 1))
        with m.Elif(held.established & (held.strength > 1)):
            m.d.sync += new.strength.eq(held.strength - 1)
        with m.Else():
            m.d.sync += [new.key.eq(key), new.strength.eq(1), new.promises.eq(0)]
            m.d.sync += new.established.eq(form_at == 1)
