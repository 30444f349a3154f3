"""`learn`, for every kind of chip that learns from a file or a folder."""

import logging
from pathlib import Path

import click

import neurochip
from neurochip.cli import options
from neurochip.cli.automaton import apply_log_options, log_options

log = logging.getLogger(__name__)


@click.command()
@options.spec_argument
@click.argument("file", type=click.Path(path_type=Path))
@options.state_option
@options.save_option
@options.engine_option
@options.port_option
@options.json_option
@log_options
@click.option(
    "--passes",
    type=click.IntRange(1),
    help="Learn FILE up to this often.  [default: 1, or a classifier's own]",
)
def learn(
    spec_path: Path,
    file: Path,
    state: Path | None,
    save: Path | None,
    engine: str,
    port: str | None,
    as_json: bool,
    passes: int | None,
    **reading: str | None,
) -> None:
    """Learn a text, a log, a recording, a stream or labelled examples."""
    with neurochip.open(options.load_spec(spec_path), engine, state=state, port=port) as chip:
        apply_log_options(chip, reading)
        taught = chip.teach(file, passes)
        if save:
            chip.save(save)
    if not (save or port):
        log.warning("Nothing is kept: give --save STATE.")
    result = taught.result | {"state": save}
    if taught.failure:
        result["error"] = taught.failure
        click.echo(f"Failed: {taught.failure}", err=True)
    options.finish(as_json, result, taught.text, passed=not taught.failure)
