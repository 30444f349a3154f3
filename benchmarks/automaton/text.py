"""The `text` example on `alice29.txt`: prediction, its rate on an ECP5, and exact replay."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np

import neurochip
from benchmarks.harness import EXAMPLES, Figure, example, main, routed
from benchmarks.verilator_peer import verilator_results
from neurochip.chip_spec.chain import ChipPlan
from neurochip.kinds.automaton.corpus import Corpus, Source
from neurochip.toolchain.devices import DEVICES

DEVICE = "ecp5-25f"
STORED, CUE = 10_000, 64
ENGINES = "model", "cxxrtl"


def backoff_accuracy(letters: list[int], order: int) -> float:
    """Predict the commonest successor of the longest context met so far, with unbounded memory."""
    successors: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    correct = 0
    for at, letter in enumerate(letters):
        tables = [successors[tuple(letters[at - n : at])] for n in range(min(order, at), -1, -1)]
        if longest := next(filter(None, tables), None):
            correct += max(longest, key=longest.__getitem__) == letter
        for table in tables:
            table[letter] += 1
    return correct / len(letters)


def figures(data: Path | None) -> Iterator[Figure]:
    spec = example("text")
    cost, mhz = routed(spec, DEVICE)
    yield Figure("text, ECP5-25F: LUT4", cost.luts, at_most=DEVICES[DEVICE].luts)
    yield Figure("text, ECP5-25F: RAM blocks", cost.ram_blocks, at_most=DEVICES[DEVICE].ram_blocks)
    yield Figure("text, ECP5-25F: clock", mhz, "MHz")
    slowest = mhz / cost.clocks_per_tick
    yield Figure("text, ECP5-25F: learning, at worst", slowest, "M letters/s", at_least=10)
    # English that the example was not tuned to, and that comes with Python.
    manual = _letters(spec, [" ".join(topics["specialnames"].split())])
    yield from _learning(spec, "Python's manual", manual, mhz)
    if data is not None:
        book = data / "alice29.txt"
        letters = _letters(spec, book)
        yield from _learning(spec, "the book", letters, mhz, least_percent=57)
        yield from _prediction(spec, book, letters)
        yield from _replay(letters[:STORED])


def _letters(spec: neurochip.Spec, source: Source) -> np.ndarray:
    assert spec.automaton is not None
    return np.concatenate([passage.symbols for passage in Corpus(spec.automaton, source)])


def _learning(
    spec: neurochip.Spec,
    name: str,
    letters: np.ndarray,
    mhz: float,
    least_percent: float | None = None,
) -> Iterator[Figure]:
    """The clocks depend on the text, so they are counted in the Verilog, at the full rate."""
    never = np.zeros(len(letters), bool)
    words = {"symbol": letters, "start": never, "replay": never, "learn": ~never}
    payloads, clocks = verilator_results(spec, [words])
    right = 100 * np.mean(ChipPlan(spec).decode(payloads)["predicted"] == letters)
    yield Figure(f"text, {name}: letters", len(letters))
    yield Figure(f"text, {name}: predicted", right, "%", at_least=least_percent)
    yield Figure(f"text, {name}: clocks a letter", pace := clocks / len(letters))
    yield Figure(f"text, {name}: learning on the ECP5-25F", mhz / pace, "M letters/s", at_least=30)


def _prediction(spec: neurochip.Spec, book: Path, letters: np.ndarray) -> Iterator[Figure]:
    for each, target in (spec, 57), (neurochip.load(EXAMPLES / "text" / "large.toml"), 60):
        for engine in ENGINES:
            accuracy = neurochip.open(each, engine).predict_all(book).accuracy
            yield Figure(f"{each.name}, {engine}: predicted", 100 * accuracy, "%", at_least=target)
    printed = neurochip.parse({"name": "printed", "automaton": {"alphabet": 27, "delays": 8}})
    accuracy = neurochip.open(printed).predict_all([letters]).accuracy
    yield Figure("text, as printed: predicted", 100 * accuracy, "%")
    yield Figure("text, the commonest letter", 100 * np.bincount(letters).max() / len(letters), "%")
    yield Figure("text, order-5 n-gram", 100 * backoff_accuracy(letters.tolist(), 5), "%")


def _replay(letters: np.ndarray) -> Iterator[Figure]:
    spec, device = neurochip.load(EXAMPLES / "text" / "replay.toml"), DEVICES[DEVICE]
    cost = neurochip.estimate(spec, DEVICE, "route")
    yield Figure("replay, ECP5-25F: LUT4", cost.luts, at_most=device.luts)
    yield Figure("replay, ECP5-25F: RAM blocks", cost.ram_blocks, at_most=device.ram_blocks)
    yield Figure("replay, ECP5-25F: clock, one seed", cost.fmax_mhz or 0, "MHz")
    for engine in ENGINES:
        chip = neurochip.open(spec, engine)
        yield Figure(f"replay, {engine}: passes", chip.learn_all([letters], passes=20).passes)
        wrong = int(np.count_nonzero(chip.recall(letters[:CUE], STORED - CUE) != letters[CUE:]))
        yield Figure(f"replay, {engine}: wrong letters", wrong, at_most=0)


if __name__ == "__main__":
    main(figures)
