"""What the designed monitors cost, and their Verilog against the model on all of NAB."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, data_set, example, main
from benchmarks.monitor.nab import read_streams
from neurochip.chip_spec.encoder.quantiser.spec import QuantiserSpec
from neurochip.formats.samples import sliced
from neurochip.kinds.alarm.design.monitor import design_monitor
from neurochip.kinds.alarm.stream import Feeder
from neurochip.sim.stimulus import Control, Script


def all_of_nab(
    folder: Path, spec: neurochip.Spec, ticks: int | None, rng: np.random.Generator
) -> Script:
    """Each file to a blank chip. `low` and `high` are the host's alone, so one core serves all."""
    alarms = 0
    for stream in read_streams(folder):
        feeder = Feeder(stream.design(ranged=False).spec.table(QuantiserSpec))
        for words in sliced(feeder.words(stream.values, learn=True), 8192):
            alarms += int(np.count_nonzero((yield words)["alarm"]))
        yield Control.RESET
        yield Control.FORGET
    return {"alarms": alarms}


def _cost(name: str, spec: neurochip.Spec, device: str, method: str) -> Iterator[Figure]:
    cost, quick = (neurochip.estimate(spec, device, each) for each in (method, "quick"))
    for label, used, available in cost.rows():
        if used:
            yield Figure(f"{name}, {device}: {label}", used, at_most=available)
    yield Figure(f"{name}, {device}: LUTs by the quick estimate", quick.luts)
    if cost.fmax_mhz:
        yield Figure(f"{name}, {device}: routed clock, one seed", cost.fmax_mhz, "MHz")
    yield Figure(f"{name}, {device}: clocks a word", cost.clocks_per_tick)


def figures(data: Path | None) -> Iterator[Figure]:
    yield from _cost("sensor", example("sensor"), "ice40-up5k", "route")
    if folder := data_set(data, "nab"):
        spec = read_streams(folder)[0].design(ranged=False).spec
        stimulus = partial(all_of_nab, folder.resolve())
        report = neurochip.cosimulate(spec, simulator="cxxrtl", stimulus=stimulus)
        name = f"NAB, CXXRTL: mismatches in {report.ticks:,} rows"
        yield Figure(f"{name} and {report.coverage['alarms']} alarms", report.mismatches, at_most=0)
    if adfa := data_set(data, "adfa"):
        yield from _cost("ADFA-LD", design_monitor(adfa / "train.txt").spec, "ecp5-25f", "synth")


if __name__ == "__main__":
    main(figures)
