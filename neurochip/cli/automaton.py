"""The automaton's commands: `recall`, `predict` and `detect`."""

import logging
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import neurochip
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.plural import count
from neurochip.cli import options
from neurochip.cli.options import FILE, finish, load_spec

if TYPE_CHECKING:
    from neurochip.kinds.automaton.chip import AutomatonChip
    from neurochip.kinds.automaton.detection import Calibration

log = logging.getLogger(__name__)
threshold_option = click.option(
    "--threshold", type=float, help="The score that raises the alarm.  [default: the state's]"
)


def _chip_options(command: Callable[..., None]) -> Callable[..., None]:
    """What `_open` takes, and `--save`."""
    shared = options.state_option, options.save_option, options.engine_option, options.port_option
    for option in (*reversed(shared), options.spec_argument):
        command = option(command)
    return command


def log_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command `session`, `event` and `pattern`."""
    for option in (
        click.option("--pattern", metavar="REGEX", help="What names the session in a log's line."),
        click.option("--event", metavar="COLUMN", help="A CSV log's column of events."),
        click.option("--session", metavar="COLUMN", help="A CSV log's column of sessions."),
    ):
        command = option(command)
    return command


def apply_log_options(chip: Any, given: dict[str, str | None]) -> None:
    if any(value is not None for value in given.values()):
        from neurochip.formats.logs import with_options

        if (
            not chip.spec.automaton
            or chip.spec.automaton.is_text
            or chip.spec.stages[0].name != "automaton"
        ):
            raise InputError("--session, --event and --pattern need an [automaton] of tokens")
        chip.log = with_options(chip.log, **given)


def _open(
    spec_path: Path, state: Path | None, engine: str, port: str | None, **reading: str | None
) -> "AutomatonChip":
    spec = load_spec(spec_path, "automaton", "alarm")
    chip = neurochip.open(spec, engine, state=state, port=port)
    apply_log_options(chip, reading)
    return chip


def _finish(
    as_json: bool, result: dict[str, Any], lines: list[str], calibration: "Calibration | None"
) -> None:
    """A calibration out of reach fails the command but does not hide its result."""
    if failure := calibration and calibration.failure:
        result = result | {"error": failure}
        click.echo(f"Failed: {failure}", err=True)
    finish(as_json, result, "\n".join(lines), passed=not failure)


@click.command()
@_chip_options
@click.option("--cue", default="", help="The text, tokens or recording to go on from.")
@click.option("--length", type=click.IntRange(0), default=200, help="How many symbols to replay.")
@options.json_option("cue, text, and symbols as a list")
def recall(cue: str, length: int, save: Path | None, as_json: bool, **where: Any) -> None:
    """Replay what an automaton has learned to follow a cue."""
    options.need_state(where["state"], where["port"])
    with _open(**where) as chip:
        given: Any = cue
        try:
            chip.codec.encode(cue)
        except InputError as error:
            if not (chip.spec.network and os.path.isfile(cue)):  # noqa: PTH113
                raise InputError(f"--cue, {error}") from None
            given = Path(cue)
        text = chip.recall(given, length)
        if save:
            chip.save(save)
    symbols = list(text) if chip.automaton.is_text else text.split()
    finish(as_json, {"cue": cue, "text": text, "symbols": symbols}, text)


@click.command()
@_chip_options
@options.input_argument
@log_options
@options.learn_option
@options.json_option("accuracy (from 0 to 1), correct, symbols and sequences")
def predict(file: Path, learn: bool, save: Path | None, as_json: bool, **where: Any) -> None:
    """Predict each symbol, then learn it.

    Every symbol of INPUT counts towards the accuracy, the first included. End marks do not.
    """
    with _open(**where) as chip:
        result = chip.predict_all(file, learn=learn)
        if save:
            chip.save(save)
    text = f"Predicted {result.correct:,} of {result.symbols:,} symbols: {result.accuracy:.2%}"
    finish(as_json, {"accuracy": result.accuracy} | asdict(result), text)


@click.command()
@_chip_options
@options.input_argument
@log_options
@threshold_option
@click.option(
    "--normal", type=FILE, help="Set the threshold from normal sequences that were not learned."
)
@click.option(
    "--false-alarms",
    type=click.FloatRange(0, 1, max_open=True),
    help="The share of --normal that may be flagged.  [default: the spec's, or 0]",
)
@options.json_option(
    "threshold, anomalous (a count) and sequences. Each of those has line, anomalous, score and "
    "surprise; for its first alarm position, found, expected and unseen; for a log session and "
    "event_line; and for a recording heard, tick and seconds"
)
def detect(
    file: Path,
    threshold: float | None,
    normal: Path | None,
    false_alarms: float | None,
    save: Path | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Flag unfamiliar sequences, and say where each went wrong.

    It learns nothing, gives every line of INPUT that is not blank a verdict, and exits with 0
    whatever it finds. Lines and positions count from 1.
    """
    from neurochip.kinds.automaton.wording import describe_calibration, describe_verdict

    options.need_state(where["state"], where["port"])
    if normal and threshold is not None:
        raise InputError("give --threshold or --normal, not both")
    if false_alarms is not None and not normal:
        raise InputError("--false-alarms needs --normal FILE, with sequences that were not learned")
    calibration = None
    with _open(**where) as chip:
        if normal:
            rate = (chip.false_alarms or 0) if false_alarms is None else false_alarms
            calibration = chip.calibrate(normal, rate, check=False)
            log.info(describe_calibration(calibration))
        elif threshold is not None:
            chip.threshold = threshold
        verdicts, threshold = chip.detect(file), chip.threshold
        if save:
            chip.save(save)
    flagged = sum(verdict.anomalous for verdict in verdicts)
    if as_json:
        result = {
            "threshold": threshold,
            "anomalous": flagged,
            "sequences": list(map(vars, verdicts)),
        }
        return _finish(True, result, [], calibration)
    judged = count(len(verdicts), "sequence")
    total = f"Flagged {flagged:,} of {judged} at threshold {threshold:.10g}."
    return _finish(False, {}, [*map(describe_verdict, verdicts), total], calibration)
