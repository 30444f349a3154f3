"""Co-simulates every kind of stage at gate level, as synthesised for iCE40 and for ECP5.

The chips are those of `benchmarks.mutation`, and each run is that of `cosim --gate-level`.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import neurochip
from benchmarks.harness import Figure, main
from benchmarks.mutation import cores
from neurochip.flow.gate_level import gate_level_ticks, netlist_of
from neurochip.sim.stimulus import default_stimulus
from neurochip.toolchain.devices import Family

FAMILIES: tuple[Family, ...] = "ice40", "ecp5"
_WITHIN_OTHERS = "sensors", "levels", "links"


def figures(data: Path | None) -> Iterator[Figure]:
    chips = {kind: spec for kind, (spec, _) in cores().items() if kind not in _WITHIN_OTHERS}
    for family in FAMILIES:
        reports = []
        for kind, spec in chips.items():
            report = neurochip.cosimulate(
                spec,
                ticks=gate_level_ticks(spec),
                stimulus=partial(default_stimulus, go_on=True),
                verilog=netlist_of(spec, family=family),
                compare_state=False,
            )
            verdict = report.first_mismatch or report.not_verified or "ok"
            print(family, kind, report.ticks, report.clocks, verdict, file=sys.stderr)
            reports.append(report)
        passed = sum(report.passed for report in reports)
        yield Figure(f"{family}: chips that pass", passed, at_least=len(chips))
        yield Figure(f"{family}: words", sum(report.ticks for report in reports))
        yield Figure(f"{family}: clocks", sum(report.clocks for report in reports))


if __name__ == "__main__":
    main(figures)
