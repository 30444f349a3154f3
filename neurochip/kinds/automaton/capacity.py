"""How often recall goes wrong once a memory has stored so many random symbols."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of

MAX_LOAD = 10_000_000
_SIMULATED_STEPS = 200_000
_MOST_TRIALS = 2_000


@dataclass(frozen=True)
class RecallError:
    """The chance that one step of recall is wrong, given the true symbols before it."""

    load: int
    error: float
    method: Literal["formula", "simulation"]


def recall_error(spec: Spec, load: int) -> RecallError:
    """By the formula where it holds, and otherwise by trying it on the golden model."""
    check_load(load)
    if _formula_holds(automaton := spec.table(AutomatonSpec), load):
        return RecallError(load, predicted_error(automaton, load), "formula")
    return RecallError(load, measured_error(spec, load), "simulation")


def check_load(load: int) -> None:
    if not 1 <= load <= MAX_LOAD:
        raise InputError(f"the load is {load:,} symbols; it must be from 1 to {MAX_LOAD:,}")


def predicted_error(automaton: AutomatonSpec, load: int) -> float:
    """For 1-bit Hebbian weights, where the stored symbol always has the top score.

    A rival ties with it if every tap's row has the rival's weight set. That depends on how often
    the rival occurs, a binomial count that all taps share.
    """
    n = automaton.symbols
    if n == 1:
        return 0.0
    mean = (load - 1) / n
    spread = 12 * math.sqrt(mean) + 40
    counts = np.arange(max(0, int(mean - spread)), min(load, int(mean + spread)))
    ratios = np.log((load - counts[1:]) / counts[1:] / (n - 1))
    logs = np.concatenate([[0], np.cumsum(ratios)])
    chances = np.exp(logs - logs.max())
    all_set = np.prod([1 - (1 - 1 / (tap.rows or n)) ** counts for tap in automaton.all_taps], 0)
    tie = float(chances @ all_set / chances.sum())
    if n * tie < 1e-6:  # The exact form would be lost in rounding.
        return (n - 1) * tie / 2
    return 1 - (1 - (1 - tie) ** n) / (n * tie)


def measured_error(spec: Spec, load: int, steps: int = _SIMULATED_STEPS) -> float:
    """Store a fresh random sequence in one pass and score it, until about `steps` are scored."""
    automaton, model = spec.table(AutomatonSpec), model_of(spec)
    rng = np.random.default_rng(spec.seed)
    length = automaton.reach + load
    stored, never = np.arange(length) >= automaton.reach, np.zeros(length, bool)
    trials, wrong = min(-(-steps // load), _MOST_TRIALS), 0
    for _ in range(trials):
        symbols = rng.integers(automaton.symbols, size=length)
        words = {"symbol": symbols, "start": np.arange(length) == 0, "replay": never}
        model.forget()
        model.process(words | {"learn": stored})
        predicted = model.process(words | {"learn": never})["predicted"]
        wrong += int(np.count_nonzero(stored & (predicted != symbols)))
    return wrong / (trials * load)


def _formula_holds(automaton: AutomatonSpec, load: int) -> bool:
    """It needs taps whose rows are even and independent: printed taps at different delays, or
    hashes of far more contexts than are stored."""
    if automaton.rule != "hebbian" or automaton.weight_max > 1 or automaton.age_every:
        return False
    delays = sorted(tap.delay for tap in automaton.all_taps if tap.rows is None)
    return all(a != b for a, b in pairwise(delays)) and all(
        tap.rows.bit_count() == 1 and automaton.symbols**tap.span >= 100 * max(load**2, tap.rows)
        for tap in automaton.all_taps
        if tap.rows
    )
