"""The sweep by which `forget` blanks a controller's RAMs."""

from amaranth import Module, Signal, Value


def erasing_sweep(m: Module, forget: Value, rows: int) -> tuple[Signal, Signal]:
    """Whether a row is being erased, and which. It has no reset, which would leave half undone."""
    erasing = Signal(reset_less=True)
    row = Signal(range(rows), name="erased_row", reset_less=True)
    with m.If(forget):
        m.d.sync += [row.eq(0), erasing.eq(1)]
    with m.Elif(erasing):
        m.d.sync += [row.eq(row + 1), erasing.eq(row != rows - 1)]
    return erasing, row
