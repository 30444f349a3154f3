"""An automaton that listens to a network: the ticks that have a symbol are picked out at once."""

import numpy as np

from neurochip.chip_spec.automaton.spec import ListenerSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.automaton.model import AutomatonModel
from neurochip.golden_model.limits import check_limits


class ListenerModel:
    """An `AutomatonModel` whose words also have `spikes` and `direct`, and its results `heard` and
    `found`. Running state: the outputs that were `sounding`, and whether a sequence is `starting`.
    """

    def __init__(self, stage: Stage[ListenerSpec]) -> None:
        self.memory, self._once = AutomatonModel(stage), stage.table.held == "once"
        self._sounding = np.zeros(stage.table.symbols, bool)
        self._starting = False

    def process(self, words: Words) -> Words:
        onsets = spikes = np.asarray(words["spikes"]) != 0
        direct, start, replay, learn = (
            np.asarray(words[name]) != 0 for name in ("direct", "start", "replay", "learn")
        )
        if self._once and len(spikes):
            onsets = spikes & ~np.vstack([self._sounding, spikes[:-1]])
            self._sounding = spikes[-1].copy()
        heard = np.zeros(len(spikes), bool)
        heard[np.flatnonzero(onsets) // spikes.shape[1]] = True
        heard &= ~(direct | replay)
        found = np.zeros(len(spikes), np.int32)
        found[heard] = onsets[heard].argmax(axis=1)

        steps = np.flatnonzero(heard | direct | replay)
        starts = np.zeros(len(steps) + 1, bool)  # The last is for a step that has yet to come.
        starts[0] = self._starting
        starts[np.searchsorted(steps, np.flatnonzero(start))] = True
        self._starting = bool(starts[-1])
        symbols = np.where(heard[steps], found[steps], np.asarray(words["symbol"])[steps])
        given = self.memory.process(
            {
                "symbol": symbols,
                "start": starts[:-1],
                "replay": replay[steps],
                "learn": learn[steps],
            }
        )
        results = {name: np.zeros(len(spikes), values.dtype) for name, values in given.items()}
        for name, values in given.items():
            results[name][steps] = values
        return results | {"heard": heard, "found": found}

    def reset(self) -> None:
        self.memory.reset()
        self._sounding[:], self._starting = False, False

    def forget(self) -> None:
        self.memory.forget()

    def state(self) -> StageState:
        own = {"sounding": self._sounding, "starting": [self._starting]}
        return self.memory.state() | {name: np.array(v, np.uint8) for name, v in own.items()}

    def restore(self, state: StageState) -> None:
        check_limits(state, {"sounding": (0, int(self._once)), "starting": (0, 1)})
        self.memory.restore(state)
        self._sounding, self._starting = state["sounding"] != 0, bool(state["starting"][0])
