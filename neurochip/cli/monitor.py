"""A monitor's commands: `design monitor` and `watch`."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import neurochip
from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.cli import options
from neurochip.cli.automaton import log_options
from neurochip.cli.design import design, design_options
from neurochip.cli.options import FILE, finish, load_spec

if TYPE_CHECKING:
    from neurochip.kinds.alarm.chip import AlarmChip
    from neurochip.kinds.alarm.report import Outline
    from neurochip.kinds.alarm.stream import Rows

log = logging.getLogger(__name__)

_PIECE_LENGTH = 1 << 20


@design.command()
@click.argument("data", type=FILE)
@design_options
@click.option("--column", metavar="NAME", help="The column of a CSV file that holds numbers.")
@click.option(
    "--range",
    "limits",
    type=(float, float),
    metavar="LOW HIGH",
    help="The least and greatest number to expect.  [default: about those in DATA]",
)
@click.option(
    "--false-alarms",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The share of normal sequences, or of a stream's rows, that may alarm.  "
    "[default: 0.0025 of sequences; a stream gets the usual threshold]",
)
@log_options
def monitor(data: Path, output: Path, name: str | None, as_json: bool, **settings: Any) -> None:
    """Write a spec for normal sequences of events, or for a stream of numbers.

    DATA holds a sequence of tokens a line, a CSV log or raw lines; or, with --column, readings.
    """
    name = name or "monitor"
    outputs.check([output], name, kind="spec", inputs=[data])
    from neurochip.kinds.alarm.design.monitor import design_monitor

    found = design_monitor(data, name=name, **settings)
    outputs.write(output, found.text, name, kind="spec")
    step = f"watch {output} STREAM" if found.spec.encoder else f"learn {output} {data} --save STATE"
    text = f"Wrote {output} for the {settings['device']}: {found.summary}."
    result = {"spec": output, "device": settings["device"], "alarm": found.tables["alarm"]}
    finish(as_json, result, f"{text}\nIt is blank; next: neurochip {step}")


@click.command()
@options.spec_argument
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--column", metavar="NAME", help="The column of readings.  [default: the spec's]")
@click.option("--learn/--no-learn", "learning", default=True, help="Learn each row afterwards.")
@click.option("--threshold", type=float, help="The score that alarms.  [default: the state's]")
@options.writes("--report", type=FILE, help="Write an HTML report, with a plot, here.")
@options.state_option
@options.save_option
@options.engine_option
@options.port_option
@options.json_option
def watch(
    spec_path: Path,
    file: Path,
    column: str | None,
    learning: bool,
    threshold: float | None,
    report: Path | None,
    save: Path | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Score each row of a stream of numbers, then learn it.

    FILE is CSV or .npy, or a pipe, whose rows are answered as they come; - is standard input.
    """
    spec = load_spec(spec_path, "alarm")
    outputs.check([report], spec.name, inputs=[spec_path, file, where["state"]])
    if not (learning or where["state"] or where["port"]):
        raise InputError("a blank memory knows nothing: --no-learn needs --state")
    from neurochip.formats.readings import is_live

    with neurochip.open(spec, **where) as chip:
        chip.column, outline = column or chip.column, _outline() if report else None
        if threshold is not None:
            chip.threshold = threshold

        def keep() -> None:
            if save:
                chip.save(save)
            if outline and report:
                facts = file.name, chip.column or "reading", chip.threshold
                outline.page(spec.name, *facts).save(report)

        blocks = _followed(chip, file, learning, outline)
        try:
            options.show(_as_json(blocks) if as_json else _as_csv(blocks))
        except (KeyboardInterrupt, InputError):
            if is_live(file):  # It cannot be played again, and Ctrl-C is its usual end.
                keep()
            raise
        keep()


def _outline() -> "Outline":
    from neurochip.kinds.alarm.report import Outline

    return Outline()


def _followed(
    chip: "AlarmChip", file: Path, learning: bool, outline: "Outline | None"
) -> Iterator["Rows"]:
    for rows in chip.follow(file, learn=learning):
        if outline:
            outline.add(rows)
        yield rows
    if left := chip.warm_up_left:
        log.warning("No alarm could rise: the warm-up needs %s more rows.", f"{left:,}")


def _as_csv(blocks: Iterable["Rows"]) -> Iterator[str]:
    """The header waits for the first rows, so that a file that is refused prints nothing."""
    from neurochip.kinds.alarm.stream import CSV_HEADER

    header, done = CSV_HEADER, 0
    for rows in blocks:
        yield header + rows.csv(done + 1)
        header, done = "", done + len(rows.value)
    yield header


def _as_json(blocks: Iterable["Rows"]) -> Iterator[str]:
    """One object, which waits on the disk until it is known not to be an error."""
    alarms = 0
    with tempfile.SpooledTemporaryFile(_PIECE_LENGTH, "w+") as spool:
        for place, rows in enumerate(blocks):
            spool.write(", " * (place > 0) + rows.json())
            alarms += int(rows.alarm.sum())
        spool.seek(0)
        yield f'{{"alarms": {alarms}, "rows": ['
        yield from iter(lambda: spool.read(_PIECE_LENGTH), "")
        yield "]}\n"
