"""How a network's ticks become an automaton's symbols, as in docs/models/automaton.md."""

import numpy as np

from neurochip.chip_spec.automaton.spec import ListenerSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.automaton import reference

WORD = "spikes", "direct", *reference.WORD
RESULT = *reference.RESULT, "heard", "found"


class ListenerReference:
    """A `Model` that is written to be read. `ListenerModel` gives the same, fast."""

    sounding: list[int]
    starting: int

    def __init__(self, stage: Stage[ListenerSpec]) -> None:
        self.spec, self.memory = stage.table, reference.AutomatonReference(stage)
        self.reset()

    def tick(
        self, spikes: list[int], direct: int, symbol: int, start: int, replay: int, learn: int
    ) -> tuple[int, ...]:
        """Returns the fields of `RESULT`."""
        onsets = [j for j, spike in enumerate(spikes) if spike and not self.sounding[j]]
        if self.spec.held == "once":
            self.sounding = spikes
        self.starting |= start

        heard = bool(onsets) and not direct and not replay
        if not (heard or direct or replay):
            return (0,) * len(RESULT)
        found = onsets[0] if heard else 0
        result = self.memory.tick(found if heard else symbol, self.starting, replay, learn)
        self.starting = 0
        return *result, heard, found

    def reset(self) -> None:
        self.memory.reset()
        self.sounding, self.starting = [0] * self.spec.symbols, 0

    def forget(self) -> None:
        self.memory.forget()

    def process(self, words: Words) -> Words:
        fields = [np.asarray(words[name]).astype(int).tolist() for name in WORD]
        ticks = np.array([self.tick(*word) for word in zip(*fields, strict=True)], np.int32)
        results = dict(zip(RESULT, ticks.reshape(-1, len(RESULT)).T, strict=True))
        return results | {flag: results[flag] > 0 for flag in ("alarm", "heard")}

    def state(self) -> StageState:
        own = {"sounding": self.sounding, "starting": [self.starting]}
        return self.memory.state() | {name: np.array(v, np.uint8) for name, v in own.items()}

    def restore(self, state: StageState) -> None:
        self.memory.restore(state)
        self.sounding, self.starting = state["sounding"].tolist(), state["starting"].item()
