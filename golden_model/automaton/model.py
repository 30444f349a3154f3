"""The automaton's state and taps as arrays, around the kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.automaton import fast
from neurochip.golden_model.limits import check_limits

_COUNTERS = {"random": fast.RANDOM, "age_phase": fast.AGE_PHASE, "age_row": fast.AGE_ROW}


class AutomatonModel:
    """A `Model` whose words are `symbol`, `start`, `replay` and `learn` in, and `predicted`,
    `best`, `support`, `surprise` and `alarm` out.

    Learned state: `weights` (the rows of all taps, tap after tap), the alarm's `threshold`, and
    the ageing sweep's `age_phase` and `age_row`. Running state: `history` (newest first, -1 where
    empty) and the generator's next word, `random`.
    """

    def __init__(self, stage: Stage[AutomatonSpec]) -> None:
        self.automaton = automaton = stage.table
        self._random_start = stage.random_start
        self._taps, self._keys = _tap_table(automaton), _key_table(automaton)
        self._settings = fast.Settings(
            blank=automaton.symbols if automaton.boundaries else fast.EMPTY,
            weight_max=automaton.weight_max,
            error_driven=automaton.rule == "error",
            reward=automaton.reward,
            margin=automaton.margin,
            age_every=automaton.age_every,
        )
        self.history = np.empty(automaton.reach, np.int32)
        self._counters = np.zeros(len(_COUNTERS), np.int64)
        self.reset()
        self.forget()

    def process(self, words: Words) -> Words:
        results = self.explain(words)
        del results["lead"]
        return results

    def explain(self, words: Words) -> Words:
        """`process`, and each symbol's `lead` over its best rival, which no core reports."""
        symbols = np.asarray(words["symbol"])
        flags = [np.ascontiguousarray(words[name], bool) for name in ("start", "replay", "learn")]
        if symbols.ndim != 1 or any(flag.shape != symbols.shape for flag in flags):
            raise InputError("symbol, start, replay and learn must be lists of one length")
        check_limits(words, {"symbol": (0, 2**self.automaton.symbol_bits - 1)})
        columns = np.empty((len(fast.RESULTS), len(symbols)), np.int32)
        fast.run(
            (np.ascontiguousarray(symbols, np.int32), flags[0], flags[1], flags[2]),
            self._settings,
            self._taps,
            self._keys,
            (self.weights, self.history, self._counters),
            columns,
        )
        results: Words = dict(zip(fast.RESULTS, columns, strict=True))
        return results | {"alarm": results["surprise"] >= self.threshold}

    def scores(self) -> NDArray[np.int32]:
        """Every symbol's score after the present history. Changes nothing."""
        rows = np.empty(len(self._taps), np.int32)
        scores = np.empty(self.automaton.columns, np.int32)
        fast.select_rows(self.history, self._taps, self._keys, rows)
        fast.add_rows(self.weights, rows, scores)
        return scores

    def reset(self) -> None:
        self.history[:] = self._settings.blank
        self._counters[fast.RANDOM] = self._random_start

    def forget(self) -> None:
        automaton = self.automaton
        shape = sum(automaton.tap_rows), automaton.columns
        self.weights = np.zeros(shape, np.min_scalar_type(automaton.weight_max))
        self.threshold = automaton.initial_threshold
        self._counters[[fast.AGE_PHASE, fast.AGE_ROW]] = 0

    def state(self) -> StageState:
        return {
            "weights": self.weights.copy(),
            "threshold": np.array([self.threshold], np.int64),
            "history": self.history.copy(),
        } | {name: self._counters[[place]] for name, place in _COUNTERS.items()}

    def restore(self, state: StageState) -> None:
        automaton = self.automaton
        limits = {
            "weights": (0, automaton.weight_max),
            "threshold": (1, automaton.surprise_max),
            "history": (min(self._settings.blank, 0), automaton.columns - 1),
            "random": (1, 2**32 - 1),
            "age_phase": (0, max(automaton.age_every - 1, 0)),
            "age_row": (0, max(automaton.tap_rows) - 1 if automaton.age_every else 0),
        }
        check_limits(state, limits)
        self.weights[:] = state["weights"]
        self.history[:] = state["history"]
        self.threshold = int(state["threshold"][0])
        for name, place in _COUNTERS.items():
            self._counters[place] = state[name][0]


def _tap_table(automaton: AutomatonSpec) -> NDArray[Any]:
    table, first_row, first_key = [], 0, 0
    for tap, rows in zip(automaton.all_taps, automaton.tap_rows, strict=True):
        table.append((tap.delay, tap.span, rows, first_row, first_key if tap.rows else -1))
        first_row += rows
        first_key += tap.span if tap.rows else 0
    return np.array(table, fast.TAP)


def _key_table(automaton: AutomatonSpec) -> NDArray[np.int32]:
    """For each symbol that a hash reads, the xor of its keys: by low byte, and by the rest."""
    pairs = zip(automaton.all_taps, automaton.hash_keys, strict=True)
    keys = np.array([key for tap, keys in pairs if tap.rows for key in keys], np.int32)
    keys = keys.reshape(-1, automaton.symbol_bits)
    table = np.zeros((len(keys), 2, 512), np.int32)
    for bit in range(automaton.symbol_bits):
        half, place = (0, bit) if bit < 8 else (1, bit - 8)
        table[:, half] ^= keys[:, bit, None] * (np.arange(512, dtype=np.int32) >> place & 1)
    return table
