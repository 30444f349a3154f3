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
    help="The simulator. Icarus also catches X; Verilator must be 5.036 or later; CXXRTL needs a "
    "C++ compiler, and suits long runs.  [default: icarus if it can run, else cxxrtl]",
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
@options.built_in_state_option
@options.json_option("verilog, the file's path")
def verilog(spec_path: Path, output: Path, state: Path | None, as_json: bool) -> None:
    """Write the core as Verilog-2005.

    The file is NAME.v, after the spec's name. It is the same, byte for byte, on every run with the
    same tool versions.
    """
    spec = load_spec(spec_path)
    path = neurochip.write_verilog(spec, output, state=read_state(state, spec))
    finish(as_json, {"verilog": path}, f"Wrote {path}")


@click.command()
@options.spec_argument
@input_argument
@simulator_option
@ticks_option
@click.option("--seed", type=click.IntRange(0), help="Seeds the stimulus.  [default: the spec's]")
@click.option(
    "--verilog",
    "verilog_path",
    type=FILE,
    help="Check this file in place of a fresh export. Give the --state that it was made with.",
)
@click.option("--gate-level", is_flag=True, help="Simulate the synthesised netlist.")
@options.device_option("The FPGA for --gate-level: an iCE40 or an ECP5.", "ice40-up5k")
@click.option("--cold-start", is_flag=True, help="Start from random flip-flops and RAM.")
@options.writes(
    "--waveform",
    type=FILE,
    help="Write the signals around a mismatch here.  [default: NAME.mismatch.vcd]",
)
@options.built_in_state_option
@options.json_option(
    "passed, ticks, clocks, mismatches, first_mismatch, waveform, latency_cycles, coverage, "
    "outputs_changed, not_verified, simulator and seed"
)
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

    Both get the same words, with idle gaps between them. Every clock's outputs are compared, and so
    are the latency and the whole state. INPUT is a file, or a classifier's examples. Without it the
    stimulus is made for the spec, and includes resets and a `forget`.

    The exit status is 1 after a mismatch, and also if no output ever changed, which is
    inconclusive.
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
@options.device_option()
@click.option(
    "--method",
    type=click.Choice(["quick", "synth", "route"]),
    default="synth",
    help="Estimate from the spec at once, count after synthesis, or also route to find the clock.",
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=1, help="Seeds the placer.")
@options.built_in_state_option
@options.json_option(
    "luts, flip_flops, ram_blocks, dsp_blocks, lut_rams, carry_cells, logic_cells, available, "
    "fits, fmax_mhz (if routed), clocks_per_tick, overlapped_clocks_per_tick, "
    "fewest_clocks_per_tick, latency_cycles, blocks, critical_path, device, method and tools; "
    "folded and smaller have a network's figures in its other architecture, where that helps"
)
def estimate(
    spec_path: Path, device: str, method: str, seed: int, state: Path | None, as_json: bool
) -> None:
    """Say what the core costs on an FPGA, and whether it fits.

    The exit status is 1 if it does not. Routing needs the extra `route`.
    """
    spec = load_spec(spec_path)
    result = neurochip.estimate(spec, device, method, state=read_state(state, spec), seed=seed)
    finish(as_json, asdict(result), describe_estimate(result), passed=result.fits)
