"""The label of each example, and examples as the stimulus of a co-simulation."""

from pathlib import Path

import numpy as np

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.formats.examples import Examples
from neurochip.formats.samples import first_words, sliced
from neurochip.kinds.classifier.feeding import Feeder, Indices
from neurochip.sim.stimulus import Control, Script

_BENCH_WORDS = 512
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 3, 1000
_CLOCKS = 300_000


def numbered(spec: Spec, examples: Examples) -> tuple[ClassifierSpec, Indices]:
    """The table with the examples' new classes in its spare places, and each example's `label`."""
    codes = examples.labelled()
    present = [examples.classes[code] for code in np.unique(codes)]
    try:
        table = spec.table(ClassifierSpec).with_classes(present)
    except InputError as error:
        raise InputError(f"{examples.origin}: {error}") from None
    numbers = {name: number for number, name in enumerate(table.names)}
    return table, np.array([numbers.get(name, 0) for name in examples.classes], np.intp)[codes]


def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
    """Learn examples drawn from the classes in turn; without labels, only name them.

    A simulator could take days over a whole data set. So without `ticks`, this plays as many
    examples as a few hundred thousand clocks hold.
    """
    whole = Examples.read(path)
    if whole.codes is not None:
        numbered(spec, whole)
    drawn = whole.sample(len(whole), spec.seed)
    words = int(Feeder(spec, drawn.subset(slice(_FEWEST_EXAMPLES))).lengths.mean())
    if ticks is None:
        count = min(max(_CLOCKS // _clocks(spec, words), _FEWEST_EXAMPLES), _MOST_EXAMPLES)
    else:
        count = 2 * (ticks // words + 1)
    examples = drawn.subset(slice(count))
    labels = None if examples.codes is None else numbered(spec, examples)[1]
    batches = Feeder(spec, examples).batches(np.arange(len(examples)), labels)

    played = corrected = 0
    for batch in first_words(batches, ticks):
        for part in sliced(batch, _BENCH_WORDS):
            results = yield part
            played += int(np.count_nonzero(part["end"]))
            corrected += int(np.count_nonzero(results["corrected"]))
    yield Control.STATE
    return {"examples in the data": len(whole), "examples played": played, "corrected": corrected}


def _clocks(spec: Spec, words: int) -> int:
    """At most, for an example."""
    stages = ChipPlan(spec).stages
    earlier = sum(plan.clocks_per_tick for name, plan in stages.items() if name != "classifier")
    return words * earlier + stages["classifier"].latency_cycles
