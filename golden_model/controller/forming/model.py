"""The forming controller's tables as arrays, around the kernel."""

import numpy as np

from neurochip.chip_spec.controller.forming.grids import Axis
from neurochip.chip_spec.controller.forming.spec import FormingSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.words import levels
from neurochip.golden_model.controller.forming import fast
from neurochip.golden_model.controller.forming.memory import RESULTS, Memory


class FormingModel(Memory):
    """A `Model`. In: `levels`, `reward`, `start`, `end` and `learn`. Out: `RESULTS`."""

    def __init__(self, stage: Stage[FormingSpec]) -> None:
        super().__init__(stage)
        controller, regions = self.controller, self.regions
        settings = np.zeros(1, fast.SETTINGS)
        shifts = {
            f"{name}_bits": levels(getattr(controller, name)) for name in ("horizon", "trace")
        }
        for name in fast.SETTINGS.names or ():
            settings[name] = shifts[name] if name in shifts else getattr(controller, name)
        spans = np.array([(r.first, r.place_bits, len(r.axes)) for r in regions], np.int64)
        axes = np.zeros((len(regions), spans[:, 2].max(), len(Axis._fields)), np.int64)
        for grid, region in enumerate(regions):
            axes[grid, : len(region.axes)] = region.axes
        self._grids, outputs = (spans, axes), np.array(controller.outputs, np.int64)
        self._cells = np.zeros((controller.experience, len(regions), 2), np.int32)
        self._tables = settings, spans, axes, outputs, self.counters, self._cells
        self._arrays = *self.images, *self.past
        self._locate_past()

    def process(self, words: Words) -> Words:
        results = np.empty((len(RESULTS), len(words["learn"])), np.int64)
        fast.run(
            np.ascontiguousarray(words["levels"], np.uint16),
            np.ascontiguousarray(words["reward"], np.int64),
            np.ascontiguousarray(words["start"], np.uint8),
            np.ascontiguousarray(words["end"], np.uint8),
            np.ascontiguousarray(words["learn"], np.uint8),
            self._tables,
            self._arrays,
            results,
        )
        return dict(zip(RESULTS, results, strict=True))

    def forget(self) -> None:
        super().forget()
        self._locate_past()

    def restore(self, state: StageState) -> None:
        super().restore(state)
        self._locate_past()

    def _locate_past(self) -> None:
        fast.locate_all(self.past.levels, *self._grids, self._cells)
