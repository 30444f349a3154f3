"""`prove`: formal proofs of the spec's core."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from neurochip.cli import options

if TYPE_CHECKING:
    from neurochip.flow.proof import Verdict


@click.command()
@options.spec_argument
@click.option(
    "--depth",
    type=click.IntRange(1, 10_000),
    help="Most clocks to unroll.  [default: 64, or twice the latency]",
)
@click.option(
    "--timeout", type=click.FloatRange(1, 10**6), default=120, help="Seconds for each search."
)
@options.output_option
@options.json_option
def prove(spec_path: Path, depth: int | None, timeout: float, output: Path, as_json: bool) -> None:
    """Prove the core's safety properties and its latency with Yosys.

    A counterexample is written as a waveform. An inconclusive claim fails the check too.
    """
    spec = options.load_spec(spec_path)
    from neurochip.flow.proof import prove

    report = prove(spec, depth=depth, seconds=timeout, waveforms=output)
    verdicts = report.proved + report.inconclusive + report.failed
    text = "\n".join(_describe(verdict) for verdict in verdicts)
    options.finish(as_json, asdict(report), text, passed=report.passed)


def _describe(verdict: "Verdict") -> str:
    if verdict.doubt:
        return f"INCONCLUSIVE {verdict.property}: {verdict.doubt}"
    head, detail = {
        "induction": ("PROVED", f"for all time, by induction over {verdict.depth} clocks"),
        "bounded": ("BOUNDED", f"for {verdict.depth} clocks only; induction did not close"),
        "counterexample": ("FAILED", f"after {verdict.depth} clocks; see {verdict.waveform}"),
    }[verdict.method]
    lines = [f"{head:8} {verdict.property}: {detail}"]
    if verdict.cover_depth is not None:
        lines.append(f"{'':8} not vacuous: {verdict.cover} within {verdict.cover_depth} clocks")
    return "\n".join(lines)
