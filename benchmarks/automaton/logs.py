"""The `logs` example on the HDFS logs: `hdfs_train` (normal) and `hdfs_test_abnormal`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, example, main, routed
from neurochip.chip_spec.files import read_lines
from neurochip.flow.verification import file_stimulus

FOLDS = 5
Lines = list[tuple[str, ...]]
Detector = Callable[[Lines, Lines], list[bool]]
"""Learns the first lines, and says which of the second are anomalous."""


def automaton(engine: str, known: Lines, lines: Lines) -> list[bool]:
    """The threshold comes from the known lines alone."""
    chip = neurochip.open(example("logs"), engine)
    chip.learn_all(known)
    return [verdict.anomalous for verdict in chip.detect(lines)]


def unseen_ngram(n: int, known: Lines, lines: Lines) -> list[bool]:
    def ngrams(line: tuple[str, ...]) -> set[tuple[str, ...]]:
        marked = ("^",) * (n - 1) + line + ("$",)
        return {marked[at : at + n] for at in range(len(line) + 1)}

    seen = set().union(*map(ngrams, known))
    return [not ngrams(line) <= seen for line in lines]


def unseen_or_short(known: Lines, lines: Lines) -> list[bool]:
    tokens, shortest = set().union(*known), min(map(len, known))
    return [len(line) < shortest or not tokens.issuperset(line) for line in lines]


def cross_validate(
    name: str, detector: Detector, normal: Lines, abnormal: Lines, seed: int | None = None
) -> Iterator[Figure]:
    """False alarms on the held-out normal lines, and the mean share of abnormal ones caught;
    then the same with equal lines counted once. Folds are consecutive unless `seed` shuffles."""
    folds = np.arange(len(normal)) * FOLDS // len(normal)
    if seed is not None:
        folds = np.random.default_rng(seed).permutation(folds)
    false_alarms: Lines = []
    caught: list[Lines] = []
    for fold in range(FOLDS):
        known = [normal[at] for at in np.flatnonzero(folds != fold)]
        held_out = [normal[at] for at in np.flatnonzero(folds == fold)]
        flags = detector(known, held_out + abnormal)
        false_alarms += compress(held_out, flags)
        caught.append(list(compress(abnormal, flags[len(held_out) :])))
    counts: dict[str, Callable[[Lines], int]] = {"": len, ", unique": lambda lines: len(set(lines))}
    for label, count in counts.items():
        share = sum(map(count, caught)) / (FOLDS * count(abnormal))
        yield Figure(
            f"logs, {name}{label}: false alarms", 100 * count(false_alarms) / count(normal), "%"
        )
        yield Figure(f"logs, {name}{label}: caught", 100 * share, "%")


def figures(data: Path | None) -> Iterator[Figure]:
    spec = example("logs")
    cost, clock = routed(spec, "ice40-up5k")
    yield Figure("logs, UP5K: logic cells", cost.logic_cells or 0, at_most=5280)
    yield Figure("logs, UP5K: RAM blocks", cost.ram_blocks, at_most=30)
    yield Figure("logs, UP5K: routed clock", clock, "MHz")
    if data is None:
        return
    files = data / "hdfs_train", data / "hdfs_test_abnormal"
    normal, abnormal = ([tuple(line.split()) for line in read_lines(file)] for file in files)
    yield from _detection(normal, abnormal)
    for file in files:
        report = neurochip.cosimulate(
            spec, simulator="cxxrtl", stimulus=partial(file_stimulus, file)
        )
        yield Figure(
            f"logs, CXXRTL: mismatches in {report.ticks:,} words", report.mismatches, at_most=0
        )
    stimulus = partial(file_stimulus, files[0].resolve())
    report = neurochip.cosimulate(spec, simulator="icarus", stimulus=stimulus, ticks=22_000)
    yield Figure(
        f"logs, Icarus: mismatches in {report.ticks:,} words", report.mismatches, at_most=0
    )


def _detection(normal: Lines, abnormal: Lines) -> Iterator[Figure]:
    for name, engine, seed in (
        ("model", "model", None),
        ("CXXRTL", "cxxrtl", None),
        ("shuffled", "model", 0),
    ):
        false_alarms, caught, *unique = cross_validate(
            name, partial(automaton, engine), normal, abnormal, seed
        )
        yield from (replace(false_alarms, at_most=0.3), replace(caught, at_least=99.5), *unique)
    for n in 2, 3, 4, 6:
        yield from cross_validate(f"{n}-grams", partial(unseen_ngram, n), normal, abnormal)
    yield from cross_validate("unseen or short", unseen_or_short, normal, abnormal)
    distinct = list(dict.fromkeys(normal)), list(dict.fromkeys(abnormal))
    yield from islice(
        cross_validate("repeats removed first", partial(automaton, "model"), *distinct), 2
    )


if __name__ == "__main__":
    main(figures)
