"""The reverse of capacity: a spec that replays this much data on this device."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from neurochip.chip_spec.automaton.spec import MAX_REACH, AutomatonSpec
from neurochip.chip_spec.errors import CheckFailed
from neurochip.chip_spec.loading import parse
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of
from neurochip.kinds.automaton import capacity, training
from neurochip.kinds.automaton.corpus import Corpus, Passage, Source
from neurochip.toolchain.devices import BLOCK_SHAPES, Device

_PASS_LIMITS = (6, 30)  # A larger memory is preferred to many passes.
_TAP_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24)
_ROW_COUNTS = [2**bits for bits in range(6, 19)]
_LANE_COUNTS = (None, 32, 16, 8, 4)
# A generous bound on the logic for each bit of a slice; synthesis has the last word.
_CELLS_PER_BIT = 10


@dataclass(frozen=True)
class Design:
    """A spec, and how to get exact replay from it: so many passes, and a cue this long."""

    spec: Spec
    passes: int
    cue: int


def design_for_load(spec: Spec, load: int, device: Device, failure: float = 0.01) -> Design:
    """A 1-bit memory that learns `load` random symbols in one pass, and replays all of them
    with a chance of at least 1 - `failure`. Takes its name and alphabet from `spec`."""
    assert spec.automaton is not None
    capacity.check_load(load)
    # Long enough that two stored contexts are unlikely to be the same.
    span = math.ceil(math.log(100 * load**2 / failure, max(spec.automaton.symbols, 2)))
    for candidate in _candidates(spec, device, span, {}):
        assert candidate.automaton is not None
        if load * capacity.predicted_error(candidate.automaton, load) <= failure:
            return Design(candidate, 1, span)
    raise CheckFailed(f"found no spec that holds {load:,} symbols on {device.name}")


def design_for_data(spec: Spec, source: Source, device: Device) -> Design:
    """An error-driven memory that is seen to replay `source` exactly on the golden model."""
    assert spec.automaton is not None
    passages, load = [], 0
    for passage in Corpus(spec.automaton, source):
        passages.append(passage)
        capacity.check_load(load := load + len(passage.symbols))
    span, tried = shortest_context(passages), set()
    candidates = _candidates(spec, device, span, {"rule": "error", "weight_max": 3})
    for passes, candidate in product(_PASS_LIMITS, candidates):
        automaton = candidate.automaton
        assert automaton is not None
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


def ram_blocks(automaton: AutomatonSpec, device: Device) -> int:
    """The blocks that the taps take, each in the one shape that suits it best."""
    width, shapes = automaton.lane_count * automaton.weight_bits, BLOCK_SHAPES[device.family]
    return sum(
        min(-(-rows * automaton.slices // deep) * -(-width // wide) for deep, wide in shapes)
        for rows in automaton.tap_rows
    )


def _candidates(spec: Spec, device: Device, span: int, rule: dict[str, Any]) -> Iterator[Spec]:
    """Specs that should fit the device: the quickest first, and of those the smallest."""
    assert spec.automaton is not None
    kept = spec.automaton.model_dump(include={"alphabet", "normalize", "boundaries"})
    base = AutomatonSpec.model_validate(kept | rule | {"taps": [{"rows": 2}], "ram": "block"})
    ranked = []
    for count, rows, lanes in product(_TAP_COUNTS, _ROW_COUNTS, _LANE_COUNTS):
        if count * rows * base.columns > device.ram_blocks * 18_432:
            continue
        taps = [{"span": span, "rows": rows}] * count
        table = base.model_dump(exclude_defaults=True) | {"taps": taps, "lanes": lanes}
        automaton = AutomatonSpec.model_validate(table)
        blocks = ram_blocks(automaton, device)
        hashing = span * automaton.symbol_bits * rows.bit_length() / 5
        cells = count * (automaton.lane_count * automaton.weight_bits * _CELLS_PER_BIT + hashing)
        cells += span * (automaton.symbol_bits + 1)
        if blocks <= device.ram_blocks and cells <= 0.8 * device.luts:
            ranked.append(((automaton.slices, blocks, count, -rows), table))
    for _, table in sorted(ranked, key=lambda entry: entry[0]):
        yield parse({"name": spec.name, "seed": spec.seed, "automaton": table})
