"""The plan of the filter-bank encoder.

Each band has two rows of one RAM, its resonator and then its envelope, and a sample visits every
row, one a clock. Clocks after a row is addressed:

    1  the row is at hand
    2  a resonator's forces, or an envelope's logarithm
    3  a resonator's acceleration, or an envelope's level; the new row is written
"""

import math

import numpy as np

from neurochip.chip_spec.encoder import pcm
from neurochip.chip_spec.encoder.filterbank.bands import STEP_BITS, mel_bands
from neurochip.chip_spec.encoder.filterbank.spec import FilterbankSpec
from neurochip.chip_spec.engine import TICK, StageState
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows
from neurochip.chip_spec.words import Field, Layout, levels

WRITE = 3


class FilterbankPlan(StagePlan):
    """One sample at a time."""

    blocks = "Resonators", "Envelopes", "Contrasts"

    def __init__(self, stage: Stage[FilterbankSpec], fed: Layout) -> None:
        self.encoder = encoder = stage.table
        self.bands = bands = mel_bands(encoder.bands, *encoder.band_hz, encoder.rate)
        position, velocity, acceleration = np.max([band.peaks for band in bands], axis=0).tolist()
        # An envelope is halved after each frame, so it settles at two frames' worth.
        self.floors = [
            max(0, round((1 << STEP_BITS) * math.log2(2 * encoder.frame * b.gain * encoder.floor)))
            for b in bands
        ]
        """For each band, the logarithm of the envelope whose level is 0."""
        self.acceleration_bits = acceleration.bit_length() + 1
        envelope_bits = (2 * encoder.frame * acceleration).bit_length()
        self.level_bits = levels((envelope_bits << STEP_BITS) - min(self.floors))
        self.resonator = Layout(
            position=Field(position.bit_length() + 1, signed=True),
            velocity=Field(velocity.bit_length() + 1, signed=True),
        )
        self.envelope = Layout(
            envelope=envelope_bits, past=Field(self.level_bits, count=encoder.past_frames)
        )
        self.rows = 2 * encoder.bands
        super().__init__(
            stage,
            RamStore("bands", max(self.resonator.size, self.envelope.size), self.rows),
            RegisterStore("phase", [levels(encoder.frame)]),
        )

        names = encoder.gives().names
        self.summary = f"filter bank of {encoder.bands} bands at {encoder.rate:,} samples a second"
        self.word, self.columns = pcm.WORD, {"pulses": names}
        self.result = Layout(
            pulses=Field(1, "The contrasts of a frame, a bit each", count=len(names)),
            **{TICK: Field(1, f"Ends a frame of {encoder.frame:,} samples")},
        )
        self.latency_cycles = self.clocks_per_tick = self.spacing_cycles = self.rows + WRITE + 1
        self.sweep_cycles = self.latency_cycles + 1

    def pack(self, state: StageState) -> Rows:
        rows = []
        for band, past in enumerate(state["past"].reshape(self.encoder.bands, -1).tolist()):
            rows.append(self.resonator.pack(**{k: state[k][band] for k in self.resonator}))
            rows.append(self.envelope.pack(envelope=state["envelope"][band], past=past))
        return {"bands": rows, "phase": state["phase"].tolist()}

    def unpack(self, rows: Rows) -> StageState:
        found = {"phase": rows["phase"]}
        for first, layout in enumerate((self.resonator, self.envelope)):
            for name, field, low in layout.placed():
                read, bits = pcm.signed if field.signed else pcm.unsigned, field.element_bits
                places = range(low, low + field.bits, bits)
                found[name] = [
                    read(row >> at, bits) for row in rows["bands"][first::2] for at in places
                ]
        return {name: np.array(values, np.int64) for name, values in found.items()}
