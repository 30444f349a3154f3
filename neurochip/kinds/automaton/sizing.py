"""The reverse of capacity: a spec that replays this much data on this device.

It tries the specs that the quick estimate puts within the device's RAM and 80% of its logic,
counting Xilinx and Gowin parts as ECP5. Those with the fewest clocks a symbol come first, and of
those the fewest RAM blocks. Real data fills a memory sooner than random symbols do, so a size from
data is safer than one from a load.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurochip.chip_spec.automaton.spec import MAX_REACH, AutomatonSpec
from neurochip.chip_spec.errors import CheckFailed
from neurochip.chip_spec.loading import parse
from neurochip.chip_spec.spec import Spec
from neurochip.flow.fit import fits_easily, likely_use
from neurochip.golden_model.chain import model_of
from neurochip.kinds.automaton import capacity, training
from neurochip.kinds.automaton.corpus import Corpus, Passage, Source
from neurochip.toolchain.devices import Device

_PASS_LIMITS = (6, 30)  # A larger memory is preferred to many passes.
_TAP_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24)
_ROW_COUNTS = [2**bits for bits in range(6, 19)]
_LANE_COUNTS = (None, 32, 16, 8, 4)


@dataclass(frozen=True)
class Design:
    """A spec, and how to get exact replay from it: so many passes, and a cue this long."""

    spec: Spec
    passes: int
    cue: int


def design_for_load(spec: Spec, load: int, device: Device, failure: float = 0.01) -> Design:
    """A 1-bit memory that learns `load` random symbols in one pass, and replays all of them
    with a chance of at least 1 - `failure`. Takes its name and alphabet from `spec`."""
    capacity.check_load(load)
    # Long enough that two stored contexts are unlikely to be the same.
    symbols = max(spec.table(AutomatonSpec).symbols, 2)
    span = math.ceil(math.log(100 * load**2 / failure, symbols))
    for candidate in _candidates(spec, device, span, {}):
        if load * capacity.predicted_error(candidate.table(AutomatonSpec), load) <= failure:
            return Design(candidate, 1, span)
    raise CheckFailed(f"found no spec that holds {load:,} symbols on {device.name}")


def design_for_data(spec: Spec, source: Source, device: Device) -> Design:
    """An error-driven memory that is seen to replay `source` exactly on the golden model."""
    passages, load = [], 0
    for passage in Corpus(spec.table(AutomatonSpec), source):
        passages.append(passage)
        capacity.check_load(load := load + len(passage.symbols))
    span, tried = shortest_context(passages), set()
    rule = {"rule": "error", "weight_max": 3}
    trials = ((n, each) for n in _PASS_LIMITS for each in _candidates(spec, device, span, rule))
    for passes, candidate in trials:
        automaton = candidate.table(AutomatonSpec)
        # Under two weights a symbol nothing converges in time, and lanes change no result.
        if automaton.weight_count >= 2 * load and (passes, automaton.tap_rows) not in tried:
            tried.add((passes, automaton.tap_rows))
            lesson = training.teach(candidate, model_of(candidate), passages, passes)
            if not lesson.replay.errors:
                return Design(candidate, lesson.passes, span)
    raise CheckFailed(f"found no spec that replays these {load:,} symbols on {device.name}")


def shortest_context(passages: list[Passage]) -> int:
    """The fewest symbols that always settle the next one."""
    symbols = np.concatenate([passage.symbols for passage in passages]).astype(np.int64)
    positions = np.concatenate([passage.positions for passage in passages])
    base = int(symbols.max()) + 1
    # The places still in doubt, and a number for each one's context.
    places, contexts = np.arange(len(symbols)), np.zeros(len(symbols), np.int64)
    for span in range(1, MAX_REACH + 1):
        deep = positions[places] >= span
        places, contexts = places[deep], contexts[deep]
        _, contexts = np.unique(contexts * base + symbols[places - span], return_inverse=True)
        successors = np.bincount(np.unique(contexts * base + symbols[places]) // base)
        doubtful = successors[contexts] > 1
        if not doubtful.any():
            return span
        places, contexts = places[doubtful], contexts[doubtful]
    raise CheckFailed(f"the data repeats {MAX_REACH:,} symbols and then goes two ways")


def _candidates(spec: Spec, device: Device, span: int, rule: dict[str, Any]) -> Iterator[Spec]:
    """Specs that should fit the device: the quickest first, and of those the smallest."""
    kept = spec.table(AutomatonSpec).model_dump(include={"alphabet", "normalize", "boundaries"})
    base = AutomatonSpec.model_validate(kept | rule | {"taps": [{"rows": 2}], "ram": "block"})
    by_slices = {base.replace(lanes=lanes).slices: lanes for lanes in reversed(_LANE_COUNTS)}
    for _, lanes in sorted(by_slices.items()):
        fitting = {}
        for count in _TAP_COUNTS:
            for rows in _ROW_COUNTS:
                automaton = base.replace(taps=[{"span": span, "rows": rows}] * count, lanes=lanes)
                table = automaton.model_dump(exclude_defaults=True)
                candidate = parse({"name": spec.name, "seed": spec.seed, "automaton": table})
                if not fits_easily(candidate, device.name):
                    break  # More rows take no less.
                fitting[likely_use(candidate, device.name).ram_blocks, count, -rows] = candidate
        yield from (fitting[key] for key in sorted(fitting))
