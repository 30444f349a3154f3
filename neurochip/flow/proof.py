"""Formal proofs of a spec's core, and the finding on each claim."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from neurochip.chip_spec import outputs
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.formal.claims import monitors_of
from neurochip.rtl.formal.monitor import Claim
from neurochip.sim.witness import Witnesses, simulate
from neurochip.toolchain.solver import Answer, search
from neurochip.toolchain.verilog import to_rtlil

_DEPTH = 64

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Finding:
    """`method` is "induction", "bounded", "counterexample" or "timeout".

    `depth` is in clocks: the length of the induction, the bound, the failing trace, or how far
    the solver had come. `cover_depth` is a clock in which the case in `cover` arises; None if that
    was not shown. `doubt` says why a claim is inconclusive.
    """

    property: str
    method: str
    depth: int
    cover: str
    cover_depth: int | None
    waveform: str | None = None
    doubt: str | None = None


@dataclass
class ProofReport:
    proved: list[Finding] = field(default_factory=list)
    failed: list[Finding] = field(default_factory=list)
    inconclusive: list[Finding] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not (self.failed or self.inconclusive)


@dataclass(frozen=True)
class _Task:
    """Claim number `index` of a design, and what simulating that design showed."""

    design: str
    index: int
    claim: Claim
    seen: Witnesses


def prove(
    spec: Spec,
    *,
    depth: int | None = None,
    seconds: float = 120,
    waveforms: Path | None = None,
    force: bool = False,
) -> ProofReport:
    """Try each claim by induction up to `depth` clocks, within `seconds` for each search.

    `depth` is by default 64, or twice the latency if that is more. What does not close is reported
    as bounded. A counterexample is written as a VCD file into the folder `waveforms`.
    """
    tasks = []
    for monitor, twin in zip(monitors_of(spec), monitors_of(spec), strict=True):
        design, seen = to_rtlil(monitor.design(), "proof"), simulate(twin)
        tasks += [_Task(design, index, claim, seen) for index, claim in enumerate(monitor.claims)]

    report = ProofReport()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        settled = list(pool.map(lambda task: _settle(task, depth, seconds), tasks))
    for number, (finding, trace) in enumerate(settled):
        if waveforms:
            path = waveforms / f"{spec.name}.counterexample{number}.vcd"
            if trace:
                outputs.write(path, trace, spec.name, force=force)
                finding = replace(finding, waveform=str(path))
            elif not finding.doubt:
                outputs.remove(path, spec.name)
        if finding.method == "counterexample":
            report.failed.append(finding)
        else:
            (report.inconclusive if finding.doubt else report.proved).append(finding)
    return report


def _settle(task: _Task, depth: int | None, seconds: float) -> tuple[Finding, str | None]:
    """The finding on a claim, and the text of its counterexample if there is one."""
    claim, index, seen = task.claim, task.index, task.seen
    log.info("Proving that %s", claim.name)
    depth = depth or max(_DEPTH, 2 * claim.span)
    if index in seen.broken:
        proof = Answer("counterexample", seen.broken[index], seen.waveform)
    else:
        proof = search(task.design, f"broken_{index}", claim.ignored, depth, seconds, trace=True)
    if proof.method == "counterexample":
        return Finding(claim.name, proof.method, proof.depth, claim.cover_text, None), proof.trace

    covered = seen.covered.get(index)
    if proof.method != "timeout" and (
        not covered or (proof.method == "bounded" and covered > depth)
    ):
        # Nothing is cut here: a cover that is reached only through a cut would show nothing.
        case = search(task.design, f"cover_{index}", (), depth, seconds)
        if case.method == "counterexample":
            covered = case.depth
    doubt = _doubt(claim, proof, covered)
    finding = Finding(claim.name, proof.method, proof.depth, claim.cover_text, covered, None, doubt)
    return finding, None


def _doubt(claim: Claim, proof: Answer, covered: int | None) -> str | None:
    """Why a claim that no trace breaks is still not proved."""
    if proof.method == "timeout":
        return f"the solver ran out of time after {proof.depth} clocks; raise --timeout"
    if proof.method == "bounded" and proof.depth <= claim.span:
        return (
            f"induction did not close, and a bound of {proof.depth} clocks is too short to show "
            f"what takes {claim.span}; raise --depth"
        )
    if not covered or (proof.method == "bounded" and covered > proof.depth):
        return f"no trace within --depth and --timeout shows its case: {claim.cover_text}"
    return None
