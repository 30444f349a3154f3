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
@options.device_option
@hardware.method_option
@hardware.simulator_option
@hardware.ticks_option
@click.option(
    "--clock", type=float, metavar="MHZ", help="The constraint, which a routed design must meet."
)
@options.state_option
@options.json_option
def build(
    spec_path: Path,
    input_path: Path | None,
    output: Path,
    device: str,
    method: str,
    sim: str | None,
    ticks: int | None,
    clock: float | None,
    state: Path | None,
    as_json: bool,
) -> None:
    """Write the Verilog, co-simulate it, estimate it, and bundle it with a datasheet.

    The co-simulation plays INPUT, as `cosim` does.
    """
    spec = load_spec(spec_path)
    from neurochip.bundle.build import build

    choices: dict[str, Any] = {"device": device, "method": method, "simulator": sim, "ticks": ticks}
    done = build(spec, output, data=input_path, state=state, clock_mhz=clock, **choices)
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
