"""The controller examples as hardware: closed loop on the Verilog, area and clock."""

from collections.abc import Iterator
from pathlib import Path

import neurochip
from benchmarks.harness import Figure, example, main, routed
from neurochip.chip_spec.chain import ChipPlan
from neurochip.sim.stimulus.controller import plant_only

EXAMPLES = "pilot", "cartpole", "taxi", "frozenlake", "mountaincar"
STEPS = 10_000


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


def figures(data: Path | None) -> Iterator[Figure]:
    for name in EXAMPLES:
        yield from closed_loop_figures(name)
    yield from area_figures("pilot", "ice40-up5k")
    yield from area_figures("cartpole", "ecp5-25f")


if __name__ == "__main__":
    main(figures)
