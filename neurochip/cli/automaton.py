"""The automaton's commands: `learn`, `recall`, `predict` and `detect`."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import neurochip
from neurochip.chip_spec.errors import InputError
from neurochip.cli import options
from neurochip.cli.options import FILE, finish, load_spec

if TYPE_CHECKING:
    from neurochip.kinds.automaton.chip import AutomatonChip
    from neurochip.kinds.automaton.detection import Calibration, Verdict
    from neurochip.kinds.automaton.training import Lesson

log = logging.getLogger(__name__)
file_argument = click.argument("file", type=FILE)


def _chip_options(command: Callable[..., None]) -> Callable[..., None]:
    """What `_open` takes, and `--save` and `--json`."""
    shared = options.state_option, options.save_option, options.engine_option, options.port_option
    for option in (options.json_option, *reversed(shared), options.spec_argument):
        command = option(command)
    return command


def _open(spec_path: Path, state: Path | None, engine: str, port: str | None) -> "AutomatonChip":
    spec = load_spec(spec_path, "automaton")
    return neurochip.open(spec, engine, state=state, port=port)


def _need_memory(where: dict[str, Any]) -> None:
    if not (where["state"] or where["port"]):
        raise InputError(
            "a blank memory knows nothing: give --state, with a file from learn --save"
        )


@click.command()
@_chip_options
@file_argument
@click.option(
    "--passes", type=click.IntRange(1), default=1, help="Learn up to this often, until it replays."
)
def learn(file: Path, passes: int, save: Path | None, as_json: bool, **where: Any) -> None:
    """Learn a text, or one sequence of tokens a line."""
    with _open(**where) as chip:
        lesson = chip.learn_all(file, passes=passes, check=False)
        if save:
            chip.save(save)
        threshold = chip.threshold
    lines = [
        f"Learned {lesson.symbols:,} symbols in {_count(lesson.sequences, 'sequence')}, in "
        f"{_count(lesson.passes, 'pass', 'es')}. The memory is {lesson.fullness.overall:.1%} full."
    ]
    if lesson.calibration:
        lines.append(_describe_calibration(lesson.calibration))
    elif chip.automaton.false_alarms:
        lines.append(f"Too few sequences to set the threshold from; it stays at {threshold}.")
    elif lesson.replay.errors:
        log.warning(_replay_warning(lesson, chip.automaton.rule))
    else:
        lines.append(f"It replays exactly from the first {_count(chip.automaton.reach, 'symbol')}.")
    if not (save or where["port"]):
        log.warning("Nothing is kept: give --save STATE.")
    result = asdict(lesson) | {"threshold": threshold, "state": save}
    _finish(as_json, result, lines, lesson.calibration)


def _finish(
    as_json: bool, result: dict[str, Any], lines: list[str], calibration: "Calibration | None"
) -> None:
    """A calibration out of reach fails the command but does not hide its result."""
    if failure := calibration and calibration.failure:
        result = result | {"error": failure}
        click.echo(f"Failed: {failure}", err=True)
    finish(as_json, result, "\n".join(lines), passed=not failure)


def _replay_warning(lesson: "Lesson", rule: str) -> str:
    replay, fullest = lesson.replay, lesson.fullness.fullest_symbol
    return (
        f"The memory is too full to replay this, or its taps are too short to tell the contexts "
        f"apart: {replay.errors:,} of {replay.checked:,} symbols can come out wrong, the first in "
        f"line {replay.first_error_line}. The commonest symbol has {fullest:.0%} of its weights "
        f"set. {'More --passes may help, and ' if rule == 'error' else ''}"
        "`neurochip size SPEC --data FILE` finds a spec that replays it."
    )


@click.command()
@_chip_options
@click.option("--cue", default="", help="The text, or tokens, to go on from.")
@click.option("--length", type=click.IntRange(0), default=200, help="How many symbols to replay.")
def recall(cue: str, length: int, save: Path | None, as_json: bool, **where: Any) -> None:
    """Replay what follows a cue."""
    _need_memory(where)
    with _open(**where) as chip:
        try:
            chip.codec.encode(cue)
        except InputError as error:
            raise InputError(f"--cue, {error}") from None
        text = chip.recall(cue, length)
        if save:
            chip.save(save)
    symbols = list(text) if chip.automaton.is_text else text.split()
    finish(as_json, {"cue": cue, "text": text, "symbols": symbols}, text)


@click.command()
@_chip_options
@file_argument
@click.option("--learn/--no-learn", "learning", default=True, help="Learn each symbol afterwards.")
def predict(file: Path, learning: bool, save: Path | None, as_json: bool, **where: Any) -> None:
    """Predict each symbol, then learn it."""
    with _open(**where) as chip:
        result = chip.predict_all(file, learn=learning)
        if save:
            chip.save(save)
    text = f"Predicted {result.correct:,} of {result.symbols:,} symbols: {result.accuracy:.2%}"
    finish(as_json, {"accuracy": result.accuracy} | asdict(result), text)


@click.command()
@_chip_options
@file_argument
@click.option("--threshold", type=int, help="The surprise that alarms.  [default: the state's]")
@click.option(
    "--normal", type=FILE, help="Set the threshold from these normal sequences, not learned ones."
)
@click.option(
    "--false-alarms",
    type=click.FloatRange(0, 1, max_open=True),
    help="The share of --normal that may be flagged.  [default: the spec's, or 0]",
)
def detect(
    file: Path,
    threshold: int | None,
    normal: Path | None,
    false_alarms: float | None,
    save: Path | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Flag unfamiliar sequences, and say where each went wrong."""
    _need_memory(where)
    if normal and threshold is not None:
        raise InputError("give --threshold or --normal, not both")
    if false_alarms is not None and not normal:
        raise InputError("--false-alarms needs --normal FILE, with sequences that were not learned")
    calibration = None
    with _open(**where) as chip:
        if normal:
            rate = (chip.automaton.false_alarms or 0) if false_alarms is None else false_alarms
            calibration = chip.calibrate(normal, rate, check=False)
            log.info(_describe_calibration(calibration))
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
    total = f"Flagged {flagged:,} of {_count(len(verdicts), 'sequence')} at threshold {threshold}."
    return _finish(False, {}, [*map(_describe_verdict, verdicts), total], calibration)


def _describe_verdict(verdict: "Verdict") -> str:
    if not verdict.anomalous:
        return f"line {verdict.line}: normal (surprise {verdict.surprise})"
    expected = "in an unfamiliar context"
    if verdict.expected is not None:
        expected = f"expected {verdict.expected!r}"
    cause = "not in the alphabet" if verdict.unseen else f"surprise {verdict.surprise}"
    return (
        f"line {verdict.line}: ANOMALOUS at symbol {verdict.position}: "
        f"found {verdict.found!r:.60}, {expected} ({cause})"
    )


def _describe_calibration(calibration: "Calibration") -> str:
    share = calibration.false_alarms / calibration.sequences
    return (
        f"Threshold {calibration.threshold} flags {calibration.false_alarms:,} of "
        f"{calibration.sequences:,} held-out normal sequences ({share:.2%})."
    )


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{'' if number == 1 else plural}"
