"""A chip's stores as the registers and memories of its Verilog, which a simulator finds by name."""

from collections.abc import Collection, Iterator, Mapping

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stores import RamStore, Rows, Store
from neurochip.sim.device import Cell, Dut


def peek_rows(
    plan: ChipPlan, device: Dut, names: Mapping[Cell, str], stages: Collection[str] = ()
) -> dict[str, Rows]:
    """The contents of the stores of those stages, or of all."""

    def peek(stage: str, name: str, rows: int | None) -> list[int]:
        if (stage, name) not in names:
            raise InputError(f"the Verilog has no {name}, so it was not made from this spec")
        return device.peek(names[stage, name], rows)

    def contents(stage: str, store: Store) -> list[int]:
        if not isinstance(store, RamStore):
            rows = zip(store.row_names, store.widths, strict=True)
            return [peek(stage, name, None)[0] if width else 0 for name, width in rows]
        parts = [
            [value << bits.start for value in peek(stage, name, store.depth)]
            for name, bits in store.slices.items()
        ]
        return [sum(row) for row in zip([0] * store.depth, *parts, strict=True)]

    return {
        stage: {name: contents(stage, store) for name, store in plan.stages[stage].stores.items()}
        for stage in stages or plan.stages
    }


def cells_of(plan: ChipPlan, rows: Mapping[str, Rows]) -> Iterator[tuple[Cell, bool, list[int]]]:
    """Each register and memory, whether it is a memory, and its share of `rows`."""
    for stage in rows:
        for store in plan.stages[stage].stores.values():
            values = rows[stage][store.name]
            if isinstance(store, RamStore):
                for name, bits in store.slices.items():
                    share = [value % (1 << bits.stop) >> bits.start for value in values]
                    yield from (((stage, copy), True, share) for copy in store.copies(name))
            else:
                for name, width, value in zip(store.row_names, store.widths, values, strict=True):
                    if width:
                        yield (stage, name), False, [value]
