"""Spoken digits, with specs from `design` and blank chips: accuracy, speed, area and the Verilog.

The data is the Free Spoken Digit Dataset (Jackson et al., CC BY-SA 4.0) as `fsdd/train/DIGIT/` and
`fsdd/test/DIGIT/`, with files named DIGIT_SPEAKER_NUMBER.wav. Nothing was tuned on `test`.
"""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, data_set, main, routed
from benchmarks.network.tone import sox
from benchmarks.verilator_peer import verilator_results
from neurochip.chip_spec.chain import ChipPlan
from neurochip.kinds.classifier.chip import ClassifierChip
from neurochip.kinds.classifier.design import design
from neurochip.sim.stimulus import Script

SEEDS, PASSES = range(5), 5
DEVICE, CLOCK_MHZ = "ice40-up5k", 12
IN_VERILOG = 1000
FIRST_FIVE = range(5, 10)
"""The numbers of each speaker's first recordings in `train`."""
CHANGES = {"20 dB quieter": ("vol", "-20dB"), "resampled to 44.1 kHz": ("rate", "44100")}


def figures(data: Path | None) -> Iterator[Figure]:
    if not (folder := data_set(data, "fsdd")):
        return
    train, test = (neurochip.Examples.read(folder / part) for part in ("train", "test"))
    yield from accuracy(train, test)
    yield from new_speakers(train, test)
    spec = design(train, DEVICE).spec
    yield from counting(spec, train, test)
    yield from hardware(spec, test)
    yield from verilog(spec, train, test)


def accuracy(train: neurochip.Examples, test: neurochip.Examples) -> Iterator[Figure]:
    runs, designing, learning = defaultdict(list), [], []
    with tempfile.TemporaryDirectory() as scratch:
        tests = {"official split": test}
        tests |= {name: _changed(test, Path(scratch, how[0]), how) for name, how in CHANGES.items()}
        for seed in SEEDS:
            start = time.process_time()
            chip = neurochip.open(design(train, DEVICE, seed).spec)
            designed = time.process_time()
            chip.learn(train, passes=1)
            designing.append(designed - start)
            learning.append(time.process_time() - designed)
            runs["one pass"].append(_score(chip, test))
            chip.learn(train, passes=PASSES - 1)
            for name, examples in tests.items():
                runs[name].append(_score(chip, examples))
            chip = neurochip.open(design(train, seed=seed).spec)
            chip.learn(train, passes=PASSES)
            runs["designed for the default device"].append(_score(chip, test))
    targets = {"official split": 98} | dict.fromkeys(CHANGES, 96)
    for name, scores in runs.items():
        yield Figure(name, statistics.mean(scores), "%", at_least=targets.get(name))
        yield Figure(f"{name}, worst seed", min(scores), "%")
    yield Figure("design", statistics.median(designing), "CPU s")
    yield Figure("a pass of the model, from files", statistics.median(learning), "CPU s", at_most=5)


def new_speakers(train: neurochip.Examples, test: neurochip.Examples) -> Iterator[Figure]:
    """Each speaker in turn is left out of design and learning, and then gives five of each digit.

    The scores are on that speaker's other 450 recordings, and on the 50 of them in `test`.
    """
    speakers, numbers = _speakers_and_numbers(train)
    runs, by_speaker = defaultdict(list), defaultdict(list)
    for speaker in np.unique(speakers):
        own, first = speakers == speaker, np.isin(numbers, FIRST_FIVE)
        others, five, rest = (
            train.subset(np.flatnonzero(m)) for m in (~own, own & first, own & ~first)
        )
        own_test = test.subset(np.flatnonzero(_speakers_and_numbers(test)[0] == speaker))
        for seed in SEEDS:
            chip = neurochip.open(design(others, DEVICE, seed).spec)
            for name, lesson in ("a speaker left out", others), ("after five of each digit", five):
                chip.learn(lesson, passes=PASSES)
                scores = _score(chip, rest), _score(chip, own_test)
                runs[name].append(np.average(scores, weights=(len(rest), len(own_test))))
                runs[f"{name}, test files only"].append(scores[1])
                by_speaker[name, speaker].append(runs[name][-1])
    for name, scores in runs.items():
        yield Figure(name, statistics.mean(scores), "%", at_least=80 if "left" in name else 95)
        if means := [statistics.mean(v) for (of, _), v in by_speaker.items() if of == name]:
            yield Figure(f"{name}, worst speaker", min(means), "%")


