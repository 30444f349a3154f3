"""The forming controller's state as arrays, which the reference and the fast model both work on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.controller.forming.spec import MAX_STRENGTH, FormingSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.limits import check_limits

Array = NDArray[Any]
RESULTS = "output", "action", "reason", "quality", "recognised", "formed"
_COUNTERS = "formed", "newest", "age", "random", "linked"
"""`linked`: the last word was learned and was no end, so this one may follow from it."""


class Images(NamedTuple):
    """A row for each place. Until it is `established`, its `key` is that of a mere candidate."""

    promises: Array
    key: Array
    strength: Array
    established: Array


class Past(NamedTuple):
    """A ring of the latest steps. One that `follows` the step before got `reward` on the way."""

    levels: Array
    action: Array
    reward: Array
    follows: Array
    end: Array


class Memory:
    """All of a `Model` but `process`."""

    def __init__(self, stage: Stage[FormingSpec]) -> None:
        self.controller = controller = stage.table
        self.regions = controller.regions(stage.feed)
        self._levels = np.array(stage.feed and stage.feed.levels)
        self._random_start = stage.random_start
        places, steps = controller.places, controller.experience
        self.images = Images(
            np.zeros((places, len(controller.actions)), np.int32),
            *(np.zeros(places, kind) for kind in (np.int32, np.uint8, np.uint8)),
        )
        self.past = Past(
            np.zeros((steps, len(self._levels)), np.uint16),
            *(np.zeros(steps, kind) for kind in (np.uint8, np.int32, np.uint8, np.uint8)),
        )
        self.counters: Array = np.zeros(1, [(name, np.int64) for name in _COUNTERS])
        self.reset()

    def reset(self) -> None:
        self.counters["random"], self.counters["linked"] = self._random_start, 0

    def forget(self) -> None:
        for name, view in self._views().items():
            if name != "random":
                view[:] = 0

    def state(self) -> StageState:
        return {name: view.copy() for name, view in self._views().items()}

    def restore(self, state: StageState) -> None:
        check_limits(state, self._ranges(state))
        for name, view in self._views().items():
            view[:] = state[name]

    def _views(self) -> StageState:
        counters = {name: self.counters[name] for name in _COUNTERS}
        return self.images._asdict() | self.past._asdict() | counters

    def _ranges(self, state: StageState) -> dict[str, tuple[Any, Any]]:
        controller, established = self.controller, state["established"] != 0
        promise, reward = 1 << (controller.promise_bits - 1), 1 << (controller.reward_bits - 1)
        keys = [grid.cells // grid.rows - 1 for grid in controller.grids]
        return {
            **dict.fromkeys(("established", "follows", "end", "linked"), (0, 1)),
            "promises": (-promise * established[:, None], (promise - 1) * established[:, None]),
            "key": (0, np.repeat(keys, [grid.rows for grid in controller.grids])),
            "strength": (0, MAX_STRENGTH),
            "levels": (0, self._levels - 1),
            "action": (0, len(controller.actions) - 1),
            "reward": (-reward, reward - 1),
            "formed": (established.sum(), established.sum()),
            "newest": (0, controller.experience - 1),
            "age": (0, controller.greatest_age),
            "random": (1, 2**32 - 1),
        }
