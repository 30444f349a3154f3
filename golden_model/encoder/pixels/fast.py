"""The encoder for pictures, compiled."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.pixels.spec import PIXEL_BITS, PixelsSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.jit import compiled
from neurochip.golden_model.limits import check_limits

Array = NDArray[Any]
uint64: Any = types.uint64  # An unsigned index spares numba its check for negative ones.

_OFF = -1
_WHITE = (1 << PIXEL_BITS) - 1


@compiled(nogil=True, _nrt=False)
def _run(
    samples: Array,
    end: Array,
    settings: tuple[Array, int, int, Array],
    state: tuple[Array, Array, Array, Array],
    pulses: Array,
    part: Array,
) -> None:
    """`samples` has a column for brightness, or three for colour."""
    levels, edge, tint, parts = settings
    position, left, lines, above = state
    y, x, (height, width) = position[0], position[1], parts.shape
    older = uint64(lines.shape[1])
    planes = uint64(pulses.shape[1]) - older
    for t in range(uint64(len(samples))):
        column, plane = uint64(x), len(levels)
        brightness = np.int32(samples[t, 0])
        if tint != _OFF:
            red, green, blue = brightness, np.int32(samples[t, 1]), np.int32(samples[t, 2])
            brightness = np.int32(red + 2 * green + blue >> 2)
            first = plane + 4 * (edge != _OFF)
            pulses[t, first], pulses[t, first + 1] = red - green > tint, green - red > tint
            pulses[t, first + 2], pulses[t, first + 3] = blue - green > tint, green - blue > tint
        for level in range(uint64(len(levels))):
            pulses[t, level] = brightness > levels[level]
        if edge != _OFF:
            across, down = (brightness - left[0]) * (x > 0), (brightness - above[column]) * (y > 0)
            pulses[t, plane], pulses[t, plane + 1] = across > edge, -across > edge
            pulses[t, plane + 2], pulses[t, plane + 3] = down > edge, -down > edge
            left[0] = above[column] = brightness

        for k in range(older):
            pulses[t, planes + k] = lines[column, k]
            lines[column, k] = pulses[t, k]
        part[t] = parts[uint64(y), column]

        x += 1
        if x == width:
            y, x, left[0] = y + 1, 0, 0
        if end[t] or y == height:
            y = x = left[0] = 0
            lines[:] = 0
            above[:] = 0
    position[0], position[1] = y, x


class PixelsModel:
    """A `Model` with the words and the state of `PixelsReference`."""

    def __init__(self, stage: Stage[PixelsSpec]) -> None:
        self.pixels = pixels = stage.table
        steps = (_OFF if step is None else step for step in (pixels.edge, pixels.tint))
        self._settings: Any = np.array(pixels.levels, np.int32), *steps, _parts(pixels)
        self._state: StageState = {
            "position": np.zeros(2, np.int32),
            "left": np.zeros(1, np.int32),
            "lines": np.zeros((pixels.width, len(pixels.pulses) - len(pixels.planes)), np.uint8),
            "above": np.zeros(pixels.width, np.int32),
        }

    def process(self, words: Words) -> Words:
        pixels, samples = self.pixels, np.asarray(words["pixel"])
        end = np.ascontiguousarray(words["end"], np.uint8)
        if samples.shape != (len(end), 3)[: 1 + pixels.colour]:
            raise InputError(f"pixel must be (words,{' 3' * pixels.colour})")
        if samples.dtype != np.uint8 and np.any((samples < 0) | (samples > _WHITE)):
            raise InputError(f"a pixel must be from 0 to {_WHITE}")
        samples = np.ascontiguousarray(samples if pixels.colour else samples[:, None], np.uint8)
        pulses = np.empty((len(end), len(pixels.pulses)), np.uint8)
        part = np.empty(len(end), np.uint16)
        state: Any = tuple(self._state.values())
        _run(samples, end, self._settings, state, pulses, part)
        return {"pulses": pulses, "part": part} if pixels.parts > 1 else {"pulses": pulses}

    def reset(self) -> None:
        for array in self._state.values():
            array[:] = 0

    def forget(self) -> None:
        """An encoder learns nothing."""

    def state(self) -> StageState:
        return {name: array.copy() for name, array in self._state.items()}

    def restore(self, state: StageState) -> None:
        pixels, (y, x) = self.pixels, state["position"]
        seen = np.arange(pixels.width) < (pixels.width if y else x)
        white = _WHITE * (pixels.edge is not None)
        limits = {
            "position": np.array([pixels.height, pixels.width]) - 1,
            "left": white * (x > 0),
            "lines": seen[:, None],
            "above": white * seen,
        }
        check_limits(state, {name: (0, most) for name, most in limits.items()})
        for name, array in self._state.items():
            array[:] = state[name]


def _parts(pixels: PixelsSpec) -> NDArray[np.uint16]:
    """The part of each pixel of the picture."""
    down, across = (
        np.arange(places) * regions // places
        for places, regions in zip(pixels.places, pixels.regions, strict=True)
    )
    parts = np.full((pixels.height, pixels.width), pixels.parts, np.uint16)
    parts[-len(down) :, -len(across) :] = down[:, None] * pixels.regions[1] + across
    return parts
