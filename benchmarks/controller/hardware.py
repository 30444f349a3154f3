"""The controller examples as hardware: closed loop on the Verilog, area, clock and model speed."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, cpu_seconds, example, main, routed
from benchmarks.verilator_peer import verilator_seconds
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import Words
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus.controller import plant_only

EXAMPLES = "pilot", "cartpole", "taxi", "frozenlake", "mountaincar"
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


def closed_loop_figures(name: str) -> Iterator[Figure]:
    report = neurochip.cosimulate(
        example(name), simulator="cxxrtl", ticks=STEPS, stimulus=plant_only
    )
    steps = report.coverage.get("closed-loop steps", 0)
    yield Figure(f"{name}: closed loop on the Verilog", steps, "steps", at_least=STEPS)
    yield Figure(f"{name}: mismatches", report.mismatches, at_most=0)
    yield Figure(f"{name}: mean time of a step", report.clocks / report.ticks, "clocks")
    yield Figure(f"{name}: slowest decision seen", report.latency_cycles, "clocks")


def area_figures(name: str, device: str) -> Iterator[Figure]:
    spec, subject = example(name), f"{name} on {device}"
    estimate, mhz = routed(spec, device)
    yield Figure(f"{subject}: fits", estimate.fits, at_least=1)
    yield Figure(f"{subject}: LUTs", estimate.luts)
    yield Figure(f"{subject}: flip-flops", estimate.flip_flops)
    yield Figure(f"{subject}: RAM blocks", estimate.ram_blocks)
    yield Figure(f"{subject}: DSP blocks", estimate.dsp_blocks, at_most=0)
    yield Figure(f"{subject}: clock", mhz, "MHz")
    plan = ChipPlan(spec)
    for what, clocks in ("decision", plan.latency_cycles), ("step", plan.clocks_per_tick):
        yield Figure(f"{subject}: longest possible {what}", clocks / mhz, "µs", at_most=1000)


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
    for name in EXAMPLES:
        yield from closed_loop_figures(name)
    yield from area_figures("pilot", "ice40-up5k")
    yield from area_figures("cartpole", "ecp5-25f")
    for name in "pilot", "cartpole":
        yield from speed_figures(name)


if __name__ == "__main__":
    main(figures)
