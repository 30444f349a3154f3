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
@options.input_argument
@options.state_option
@options.save_option
@options.engine_option
@options.port_option
@options.json_option(
    "passes and state. An automaton adds symbols, sequences, replay, fullness, calibration and "
    "threshold; a classifier adds examples, classes, new_classes and, for each pass, right_before"
)
@log_options
@click.option(
    "--passes",
    type=click.IntRange(1),
    help="Go through INPUT up to this many times.  [default: 1, or a classifier's own]",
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
    """Learn a text, a log, a recording or labelled examples.

    For an automaton or a monitor, INPUT is text, a sequence of tokens a line, a CSV or raw log, a
    recording or a stream of numbers. For a classifier it is as DATA in `design classifier`.
    """
    spec = options.load_spec(spec_path, "automaton", "alarm", "classifier")
    with neurochip.open(spec, engine, state=state, port=port) as chip:
        apply_log_options(chip, reading)
        taught = chip.teach(file, passes)
        if save:
            chip.save(save)
    if not (save or port):
        log.warning("What it learned was not kept. To keep it, add --save FILE.")
    result = taught.result | {"state": save}
    if taught.failure:
        result["error"] = taught.failure
        click.echo(f"Failed: {taught.failure}", err=True)
    text = taught.text + (f"\nWrote {save}" if save else "")
    options.finish(as_json, result, text, passed=not taught.failure)
