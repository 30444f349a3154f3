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
from neurochip.cli.automaton import log_options, threshold_option
from neurochip.cli.design import design_options
from neurochip.cli.options import FILE, finish, load_spec

if TYPE_CHECKING:
    from neurochip.kinds.alarm.chip import AlarmChip
    from neurochip.kinds.alarm.report import Outline
    from neurochip.kinds.alarm.stream import Rows

log = logging.getLogger(__name__)

_PIECE_LENGTH = 1 << 20


@click.command()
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
@options.json_option("spec, device and alarm, the table that it chose")
def monitor(data: Path, output: Path, name: str | None, as_json: bool, **settings: Any) -> None:
    """Write a spec that flags what differs from normal data.

    DATA holds a sequence of tokens a line, a CSV log or raw lines; or, with --column, readings.
    """
    name = name or "monitor"
    outputs.check([output], name, kind="spec", inputs=[data])
    from neurochip.kinds.alarm.design.monitor import design_monitor

    found = design_monitor(data, name=name, **settings)
    outputs.write(output, found.text, name, kind="spec")
    step = f"watch {output} INPUT" if found.spec.encoder else f"learn {output} {data} --save STATE"
    text = f"Wrote {output} for the {settings['device']}: {found.summary}."
    result = {"spec": output, "device": settings["device"], "alarm": found.tables["alarm"]}
    finish(as_json, result, f"{text}\nIt is blank; next: neurochip {step}")


@click.command()
@options.spec_argument
@click.argument(
    "file", metavar="INPUT", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option("--column", metavar="NAME", help="The column of readings.  [default: the spec's]")
@options.learn_option
@threshold_option
@options.report_option("a plot and the first 500 alarms")
@options.state_option
@options.save_option
@options.engine_option
@options.port_option
@options.json_option("alarms (a count) and rows, each with score and alarm, once the input ends")
def watch(
    spec_path: Path,
    file: Path,
    column: str | None,
    learn: bool,
    threshold: float | None,
    report: Path | None,
    save: Path | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Score each row of a stream of numbers, then learn it.

    INPUT is CSV or .npy, or a pipe, whose rows are answered as they come; - is standard input. It
    prints CSV: row,time,value,score,alarm. A pipe's state and report are kept after Ctrl-C or a bad
    row too.
    """
    spec = load_spec(spec_path, "alarm")
    outputs.check([report], spec.name, inputs=[spec_path, file, where["state"]])
    if not learn:
        options.need_state(where["state"], where["port"])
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

        blocks = _followed(chip, file, learn, outline)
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
    chip: "AlarmChip", file: Path, learn: bool, outline: "Outline | None"
) -> Iterator["Rows"]:
    for rows in chip.follow(file, learn=learn):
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
