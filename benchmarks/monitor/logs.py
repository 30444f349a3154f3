"""`design monitor` on sequences: HDFS blocks and ADFA-LD's traces of system calls."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import neurochip
from benchmarks.automaton.logs import Lines, cross_validate
from benchmarks.harness import Figure, data_set, main
from neurochip.chip_spec.files import read_lines
from neurochip.kinds.alarm.chip import AlarmChip
from neurochip.kinds.alarm.design.monitor import design_monitor


def lines_of(path: Path) -> Lines:
    return [tuple(line.split()) for line in read_lines(path)]


def trained(known: Lines, **options: float) -> AlarmChip:
    """Spec, memory and threshold all come from the known lines alone."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "normal").write_text("".join(" ".join(k) + "\n" for k in known))
        chip = neurochip.open(design_monitor(file, **options).spec)
    chip.learn_all(known, check=False)
    return chip


def _flags(known: Lines, lines: Lines) -> list[bool]:
    return [verdict.anomalous for verdict in trained(known).detect(lines)]


def _hdfs(normal: Lines, abnormal: Lines) -> Iterator[Figure]:
    for name, seed in ("HDFS, designed", None), ("HDFS, designed, shuffled", 0):
        false_alarms, caught, *_ = cross_validate(name, _flags, normal, abnormal, seed)
        yield from (replace(false_alarms, at_most=0.3), replace(caught, at_least=99.5))


def _adfa(known: Lines, normal: Lines, attacks: Lines) -> Iterator[Figure]:
    truth = np.arange(len(normal) + len(attacks)) >= len(normal)

    def area(chip: AlarmChip) -> float:
        return roc_auc_score(truth, [verdict.score for verdict in chip.detect(normal + attacks)])

    designed = trained(known)
    yield Figure("ADFA-LD, designed: AUC", area(designed), at_least=0.86)
    tables = designed.spec.model_dump(exclude_defaults=True)
    for score in {"score": "mean"}, {"score": "worst", "window": 64}, {"score": "worst"}:
        chip = neurochip.open(neurochip.Spec.model_validate(tables | {"alarm": score}))
        chip.learn_all(known)
        yield Figure(f"ADFA-LD, the same taps with {score}: AUC", area(chip))
    for traces, rate in (833, 0.0025), (833, 0.02), (833, 0.2), (40, 0.01), (40, 0.2):
        chosen = np.random.default_rng(0).permutation(len(known))[:traces]
        usual = (traces, rate) == (len(known), designed.false_alarms)
        chip = (
            designed if usual else trained([known[at] for at in sorted(chosen)], false_alarms=rate)
        )
        flags = np.array([verdict.anomalous for verdict in chip.detect(normal + attacks)])
        name = f"ADFA-LD, {traces} traces, {rate:.2%} asked"
        yield Figure(f"{name}: false alarms", 100 * flags[~truth].mean(), "%")
        yield Figure(f"{name}: caught", 100 * flags[truth].mean(), "%")


def figures(data: Path | None) -> Iterator[Figure]:
    if (normal := data_set(data, "hdfs_train")) and (odd := data_set(data, "hdfs_test_abnormal")):
        yield from _hdfs(lines_of(normal), lines_of(odd))
    if adfa := data_set(data, "adfa"):
        yield from _adfa(
            *(lines_of(adfa / f"{name}.txt") for name in ("train", "normal", "attack"))
        )


if __name__ == "__main__":
    main(figures)
