"""Long co-simulations of random specs, so that every kind of stage gets 10 million ticks.

Every chain first has a short run, some through a bus. Most ticks then come from specs that take few
clocks for one. A tick counts for each stage of its chip. A sample that an encoder only gathers is
no tick, and counts for none.

`--draw` gives other specs, and `--only` picks chains by their names.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import neurochip
from benchmarks.harness import Figure
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.rtl.ports import ports_of
from neurochip.sim.bench import Bench
from neurochip.sim.bus_adapter import plan_as_seen
from neurochip.sim.compiled_device import DRIVER, CompiledDevice
from neurochip.sim.cosim import prepare
from neurochip.sim.cxxrtl import CxxrtlDevice
from neurochip.sim.report import CosimReport
from neurochip.sim.stimulus import default_stimulus
from neurochip.sim.stimulus.encoder.alone import words_a_tick
from neurochip.toolchain import verilator
from tests.generators.chips import CHAINS, KINDS, random_chip

TICKS = 10_000_000
LONG_CHAINS = (
    *("parallel", "folded", "printed", "filterbank", "crossings", "levels"),
    *("pixels+layer+classifier", "parallel+listener", "quantiser+hashed+alarm"),
    *("parallel+controller", "sensors+forming"),
)
"""Together they have every kind."""

_SHORT_CLOCKS, _SHORT_WORDS = 2_000_000, range(2000, 20_001)
_LONG_RUNS, _CANDIDATES = 4, 20
_BUSES = None, {"protocol": "axi"}, None, {"protocol": "wishbone"}, {"own_clock": True}


def run(spec: neurochip.Spec, words: int) -> tuple[int, CosimReport]:
    """The ticks that about so many words made, and the report. Verilator is the faster."""
    simulator = "verilator" if verilator.is_usable() else "cxxrtl"
    stimulus, plan = partial(default_stimulus, go_on=True), plan_as_seen(spec)
    job, verilog = prepare(spec, simulator, ticks=words, stimulus=stimulus)
    if simulator == "verilator":
        device = CompiledDevice(plan, verilator.compile_library(verilog, ports_of(plan), DRIVER))
    else:
        device = CxxrtlDevice(plan, verilog)
    bench = Bench(job, device)
    report = bench.run(lambda ticks: None)
    # An encoder that stands alone has no stage to skip, so its stimulus counts the ticks.
    return report.coverage.get("ticks", report.ticks - bench.model.skipped), report


class Soak:
    """Runs chips, and keeps the totals."""

    def __init__(self) -> None:
        self.ticks, self.specs, self.totals = Counter[str](), Counter[str](), Counter[str]()

    def short_run(self, chain: str, spec: neurochip.Spec) -> None:
        words = _SHORT_CLOCKS // ChipPlan(spec).clocks_per_tick
        self._run(chain, spec, min(max(words, _SHORT_WORDS[0]), _SHORT_WORDS[-1]))

    def long_runs(self, chain: str, seeds: range) -> None:
        """The quickest of those specs, until each stage of the chain has had its ticks."""
        specs = [random_chip(chain, seed) for seed in seeds]
        for spec in sorted(specs, key=lambda s: ChipPlan(s).clocks_per_tick * _words_a_tick(s)):
            if (lacking := TICKS - min(self.ticks[kind] for kind in chain.split("+"))) <= 0:
                return
            ticks = min(lacking, TICKS // _LONG_RUNS)
            self._run(chain, spec, (ticks + ticks // 16 + 1000) * _words_a_tick(spec))

    def _run(self, chain: str, spec: neurochip.Spec, words: int) -> None:
        ticks, report = run(spec, words)
        kinds = chain.split("+")
        for name in [*kinds, *["chains"] * (len(kinds) > 1), *["buses"] * bool(spec.bus)]:
            self.ticks[name] += ticks
            self.specs[name] += 1
        failed = bool(report.mismatches)
        self.totals.update(specs=1, ticks=ticks, clocks=report.clocks, failures=failed)
        bus = spec.bus.protocol if spec.bus else "bare"
        print(chain, spec.seed, bus, ticks, report.first_mismatch or "ok", file=sys.stderr)


def _words_a_tick(spec: neurochip.Spec) -> int:
    return spec.encoder.every if isinstance(spec.encoder, LevelsSpec) else words_a_tick(spec)


def figures(data: Path | None, draw: int = 1, only: Sequence[str] = CHAINS) -> Iterator[Figure]:
    soak, first = Soak(), 1000 * draw  # The tests use the low seeds.
    for chain, bus in zip(CHAINS, cycle(_BUSES)):
        if chain in only:
            soak.short_run(chain, random_chip(chain, first).replace(bus=bus))
    for chain in LONG_CHAINS:
        if chain in only:
            soak.long_runs(chain, range(first + 1, first + 1 + _CANDIDATES))
    for name in *KINDS, "chains", "buses":
        least = None if name == "buses" else TICKS
        yield Figure(f"{name}: ticks in {soak.specs[name]} specs", soak.ticks[name], at_least=least)
    for name in "specs", "ticks", "clocks":
        yield Figure(name, soak.totals[name])
    yield Figure("specs with a mismatch", soak.totals["failures"], at_most=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draw", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=CHAINS, default=CHAINS, metavar="CHAIN")
    for figure in figures(None, **vars(parser.parse_args())):
        print(figure, flush=True)
