"""The plan of the encoder for pictures."""

import numpy as np

from neurochip.chip_spec.encoder.pixels.spec import PIXEL_BITS, PixelsSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows, Store
from neurochip.chip_spec.words import Field, Layout, from_integers, from_payloads, levels


class PixelsPlan(StagePlan):
    """A pixel a clock. A row of the RAM `lines` holds what one column has seen above the pixel.

    The first row of a picture ignores the RAM, so nothing has to clear it. What is left there from
    before, and `left` at the start of a row, count as 0.
    """

    blocks = "Position", "Planes", "Lines"
    latency_cycles = 3
    stalls_on = ()

    def __init__(self, stage: Stage[PixelsSpec], fed: Layout) -> None:
        self.pixels = pixels = stage.table
        self.kept_bits = PIXEL_BITS * (pixels.edge is not None)
        """Edges alone need the brightness of earlier pixels."""
        older = len(pixels.pulses) - len(pixels.planes)
        self.line = Layout(lines=Field(1, count=older), above=self.kept_bits)
        stores: list[Store] = [
            RegisterStore("position", [levels(pixels.height), levels(pixels.width)], ["y", "x"]),
            RegisterStore("left", [self.kept_bits], reset_less=True),
        ]
        if self.line.size:
            stores.append(RamStore("lines", self.line.size, pixels.width))
        super().__init__(stage, *stores)

        self.summary = f"encoder of pictures {pixels.width} wide and {pixels.height} high"
        self.word = Layout(
            pixel=Field(PIXEL_BITS, "Red, green and blue", count=3)
            if pixels.colour
            else Field(PIXEL_BITS, "Brightness; a picture goes row after row from the top left"),
            end=Field(1, "1 on the last word of an example"),
            learn=Field(1, "Not used by the encoder"),
        )
        note = "Each plane at this pixel, then at each one above it"
        result = {"pulses": Field(1, note, count=len(pixels.pulses))}
        if pixels.parts > 1:
            note = f"The window's region; {pixels.parts} where it sticks out of the picture"
            result["part"] = Field(pixels.parts.bit_length(), note)
        self.result = Layout(**result)
        self.columns = {"pulses": pixels.pulses}

    def pack(self, state: StageState) -> Rows:
        rows = {name: state[name].tolist() for name in ("position", "left")}
        if self.line.size:
            columns = zip(state["lines"].tolist(), state["above"].tolist(), strict=True)
            rows["lines"] = [self.line.pack(lines=lines, above=above) for lines, above in columns]
        return rows

    def unpack(self, rows: Rows) -> StageState:
        (y, x), width = rows["position"], self.pixels.width
        stored = rows.get("lines", [0] * width)
        current = [row if y or column < x else 0 for column, row in enumerate(stored)]
        fields = from_payloads(self.line, from_integers(current, self.line.size))
        return {
            "position": np.array([y, x], np.int32),
            "left": np.array(rows["left"] if x else [0], np.int32),
            "lines": fields["lines"].astype(np.uint8),
            "above": fields["above"].astype(np.int32),
        }
