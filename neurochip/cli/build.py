"""`build`: the main job in one command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from neurochip.cli import hardware, options
from neurochip.cli.options import finish, load_spec
from neurochip.cli.summaries import describe_cosim, describe_estimate

if TYPE_CHECKING:
    from neurochip.bundle.result import Build


@click.command()
@options.spec_argument
@hardware.input_argument
@options.output_option
@options.device_option()
@hardware.method_option
@hardware.simulator_option
@hardware.ticks_option
@click.option(
    "--clock-mhz",
    type=float,
    help="The clock in the timing constraints, which a routed design must meet.  "
    "[default: 90% of the routed clock, or 25 if not routed]",
)
@options.built_in_state_option
@options.json_option(
    "passed, cosim and estimate (as those commands give them), clock, bench_ticks, "
    "bench_passed, bench_not_verified and files"
)
def build(
    spec_path: Path,
    input_path: Path | None,
    output: Path,
    device: str,
    method: str,
    sim: str | None,
    ticks: int | None,
    clock_mhz: float | None,
    state: Path | None,
    as_json: bool,
) -> None:
    """Write checked Verilog, with its cost and a datasheet.

    This does `verilog`, `cosim` on INPUT and `estimate`, and bundles the results with a test bench
    and scripts for other tools. Only under Icarus is that bench also run. If a check fails, the
    bundle is still written, its datasheet says what failed, and the exit status is 1.
    """
    spec = load_spec(spec_path)
    from neurochip.bundle.build import build

    choices: dict[str, Any] = {"device": device, "method": method, "simulator": sim, "ticks": ticks}
    done = build(spec, output, data=input_path, state=state, clock_mhz=clock_mhz, **choices)
    result = {"passed": done.passed, **asdict(done)}
    finish(as_json, result, _describe(done, output), passed=done.passed)


def _describe(done: "Build", output: Path) -> str:
    lines = [describe_cosim(done.cosim), describe_estimate(done.estimate)]
    if done.misses_clock:
        lines.append(
            f"The routed design MISSES the clock of {done.clock.mhz:g} MHz, on the critical path "
            "above. The tools' logs are in the bundle"
        )
    if done.bench_passed is False:
        lines.append(f"The bundle's bench FAILED: {done.files['bench']}")
    lines.append(f"Wrote the bundle into {output}")
    return "\n".join(lines + [f"  {role:12}{path}" for role, path in done.files.items()])
