"""MNIST, with specs from `design` and blank chips: accuracy, speed, area and the Verilog's answers.

The data is `mnist_train.npz` and `mnist_test.npz`, each with `x` and `y`. Nothing was tuned on the
second: the design was settled on the first, with a fifth of it held out.
"""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, data_set, main
from benchmarks.verilator_peer import verilator_results
from neurochip.chip_spec.chain import ChipPlan
from neurochip.kinds.classifier.design import design

SEEDS = range(5)
DEVICE = "ecp5-25f"
FEW, IN_VERILOG = 6000, 1000


def figures(data: Path | None) -> Iterator[Figure]:
    paths = data_set(data, "mnist_train.npz"), data_set(data, "mnist_test.npz")
    if not (paths[0] and paths[1]):
        return
    train, test = map(neurochip.Examples.read, paths)
    yield from accuracy(train, test)
    yield from counting(train)
    spec = design(train, DEVICE).spec
    yield from hardware(spec)
    yield from verilog(spec, train, test)


def accuracy(train: neurochip.Examples, test: neurochip.Examples) -> Iterator[Figure]:
    few = train.subset(slice(FEW))
    runs: dict[str, list[float]] = {"few": [], "one": [], "five": [], "small": []}
    designing, learning = [], []
    for seed in SEEDS:
        runs["few"].append(_score(design(few, DEVICE, seed).spec, few, test))
        runs["small"].append(_score(design(train, "ice40-up5k", seed).spec, train, test))
        start = time.process_time()
        chip = neurochip.open(design(train, DEVICE, seed).spec)
        designed = time.process_time()
        chip.learn(train, passes=1)
        designing.append(designed - start)
        learning.append(time.process_time() - designed)
        runs["one"].append(100 * chip.classify(test).accuracy)
        chip.learn(train, passes=4)
        runs["five"].append(100 * chip.classify(test).accuracy)
    for key, name, target in (
        ("few", f"one pass over the first {FEW:,}", 95),
        ("one", "one pass", 98),
        ("five", "five passes", 98.5),
        ("small", "one pass, designed for the ice40-up5k", None),
    ):
        yield Figure(f"MNIST, {name}", statistics.mean(runs[key]), "%", at_least=target)
        yield Figure(f"MNIST, {name}, worst seed", min(runs[key]), "%")
    yield Figure("MNIST, design", statistics.median(designing), "CPU s")
    yield Figure("MNIST, a pass of the model", statistics.median(learning), "CPU s", at_most=10)


def counting(train: neurochip.Examples) -> Iterator[Figure]:
    """The designed neurons, but silent until they have been hit `train_at` times.

    With a leak, those whose pattern is rare never form. The last 4,000 are held out.
    """
    held_out = train.subset(slice(-4000, None))
    specs = [design(train.subset(slice(FEW)), DEVICE, seed).spec for seed in SEEDS[:3]]
    for train_at, leak_period in (0, 0), (8, 0), (1000, 0), (8, 200), (8, 2000):
        name = f"train_at = {train_at}, leak_period = {leak_period}"
        counters = [_counting(spec, train_at, leak_period) for spec in specs]
        for count in 300, FEW:
            chips = [neurochip.open(spec) for spec in counters]
            for chip in chips:
                chip.learn(train.subset(slice(count)), passes=1)
            right = statistics.mean(100 * chip.classify(held_out).accuracy for chip in chips)
            yield Figure(f"{name}, after {count:,}", right, "%")
        formed = [chip.engine.state()["network"]["counts"] >= train_at for chip in chips]
        yield Figure(f"{name}, neurons formed", 100 * np.mean(formed), "%")
        cost = neurochip.estimate(counters[0], DEVICE, "quick")
        yield Figure(f"{name}, quick estimate", cost.luts, "LUT4")


def hardware(spec: neurochip.Spec) -> Iterator[Figure]:
    """The rate is for the worst case, in which every picture corrects the weights."""
    cost = neurochip.estimate(spec, DEVICE, "route")  # One placer seed, as each takes minutes.
    mhz = cost.fmax_mhz or 0
    clocks = spec.encoder.height * spec.encoder.width - 1 + ChipPlan(spec).clocks_per_tick
    yield Figure(f"{DEVICE}, fits", cost.fits, at_least=1)
    yield Figure(f"{DEVICE}, logic", cost.luts, "LUT4", at_most=6000)
    yield Figure(f"{DEVICE}, flip-flops", cost.flip_flops)
    yield Figure(f"{DEVICE}, RAM", cost.ram_blocks, "blocks")
    yield Figure(f"{DEVICE}, multipliers", cost.dsp_blocks, at_most=0)
    yield Figure(f"{DEVICE}, routed clock", mhz, "MHz")
    yield Figure("clocks for a picture, at most", clocks)
    yield Figure(f"{DEVICE}, learning", 1e6 * mhz / clocks, "pictures/s", at_least=30_000)


def verilog(
    spec: neurochip.Spec, train: neurochip.Examples, test: neurochip.Examples
) -> Iterator[Figure]:
    """The exported core in Verilator: every bit of every result, beside a blank model's."""
    chip, plan = neurochip.open(spec), ChipPlan(spec)
    lessons = list(chip.words(train.subset(slice(IN_VERILOG))))
    batches = [*lessons, *chip.words(test, learn=False)]
    given, _ = verilator_results(spec, batches)
    expected = np.concatenate([plan.encode_results(chip.engine.process(b)) for b in batches])
    ends = np.concatenate([words["end"] for words in batches]) != 0
    answers = plan.decode(given[ends])["predicted"][IN_VERILOG:]
    yield Figure("Verilog, results that differ", (given != expected).any(axis=1).sum(), at_most=0)
    yield Figure("Verilog, test pictures named", len(answers), at_least=len(test))
    yield Figure("Verilog, named rightly", 100 * np.mean(answers == test.codes), "%")
    clocks = verilator_results(spec, lessons)[1] / IN_VERILOG
    yield Figure(f"Verilog, clocks for each of the first {IN_VERILOG:,} lessons", clocks)


def _score(spec: neurochip.Spec, train: neurochip.Examples, test: neurochip.Examples) -> float:
    chip = neurochip.open(spec)
    chip.learn(train, passes=1)
    return 100 * chip.classify(test).accuracy


def _counting(spec: neurochip.Spec, train_at: int, leak_period: int) -> neurochip.Spec:
    neurons = [neuron.replace(train_at=train_at) for neuron in spec.network.neurons]
    return spec.replace(network=spec.network.replace(neurons=neurons, leak_period=leak_period))


if __name__ == "__main__":
    main(figures)
