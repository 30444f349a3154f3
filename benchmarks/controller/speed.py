"""The controller's golden model beside Verilator, and in closed loop."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, cpu_seconds, example, main
from benchmarks.verilator_peer import verilator_seconds
from neurochip.chip_spec.engine import Words
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus.controller import plant_only

STEPS = 10_000


def recorded(spec: neurochip.Spec) -> Words:
    """The input words of one closed-loop run."""
    model, script, words = (
        model_of(spec),
        plant_only(spec, STEPS, np.random.default_rng(0)),
        [],
    )
    result = None
    with suppress(StopIteration):
        while isinstance(word := script.send(result), dict):
            words.append(word)
            result = model.process(word)
    return {name: np.concatenate([word[name] for word in words]) for name in words[0]}


def speed_figures(name: str) -> Iterator[Figure]:
    spec = example(name)
    words, model = recorded(spec), model_of(spec)

    def replay() -> None:
        model.forget()
        model.reset()
        model.process(words)

    ours, theirs = cpu_seconds(replay), verilator_seconds(spec, words)
    loop = cpu_seconds(lambda: neurochip.open(spec).control(STEPS))
    yield Figure(f"{name}: model on recorded words", len(words["learn"]) / ours, "words/s")
    yield Figure(f"{name}: model against Verilator", theirs / ours, "times", at_least=2)
    yield Figure(f"{name}: closed loop in Python, plant included", STEPS / loop, "steps/s")


def figures(data: Path | None) -> Iterator[Figure]:
    for name in "pilot", "cartpole":
        yield from speed_figures(name)


if __name__ == "__main__":
    main(figures)
