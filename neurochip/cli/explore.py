"""`explore`: sweep a spec's parameters for quality against cost."""

from pathlib import Path
from typing import Any

import click

import neurochip
from neurochip.chip_spec.errors import InputError
from neurochip.cli import options
from neurochip.cli.options import FILE, FOLDER, finish, load_spec


@click.command()
@options.spec_argument
@click.argument("data", metavar="[DATA]", type=click.Path(path_type=Path), required=False)
@click.option(
    "--vary",
    "axes",
    metavar="KEY=VALUES",
    multiple=True,
    required=True,
    help="A key path and its values, as in automaton.delays=2,4,8 or =2..8; may be repeated.",
)
@click.option(
    "--test",
    type=click.Path(path_type=Path),
    help="Learn DATA, then score on this with learning off.",
)
@click.option("--anomalous", type=FILE, help="Automaton: score detection of these sequences.")
@click.option("--expected", type=FILE, help="Network: spikes as tick,neuron or start,end,neuron.")
@click.option("--labels", metavar="COLUMN", help="Network: the column that says what is shown.")
@click.option("--tolerance", type=int, help="Network: ticks by which a spike may be off.")
@click.option("--steps", type=int, help="Controller: steps in a run.  [default: 20000]")
@click.option("--seeds", type=int, help="Controller: runs to average.  [default: 3]")
@click.option("--environment", metavar="FILE.py:CLASS", help="Controller: your own environment.")
@click.option("--passes", type=int, help="Classifier: the most passes.  [default: as for learn]")
@options.device_option()
@click.option(
    "--method",
    type=click.Choice(["quick", "synth", "route"]),
    help="How to find costs; only route gives a clock.  [default: route, where the device allows]",
)
@click.option(
    "--min-quality", type=float, help="Take the smallest point that reaches this as the best."
)
@options.writes(
    "-o",
    "--output",
    type=FOLDER,
    default="explore",
    help="The folder to write into, and to resume from.",
)
@click.option("--jobs", type=int, help="Local workers.  [default: one for each core]")
@click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
@options.json_option(
    "measure, device, method, resumed, files, points, front and best. A point has settings, "
    "error, quality, details, pareto, and the figures of `estimate`"
)
def explore(spec_path: Path, axes: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Sweep a spec's keys for quality against area and clock.

    Prints the Pareto front, and writes it as JSON, CSV and a plot, with the best spec that fits
    the device. After an interruption, the same command goes on where it stopped.
    """
    load_spec(spec_path)
    from neurochip.exploration.grid import parse_axis

    vary = dict(map(parse_axis, axes))
    if len(vary) < len(axes):
        raise InputError("--vary names a key twice; list its values together, as in KEY=1,2,3")
    found = neurochip.explore(spec_path, vary, **settings)
    lines = [str(found), "Wrote " + ", ".join(map(str, found.files.values()))]
    if found.best is None:
        lacking = f"reaches {settings['min_quality']:g} and " if found.front else ""
        lines.append(f"No point {lacking}fits {found.device}.")
    finish(as_json, found.summary(), "\n".join(lines), passed=found.best is not None)
