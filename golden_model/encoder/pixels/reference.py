"""The encoder for pictures as docs/models/encoders.md prints it, a pixel at a time."""

from typing import Any

import numpy as np

from neurochip.chip_spec.encoder.pixels.spec import PixelsSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage


class PixelsReference:
    """A `Model` whose words are `pixel` and `end` in, and `pulses` and `part` out.

    y, x      are the row and column of the next pixel
    lines[x]  is the planes of the pixels above it in column x, nearest first
    above[x]  is the brightness of the nearest of those, and `left` that of the pixel before.
              Both are kept only for edges.
    """

    y: int
    x: int
    left: int
    lines: list[list[int]]
    above: list[int]

    def __init__(self, stage: Stage[PixelsSpec]) -> None:
        self.pixels = stage.table
        self.reset()

    def tick(self, pixel: Any, end: bool) -> tuple[list[int], int]:
        pixels, y, x = self.pixels, self.y, self.x
        red, green, blue = pixel if pixels.colour else [pixel] * 3
        brightness = (red + 2 * green + blue) // 4

        planes = [brightness > level for level in pixels.levels]
        if (edge := pixels.edge) is not None:
            left = self.left if x else brightness
            above = self.above[x] if y else brightness
            for neighbour in left, above:
                planes += [brightness > neighbour + edge, neighbour > brightness + edge]
            self.left = self.above[x] = brightness
        if (tint := pixels.tint) is not None:
            for other in red, blue:
                planes += [other > green + tint, green > other + tint]

        pulses = [*map(int, planes), *self.lines[x]]
        self.lines[x] = pulses[: -len(planes)]

        down, across = pixels.region(0, y), pixels.region(1, x)
        part = pixels.parts if down is None or across is None else down * pixels.regions[1] + across

        self.x += 1
        if self.x == pixels.width:
            self.y, self.x, self.left = y + 1, 0, 0
        if end or self.y == pixels.height:
            self.reset()
        return pulses, part

    def process(self, words: Words) -> Words:
        given = (np.asarray(words[name], int).tolist() for name in ("pixel", "end"))
        ticks = [self.tick(*word) for word in zip(*given, strict=True)]
        pulses = np.array([pulses for pulses, _ in ticks], np.uint8)
        results: Words = {"pulses": pulses.reshape(-1, len(self.pixels.pulses))}
        if self.pixels.parts > 1:
            results["part"] = np.array([part for _, part in ticks], np.uint16)
        return results

    def reset(self) -> None:
        older = len(self.pixels.pulses) - len(self.pixels.planes)
        self.y = self.x = self.left = 0
        self.lines = [[0] * older for _ in range(self.pixels.width)]
        self.above = [0] * self.pixels.width

    def forget(self) -> None:
        """An encoder learns nothing."""

    def state(self) -> StageState:
        return {
            "position": np.array([self.y, self.x], np.int32),
            "left": np.array([self.left], np.int32),
            "lines": np.array(self.lines, np.uint8),
            "above": np.array(self.above, np.int32),
        }

    def restore(self, state: StageState) -> None:
        self.y, self.x = state["position"].tolist()
        [self.left] = state["left"].tolist()
        self.lines, self.above = state["lines"].tolist(), state["above"].tolist()
