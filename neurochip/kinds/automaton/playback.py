"""A user's file as the stimulus of a co-simulation."""

from pathlib import Path

import numpy as np

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.kinds.automaton.corpus import Corpus
from neurochip.sim.stimulus import Script

TAKES_NUMBERS = "this chip takes numbers, not symbols: end it with an [alarm], and use watch"
_BATCH = 8192


def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
    """Predict each symbol and then learn it, as `predict` does, for at most `ticks` words."""
    if spec.encoder:
        raise InputError(TAKES_NUMBERS)
    sent = correct = alarms = 0
    for passage in Corpus(spec.table(AutomatonSpec), path, once=True, mine=True):
        words = passage.words(learn=True)
        count = len(passage.symbols) if ticks is None else min(len(passage.symbols), ticks - sent)
        for first in range(0, count, _BATCH):
            batch = {name: field[:count][first : first + _BATCH] for name, field in words.items()}
            results = yield batch
            correct += int(np.count_nonzero(results["predicted"] == batch["symbol"]))
            alarms += int(np.count_nonzero(results["alarm"]))
        sent += count
        if sent == ticks:
            break
    return {"symbols": sent, "symbols predicted": correct, "alarms": alarms}
