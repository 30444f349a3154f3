"""Between the model's state and the rows of the controller's own stores."""

from typing import Any

import numpy as np
from amaranth import Shape
from amaranth.lib import data
from numpy.typing import NDArray

from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.stores import Rows
from neurochip.rtl.controller.sizes import Sizes


def pack(sizes: Sizes, state: StageState) -> Rows:
    # Python integers, as a row may be wider than 64 bits.
    outcomes = np.zeros(state["gains"].size, object)
    for name, field, _ in _fields(sizes):
        bits = np.array(_unsigned(state[name], Shape(field.width)), object)
        outcomes |= bits << field.offset
    for slot, later in enumerate(state["later"].reshape(-1, sizes.slots).T):
        outcomes |= later.astype(object) << slot * sizes.image.width
    return {
        "tries": state["tries"].ravel().tolist(),
        "outcomes": outcomes.tolist(),
        "weights": _unsigned(state["weights"], sizes.weight),
        "running": [_unsigned(state[name], shape)[0] for name, shape in sizes.running.items()],
        "held_images": state["held_images"].tolist(),
    }


def unpack(sizes: Sizes, rows: Rows) -> StageState:
    width = sizes.image.width
    shape = (sizes.ended, sizes.actions, sizes.controller.memory)
    outcomes = np.array(rows["outcomes"], object).reshape(shape)
    later = [outcomes >> slot * width & (1 << width) - 1 for slot in range(sizes.slots)]
    running = zip(sizes.running.items(), rows["running"], strict=True)
    return {
        "tries": np.array(rows["tries"], np.int16).reshape(shape[:2]),
        **{name: _field(outcomes, field).astype(dtype) for name, field, dtype in _fields(sizes)},
        "later": np.stack(later, axis=-1).astype(np.uint16),
        "weights": _numbers(rows["weights"], sizes.weight),
        **{name: _numbers([row], shape) for (name, shape), row in running},
        "held_images": np.array(rows["held_images"], np.int64),
    }


def _fields(sizes: Sizes) -> list[tuple[str, data.Field, type]]:
    """The arrays that lie in an outcome's row beside its later images."""
    fields = [
        ("gains", sizes.outcome["gain"], np.int32),
        ("gain_fractions", sizes.outcome["gain_fraction"], np.uint8),
        ("extra_steps", sizes.outcome["extra_steps"], np.uint16),
    ]
    return [(name, field, dtype) for name, field, dtype in fields if field.width]


def _field(rows: NDArray[Any], field: data.Field) -> NDArray[np.int64]:
    return _numbers(rows >> field.offset & (1 << field.width) - 1, Shape.cast(field.shape))


def _unsigned(numbers: NDArray[Any], shape: Shape) -> list[int]:
    return (numbers.astype(np.int64).ravel() % (1 << shape.width)).tolist()


def _numbers(rows: Any, shape: Shape) -> NDArray[np.int64]:
    bits = np.array(rows, np.int64)
    return bits - (bits >> (shape.width - 1) << shape.width) if shape.signed else bits
