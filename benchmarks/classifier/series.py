"""Series of the UCR and UEA archives, each with a spec from `design` and a blank chip.

The data is a folder `series`, with NAME/train and NAME/test for each set: folders of CSV files.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, command_usage, data_set, main
from neurochip.kinds.classifier.design import design

TARGETS = {"JapaneseVowels": 96, "BasicMotions": 97.5, "GunPoint": 96}
SEEDS = range(5)


def figures(data: Path | None) -> Iterator[Figure]:
    folder = data_set(data, "series")
    for home in sorted(path.parent for path in folder.glob("*/train")) if folder else ():
        yield from _accuracy(home)
    yield from _memory()


def _accuracy(home: Path) -> Iterator[Figure]:
    train, test = (neurochip.Examples.read(home / split) for split in ("train", "test"))
    accuracies, designing, learning = [], [], []
    for seed in SEEDS:
        start = time.process_time()
        spec = design(train, seed=seed).spec
        designed = time.process_time()
        chip = neurochip.open(spec)
        chip.learn(train)
        designing.append(designed - start)
        learning.append(time.process_time() - designed)
        accuracies.append(100 * chip.classify(test).accuracy)
    name, cost = home.name, neurochip.estimate(spec, method="quick")
    yield Figure(f"{name}, accuracy", statistics.mean(accuracies), "%", at_least=TARGETS.get(name))
    yield Figure(f"{name}, worst seed", min(accuracies), "%")
    yield Figure(f"{name}, design", statistics.median(designing), "CPU s")
    yield Figure(f"{name}, learn", statistics.median(learning), "CPU s")
    yield Figure(f"{name}, quick estimate of the last seed", cost.luts, "LUT4")
    yield Figure(f"{name}, its RAM", cost.ram_blocks, "blocks")


def _memory() -> Iterator[Figure]:
    """`learn` on a compressed archive, and on one twenty times as large."""
    spec = Path(neurochip.__file__).parent / "examples/gesture/chip.toml"
    with tempfile.TemporaryDirectory() as folder, np.load(spec.with_name("train.npz")) as arrays:
        x, y = arrays["x"].astype(float), arrays["y"]
        for count in 10_000, 200_000:
            rows, path = np.arange(count) % len(y), Path(folder, "data.npz")
            np.savez_compressed(path, x=x[rows], y=y[rows])
            usage = command_usage("learn", spec, path, "--passes", 1)
            name = f"learn {count:,} gestures of {x[0].nbytes * count / 1e6:,.0f} MB"
            yield Figure(f"{name}, peak memory", usage.peak_megabytes, "MB")
            yield Figure(f"{name}, time", usage.cpu_seconds, "CPU s")


if __name__ == "__main__":
    main(figures)
