"""Between the model's state and the rows of the controller's stores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.stores import Rows
from neurochip.chip_spec.words import Field, Layout

_ARRAYS = {
    "later": ("later", np.uint16),
    "gain": ("gains", np.int32),
    "gain_fraction": ("gain_fractions", np.uint8),
    "extra_steps": ("extra_steps", np.uint16),
}
"""The model's array for each field of an outcome."""


def pack(outcome: Layout, running: Layout, weight_bits: int, state: StageState) -> Rows:
    outcomes = np.zeros(state["gains"].size, object)  # A row may be wider than 64 bits.
    for name, field, low in outcome.placed():
        if width := field.element_bits:
            for index, column in enumerate(state[_ARRAYS[name][0]].reshape(-1, field.length).T):
                outcomes |= _unsigned(column, width).astype(object) << low + index * width
    return {
        "tries": state["tries"].ravel().tolist(),
        "outcomes": outcomes.tolist(),
        "weights": _unsigned(state["weights"], weight_bits).tolist(),
        "running": [_unsigned(state[name], field.bits).item() for name, field in running.items()],
        "held_images": state["held_images"].tolist(),
    }


def unpack(
    outcome: Layout, running: Layout, weight_bits: int, actions: int, rows: Rows
) -> StageState:
    tries = np.array(rows["tries"], np.int16).reshape(-1, actions)
    outcomes = np.array(rows["outcomes"], object).reshape(*tries.shape, -1)
    state: StageState = {"tries": tries}
    for name, field, low in outcome.placed():
        if width := field.element_bits:
            columns = [
                outcomes >> at & (1 << width) - 1 for at in range(low, low + field.bits, width)
            ]
            array, dtype = _ARRAYS[name]
            bits = np.stack(columns, axis=-1) if field.count else columns[0]
            state[array] = _numbers(bits, field).astype(dtype)
    state["weights"] = _numbers(rows["weights"], Field(weight_bits, signed=True))
    for (name, field), row in zip(running.items(), rows["running"], strict=True):
        state[name] = _numbers([row], field)
    return state | {"held_images": np.array(rows["held_images"], np.int64)}


def _unsigned(numbers: NDArray[Any], width: int) -> NDArray[np.int64]:
    return numbers.astype(np.int64) % (1 << width)


def _numbers(rows: Any, field: Field) -> NDArray[np.int64]:
    bits = np.array(rows, np.int64)
    return bits - (bits >> (field.bits - 1) << field.bits) if field.signed else bits
