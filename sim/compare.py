"""Finding where hardware and model differ, in results, in timing and in state."""

from collections.abc import Iterator

import numpy as np

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.words import to_integers
from neurochip.sim.device import Traffic
from neurochip.sim.report import Mismatch


def compare_trace(plan: ChipPlan, trace: Traffic, expected: Words, words: int) -> list[Mismatch]:
    """The first fault of each tick that has one, in order; ticks count from the batch's start."""
    first: dict[int, Mismatch] = {}
    for mismatch in _faults(plan, trace, expected, words):
        first.setdefault(mismatch.tick, mismatch)
    return [first[tick] for tick in sorted(first)]


def latencies(plan: ChipPlan, trace: Traffic) -> np.ndarray:
    """For each word that had a result, how many clocks that took."""
    ends = trace.given_at[plan.result_ends(trace.payloads)][: len(trace.taken_at)]
    return ends - trace.taken_at[: len(ends)]


def _faults(plan: ChipPlan, trace: Traffic, expected: Words, words: int) -> Iterator[Mismatch]:
    ends = plan.result_ends(trace.payloads)
    whole = min(len(ends), len(trace.taken_at), words)  # No other result has a word to go by.
    if trace.fault:
        yield Mismatch(min(whole, max(words - 1, 0)), *trace.fault)

    seen, stated = latencies(plan, trace), plan.latency_cycles
    wrong = seen != stated if plan.fixed_latency else (seen > stated) | (seen < 0)
    for tick in np.flatnonzero(wrong).tolist():
        bound = "" if plan.fixed_latency else "at most "
        yield Mismatch(tick, "the latency of o_valid", str(seen[tick]), f"{bound}{stated}")

    used = int(ends[whole - 1]) + 1 if whole else 0
    results = plan.decode(trace.payloads[:used]) if whole else {}
    for name in expected if whole else ():
        got, wanted = np.asarray(results[name]), np.asarray(expected[name])[:whole]
        differs = (got != wanted).reshape(whole, -1)
        for tick in np.flatnonzero(differs.any(axis=1)).tolist():
            column = int(differs[tick].argmax())
            label = plan.columns[name][column] if name in plan.columns else column
            signal = f"{name}[{label}]" if got.ndim > 1 else name
            values = (str(int(side[tick].flat[column])) for side in (got, wanted))
            yield Mismatch(tick, signal, *values)

    if whole and plan.packet_words > 1:  # Decoding forgives a stray, repeated or misplaced word.
        given, due = trace.payloads[:used], plan.encode_results(expected)[:used]
        for index in np.flatnonzero((given[: len(due)] != due).any(axis=1))[:1].tolist():
            values = (hex(to_integers(side[index : index + 1])[0]) for side in (given, due))
            yield Mismatch(int(np.searchsorted(ends, index)), "o_payload", *values)

    if whole < words:
        yield Mismatch(whole, "o_valid", "0 (no result)", "1")
    elif used < len(trace.payloads):
        yield Mismatch(max(words - 1, 0), "o_valid", "1 (a result too many)", "0")


def compare_state(hardware: State, model: State, tick: int) -> list[Mismatch]:
    """The first differing entry of each array of the state."""
    found = []
    for stage, arrays in model.items():
        for name, wanted in arrays.items():
            sides = np.atleast_1d(hardware[stage][name], wanted)
            for place in np.argwhere(sides[0] != sides[1])[:1].tolist():
                values = (str(side[tuple(place)]) for side in sides)
                found.append(Mismatch(tick, f"the state {stage}.{name}{place}", *values))
    return found
