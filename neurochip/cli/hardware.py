"""`verilog`, `cosim` and `estimate`: the three steps of the main job, one at a time."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

import neurochip
from neurochip.chip_spec import outputs
from neurochip.cli import options
from neurochip.cli.options import FILE, finish, load_spec, read_state
from neurochip.cli.summaries import describe_cosim, describe_estimate
from neurochip.toolchain.devices import DEVICES

input_argument = click.argument(
    "input_path", metavar="[INPUT]", type=click.Path(path_type=Path), required=False
)
simulator_option = click.option(
    "--sim",
    type=click.Choice(["icarus", "verilator", "cxxrtl"]),
    help="Simulator.  [default: icarus if it can run, else cxxrtl]",
)
ticks_option = click.option(
    "--ticks", type=click.IntRange(1, options.MAX_TICKS), help="How many input words to simulate."
)
method_option = click.option(
    "--method",
    type=click.Choice(["synth", "route"]),
    default="synth",
    help="Count after synthesis, or also place and route to find the clock.",
)


@click.command()
@options.spec_argument
@options.output_option
@options.state_option
@options.json_option
def verilog(spec_path: Path, output: Path, state: Path | None, as_json: bool) -> None:
    """Write the core as NAME.v."""
    spec = load_spec(spec_path)
    path = neurochip.write_verilog(spec, output, state=read_state(state, spec))
    finish(as_json, {"verilog": path}, f"Wrote {path}")


@click.command()
@options.spec_argument
@input_argument
@simulator_option
@ticks_option
@click.option(
    "--seed", type=click.IntRange(0), help="For stimulus and gaps.  [default: the spec's]"
)
@click.option("--verilog", "verilog_path", type=FILE, help="Check this file, not a fresh export.")
@click.option("--gate-level", is_flag=True, help="Simulate the synthesised netlist.")
@click.option(
    "--device",
    type=click.Choice(list(DEVICES), case_sensitive=False),
    default="ice40-up5k",
    help="Whose netlist --gate-level simulates: an iCE40 or an ECP5.",
)
@click.option("--cold-start", is_flag=True, help="Start from random flip-flops and RAM.")
@options.writes(
    "--waveform", type=FILE, help="Where a mismatch goes.  [default: NAME.mismatch.vcd]"
)
@options.state_option
@options.json_option
def cosim(
    spec_path: Path,
    input_path: Path | None,
    sim: str | None,
    ticks: int | None,
    seed: int | None,
    verilog_path: Path | None,
    gate_level: bool,
    device: str,
    cold_start: bool,
    waveform: Path | None,
    state: Path | None,
    as_json: bool,
) -> None:
    """Compare the Verilog with the golden model.

    INPUT is a file, or a classifier's examples. Without it, the stimulus is made for the spec.
    """
    spec = load_spec(spec_path)
    outputs.check([waveform], spec.name, inputs=[spec_path, input_path, verilog_path, state])
    from neurochip.flow.verification import file_stimulus, read_verilog
    from neurochip.sim.stimulus import default_stimulus

    learned = read_state(state, spec)
    design = read_verilog(verilog_path, spec) if verilog_path else None
    stimulus = partial(file_stimulus, input_path.resolve()) if input_path else default_stimulus
    if gate_level and not cold_start:
        from neurochip.flow.gate_level import gate_level_ticks, netlist_of

        design = netlist_of(spec, learned, design, DEVICES[device].family)
        if not ticks and not input_path:
            ticks, stimulus = gate_level_ticks(spec), partial(default_stimulus, go_on=True)
    report = neurochip.cosimulate(
        spec,
        simulator=sim,
        ticks=ticks,
        stimulus=stimulus,
        seed=seed,
        state=learned,
        verilog=design,
        compare_state=not gate_level,
        cold_start=cold_start,
        waveform=waveform or Path(f"{spec.name}.mismatch.vcd"),
    )
    result = {"passed": report.passed, **asdict(report)}
    finish(as_json, result, describe_cosim(report), passed=report.passed)


@click.command()
@options.spec_argument
@options.device_option
@click.option(
    "--method",
    type=click.Choice(["quick", "synth", "route"]),
    default="synth",
    help="Count from the spec at once, or after synthesis, or also route to find the clock.",
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=1, help="For the placer.")
@options.state_option
@options.json_option
def estimate(
    spec_path: Path, device: str, method: str, seed: int, state: Path | None, as_json: bool
) -> None:
    """Say what the core costs on an FPGA."""
    spec = load_spec(spec_path)
    result = neurochip.estimate(spec, device, method, state=read_state(state, spec), seed=seed)
    finish(as_json, asdict(result), describe_estimate(result), passed=result.fits)
