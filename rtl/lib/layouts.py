"""A plan's layouts as Amaranth's."""

from typing import Any

from amaranth import Shape
from amaranth.lib import data

from neurochip.chip_spec.words import Field, Layout


def struct(layout: Layout) -> data.StructLayout:
    return data.StructLayout({name: shape_of(field) for name, field in layout.items()})


def shape_of(field: Field) -> Any:
    one = Shape(field.shape, field.signed) if isinstance(field.shape, int) else struct(field.shape)
    return one if field.count is None else data.ArrayLayout(one, field.count)
