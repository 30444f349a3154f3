"""What both models of the levels encoder remember, and the form of their results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.levels.plan import PLACE
from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.engine import TICK, StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.limits import check_limits


class LevelsState:
    """State: `place` in the example; each channel's `smooth`, its running mean times 2^smoothing;
    and `past`, its values at the last ticks, newest first, channel after channel.
    """

    def __init__(self, stage: Stage[LevelsSpec]) -> None:
        self.table = table = stage.table
        self.place = np.zeros(len(PLACE), np.int64)
        self.smooth = np.zeros(len(table.channels), np.int64)
        self.past = np.zeros(sum(table.depths), np.int64)

    def results(self, pulses: NDArray[Any], part: NDArray[Any], tick: NDArray[Any]) -> Words:
        given = {"pulses": pulses, "part": part, TICK: tick}
        has = {"pulses": True, "part": self.table.parts > 1, TICK: self.table.every > 1}
        return {name: values for name, values in given.items() if has[name]}

    def reset(self) -> None:
        self.place[:] = self.smooth[:] = self.past[:] = 0

    def forget(self) -> None:
        """Nothing here is learned."""

    def state(self) -> StageState:
        return {"place": self.place.copy(), "smooth": self.smooth.copy(), "past": self.past.copy()}

    def restore(self, state: StageState) -> None:
        table, started = self.table, int(state["place"][0] != 0)
        age = (table.span or 1) - 1 if table.parts > 1 else 0
        limits = {
            "place": np.array([1, (table.every - 1) * started, age, table.parts - 1]),
            "smooth": (table.top + 1 << table.smoothing) - 1,
            "past": table.top,
        }
        check_limits(state, {name: (0, most) for name, most in limits.items()})
        self.place[:], self.smooth[:], self.past[:] = (state[name] for name in limits)