def counting(
    spec: neurochip.Spec, train: neurochip.Examples, test: neurochip.Examples
) -> Iterator[Figure]:
    """The neurons of one seed, but silent until they have been hit `train_at` times."""
    for train_at in 0, 8, 1000:
        neurons = [neuron.replace(train_at=train_at) for neuron in spec.network.neurons]
        counters = spec.replace(network=spec.network.replace(neurons=neurons))
        chip = neurochip.open(counters)
        chip.learn(train, passes=PASSES)
        yield Figure(f"train_at = {train_at}", _score(chip, test), "%")
        cost = neurochip.estimate(counters, DEVICE, "quick")
        yield Figure(f"train_at = {train_at}, quick estimate", cost.ram_blocks, "RAM blocks")


def hardware(spec: neurochip.Spec, test: neurochip.Examples) -> Iterator[Figure]:
    cost, mhz = routed(spec, DEVICE)
    yield Figure(f"{DEVICE}, fits", cost.fits, at_least=1)
    yield Figure(f"{DEVICE}, logic", cost.logic_cells, "cells", at_most=5280)
    yield Figure(f"{DEVICE}, RAM", cost.ram_blocks, "blocks", at_most=30)
    yield Figure(f"{DEVICE}, multipliers", cost.dsp_blocks, at_most=0)
    yield Figure(f"{DEVICE}, routed clock", mhz, "MHz", at_least=CLOCK_MHZ)
    report = neurochip.cosimulate(spec, simulator="cxxrtl", stimulus=partial(_unended, test))
    period = CLOCK_MHZ * 1_000_000 // spec.encoder.rate
    yield Figure("clocks for the slowest sample", report.latency_cycles, at_most=period - 1)
    yield Figure("clocks to name and learn an example, at most", cost.clocks_per_tick)


def verilog(
    spec: neurochip.Spec, train: neurochip.Examples, test: neurochip.Examples
) -> Iterator[Figure]:
    """The exported Verilog starts blank, in Verilator. Every word's result is compared."""
    chip, plan = neurochip.open(spec), ChipPlan(spec)
    batches = [*chip.words(train.sample(IN_VERILOG)), *chip.words(test, learn=False)]
    wanted = np.concatenate([plan.encode_results(chip.engine.process(words)) for words in batches])
    given, clocks = verilator_results(spec, batches)
    results = plan.decode(given)
    answers = results["predicted"][results["done"] != 0]
    yield Figure("Verilog, results that differ", np.count_nonzero(given != wanted), at_most=0)
    yield Figure("Verilog, examples answered", len(answers), at_least=IN_VERILOG + len(test))
    yield Figure("Verilog, named rightly", 100 * np.mean(answers[IN_VERILOG:] == test.codes), "%")
    yield Figure("Verilog, clocks for each word", clocks / len(given))


def _unended(test: neurochip.Examples, spec: neurochip.Spec, *_: object) -> Script:
    """A few recordings run together, so that every word is an ordinary one."""
    for words in neurochip.open(spec).words(test.sample(2), learn=False):
        yield words | {"end": 0 * words["end"]}
    return {}


def _changed(test: neurochip.Examples, folder: Path, effect: tuple[str, ...]) -> neurochip.Examples:
    """As sox saves them: 16 bits, with dither."""
    for path in test:
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        sox(path, folder / path.parent.name / path.name, *effect)
    return neurochip.Examples.read(folder)


def _speakers_and_numbers(examples: neurochip.Examples) -> tuple[np.ndarray, np.ndarray]:
    _, speakers, numbers = zip(*(path.stem.split("_") for path in examples), strict=True)
    return np.array(speakers), np.array(numbers, int)


def _score(chip: ClassifierChip, test: neurochip.Examples) -> float:
    return 100 * chip.classify(test).accuracy


if __name__ == "__main__":
    main(figures)
