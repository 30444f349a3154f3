"""The automaton's equations, a tick at a time, in the letters of docs/models/automaton.md."""

import numpy as np

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.prng import xorshift

EMPTY = -1
WORD = "symbol", "start", "replay", "learn"
RESULT = "predicted", "best", "support", "surprise", "alarm"


class AutomatonReference:
    """A `Model` that is written to be read. `AutomatonModel` gives the same, fast.

    `q[k][i][j]` is tap k's weight from its row i to symbol j. `history[d - 1]` is h[d], the symbol
    of d ticks ago.
    """

    random: int
    age_phase: int
    age_row: int

    def __init__(self, stage: Stage[AutomatonSpec]) -> None:
        self.spec, self.random_start = stage.table, stage.random_start
        self.symbols = range(self.spec.columns)  # With boundaries, the last one is the mark.
        self.blank = self.spec.symbols if self.spec.boundaries else EMPTY
        self.reset()
        self.forget()

    def tick(self, a: int, start: int, replay: int, learn: int) -> tuple[int, int, int, int, bool]:
        """Predict, then hear and learn the symbol `a`. Returns the fields of `RESULT`."""
        spec, q = self.spec, self.q
        if start:
            self.history = [self.blank] * spec.reach
        r, self.random = self.random, int(xorshift(self.random))

        # Prediction
        rows = [(k, i) for k in range(len(q)) if (i := self.row(k)) != EMPTY]
        score = [sum(q[k][i][j] for k, i in rows) for j in self.symbols]
        ranked = sorted(self.symbols, key=lambda j: (-score[j], j ^ r))
        predicted = ranked[0]

        # Surprise. The port can carry a symbol past the alphabet, which has no weights.
        a = predicted if replay else a
        known = a in self.symbols
        support = score[a] if known else 0
        rival = next((j for j in ranked if j != a), None)
        if replay:
            support = surprise = 0
        elif spec.rule == "hebbian":
            surprise = sum(not known or q[k][i][a] == 0 for k, i in rows)
        else:
            surprise = max(0, (0 if rival is None else score[rival]) + spec.margin - support)

        # Learning
        if learn and not replay:
            if known and (spec.rule == "hebbian" or surprise > 0):
                for k, i in rows:
                    q[k][i][a] = min(q[k][i][a] + spec.reward, spec.weight_max)
                    if spec.rule == "error" and rival is not None:
                        q[k][i][rival] = max(q[k][i][rival] - 1, 0)
            if spec.age_every:
                self.age()

        self.history = [a if known else self.blank, *self.history[:-1]]
        return predicted, score[predicted], support, surprise, surprise >= self.threshold

    def row(self, k: int) -> int:
        """i[k]: the symbol that a printed tap sees, or the hash of those that a hashed one does."""
        tap, bits = self.spec.all_taps[k], self.spec.symbol_bits
        seen = self.history[tap.delay - 1 : tap.reach]
        if tap.rows is None or seen[0] == EMPTY:
            return seen[0]
        hashed = 0
        for age, symbol in enumerate(seen):
            for bit in range(bits):
                if symbol != EMPTY and symbol >> bit & 1:
                    hashed ^= self.spec.hash_keys[k][age * bits + bit]
        return hashed % tap.rows

    def age(self) -> None:
        """After every `age_every` learned symbols, one row of each tap drops by 1."""
        self.age_phase = (self.age_phase + 1) % self.spec.age_every
        if self.age_phase == 0:
            for table in self.q:
                if self.age_row < len(table):
                    table[self.age_row] = [max(weight - 1, 0) for weight in table[self.age_row]]
            self.age_row = (self.age_row + 1) % max(self.spec.tap_rows)

    def reset(self) -> None:
        self.history = [self.blank] * self.spec.reach
        self.random = self.random_start

    def forget(self) -> None:
        self.q = [[[0] * len(self.symbols) for _ in range(rows)] for rows in self.spec.tap_rows]
        self.threshold = self.spec.initial_threshold
        self.age_phase = self.age_row = 0

    # The rest only turns lists into the arrays that every engine speaks, and back.

    def process(self, words: Words) -> Words:
        fields = [np.asarray(words[name]).tolist() for name in WORD]
        ticks = [self.tick(*word) for word in zip(*fields, strict=True)]
        results = dict(zip(RESULT, np.array(ticks, np.int32).reshape(-1, 5).T, strict=True))
        return results | {"alarm": results["alarm"] > 0}

    def state(self) -> StageState:
        rows = [row for table in self.q for row in table]
        return {
            "weights": np.array(rows, np.min_scalar_type(self.spec.weight_max)),
            "threshold": np.array([self.threshold], np.int64),
            "history": np.array(self.history, np.int32),
            "random": np.array([self.random], np.int64),
            "age_phase": np.array([self.age_phase], np.int64),
            "age_row": np.array([self.age_row], np.int64),
        }

    def restore(self, state: StageState) -> None:
        rows = iter(state["weights"].tolist())
        self.q = [[next(rows) for _ in range(count)] for count in self.spec.tap_rows]
        self.history = state["history"].tolist()
        self.threshold, self.random = state["threshold"].item(), state["random"].item()
        self.age_phase, self.age_row = state["age_phase"].item(), state["age_row"].item()
