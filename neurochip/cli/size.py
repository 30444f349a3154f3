"""`size`: what an automaton can hold, and an automaton to hold so much."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import neurochip
from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.cli import options
from neurochip.cli.options import FILE, finish, load_spec
from neurochip.toolchain.devices import DEFAULT_DEVICE, DEVICES

if TYPE_CHECKING:
    from neurochip.chip_spec.spec import Spec

_TABLE_LOADS = (0.01, 0.02, 0.05, 0.1, 0.2)
"""In symbols for each weight."""


@click.command()
@options.spec_argument
@click.option("--load", type=int, help="How many random symbols to store, up to 10 million.")
@click.option("--data", type=FILE, help="Find a spec that replays this file.")
@options.device_option(f"The FPGA to fit.  [default with --data: {DEFAULT_DEVICE}]", None)
@options.writes("-o", "--output", type=FILE, help="Write the spec that was found to this file.")
@click.option("--state", type=FILE, help="Say how full this state is.")
@options.json_option(
    "load, error and method, or a list loads of those; for --state, overall, taps and "
    "fullest_symbol; for a spec that was found, spec, passes, cue and the figures of `estimate`"
)
def size(
    spec_path: Path,
    load: int | None,
    data: Path | None,
    device: str | None,
    output: Path | None,
    state: Path | None,
    as_json: bool,
) -> None:
    """Say what an automaton holds, or find one that holds enough.

    \b
    --load N              the recall error after N random symbols
    --state FILE          how full a learned memory is
    --load N --device D   a spec with SPEC's alphabet that holds N random symbols
    --data FILE           a spec with SPEC's alphabet that replays FILE

    A spec that it finds is the fastest that fits the device's RAM and 80% of its logic, and is
    synthesised to make sure; otherwise the exit status is 1. One for --load replays after one pass
    with a chance of 99%. Real data fills a memory sooner than random symbols, so prefer --data.
    """
    spec = load_spec(spec_path, "automaton")
    if sum(given is not None for given in (load, data, state)) > 1:
        raise InputError("give one of --load, --data and --state")
    if data or (device and load is not None):
        _find_spec(spec, load, data, device or DEFAULT_DEVICE, output, as_json)
    elif device or output:
        raise InputError("to find a spec, give --data FILE, or --load N with --device")
    else:
        finish(as_json, *(_fullness(spec, state) if state else _recall_errors(spec, load)))


def _recall_errors(spec: "Spec", load: int | None) -> tuple[dict[str, Any], str]:
    from neurochip.chip_spec.automaton.spec import AutomatonSpec
    from neurochip.kinds.automaton.capacity import MAX_LOAD, recall_error

    weights = spec.table(AutomatonSpec).weight_count
    usual = {min(max(int(float(f"{share * weights:.2g}")), 1), MAX_LOAD) for share in _TABLE_LOADS}
    errors = [recall_error(spec, each) for each in (sorted(usual) if load is None else [load])]
    lines = [
        f"{e.load:>10,} random symbols: {e.error:8.3%} of steps wrong ({e.method})" for e in errors
    ]
    result = {"loads": list(map(asdict, errors))} if load is None else asdict(errors[0])
    return result, "\n".join([*lines, "Real data is uneven and fills a memory sooner: try --data."])


def _fullness(spec: "Spec", path: Path) -> tuple[dict[str, Any], str]:
    full = neurochip.open(spec, state=path).fullness()
    lines = [
        f"Weights in use: {full.overall:.1%}; of the commonest symbol's: {full.fullest_symbol:.1%}",
        "By tap: " + ", ".join(f"{share:.1%}" for share in full.taps),
    ]
    return asdict(full), "\n".join(lines)


def _find_spec(
    spec: "Spec",
    load: int | None,
    data: Path | None,
    device: str,
    output: Path | None,
    as_json: bool,
) -> None:
    outputs.check([output], spec.name, kind="spec")
    import tomli_w

    from neurochip.flow.estimate import estimate
    from neurochip.kinds.automaton import sizing

    if data:
        design = sizing.design_for_data(spec, data, DEVICES[device])
    else:
        design = sizing.design_for_load(spec, load or 0, DEVICES[device])
    cost = estimate(design.spec, device)
    advice = (
        f"# Learn with --passes {design.passes}, and give recall at least {design.cue} symbols.\n"
        f"# Synthesised for {device}: {cost.luts:,} LUTs and {cost.ram_blocks} RAM blocks, which "
        f"{'fits' if cost.fits else 'does not fit'}.\n"
    )
    text = advice + tomli_w.dumps(design.spec.as_tables())
    if output:
        outputs.write(output, text, spec.name, kind="spec")
    result = {"spec": text, "passes": design.passes, "cue": design.cue} | asdict(cost)
    finish(as_json, result, f"{advice}Wrote {output}" if output else text, passed=cost.fits)
