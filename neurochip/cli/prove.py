"""`prove`: formal proofs of the spec's core."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from neurochip.cli import options

if TYPE_CHECKING:
    from neurochip.flow.proof import Finding


@click.command()
@options.spec_argument
@click.option(
    "--depth",
    type=click.IntRange(1, 10_000),
    help="The most clocks to unroll.  [default: 64, or twice the latency if that is more]",
)
@click.option(
    "--timeout",
    type=click.FloatRange(1, 10**6),
    default=120,
    help="Seconds for each proof or search.",
)
@options.output_option
@options.json_option(
    "the lists proved, inconclusive and failed. An entry has property, method (induction, "
    "bounded or counterexample), depth, cover, cover_depth, waveform and doubt"
)
def prove(spec_path: Path, depth: int | None, timeout: float, output: Path, as_json: bool) -> None:
    """Prove the core's safety properties and its latency.

    A counterexample is written as a waveform, and the exit status is 1. So it is if a proof is
    inconclusive.
    """
    spec = options.load_spec(spec_path)
    from neurochip.flow.proof import prove

    report = prove(spec, depth=depth, seconds=timeout, waveforms=output)
    findings = report.proved + report.inconclusive + report.failed
    text = "\n".join(_describe(finding) for finding in findings)
    options.finish(as_json, asdict(report), text, passed=report.passed)


def _describe(finding: "Finding") -> str:
    if finding.doubt:
        return f"INCONCLUSIVE {finding.property}: {finding.doubt}"
    head, detail = {
        "induction": ("PROVED", f"for all time, by induction over {finding.depth} clocks"),
        "bounded": ("BOUNDED", f"for {finding.depth} clocks only; induction did not close"),
        "counterexample": ("FAILED", f"after {finding.depth} clocks; see {finding.waveform}"),
    }[finding.method]
    lines = [f"{head:8} {finding.property}: {detail}"]
    if finding.cover_depth is not None:
        lines.append(f"{'':8} not vacuous: {finding.cover} within {finding.cover_depth} clocks")
    return "\n".join(lines)
