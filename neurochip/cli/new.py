"""`new`: a copy of an example to start from."""

from pathlib import Path

import click

from neurochip.chip_spec import outputs
from neurochip.cli.options import FOLDER, finish, force_option, json_option

EXAMPLES = Path(__file__).parent.parent / "examples"
CATALOGUE = {
    "Find patterns in pulses": {
        "word": "Learns words from a text. The smallest, and a good first one",
        "shape": "Learns three shapes on 3 x 3 pixels",
        "tone": "Names the note in a sound",
    },
    "Classify": {
        "speech": "Learns spoken words from a microphone's samples",
        "digits": "Learns digits from pictures",
        "gesture": "Learns gestures from an accelerometer",
    },
    "Remember and predict sequences": {
        "verse": "Learns a stanza, and replays it from a cue",
        "text": "Predicts each letter of a text",
        "melody": "Learns a tune from sound, and knows it at any tempo",
    },
    "Detect anomalies": {
        "logs": "Flags a program's unusual runs in its log",
        "sensor": "Flags what breaks the cycle of a thermometer's readings",
    },
    "Control": {
        "pilot": "Holds a satellite steady, knowing nothing of its thrusters",
        "cartpole": "Balances a pole on a cart",
        "mountaincar": "Rocks a weak car out of a valley",
        "frozenlake": "Crosses a slippery lake",
        "taxi": "Fetches and delivers a passenger",
    },
}
"""What each example does, by the job that one might want done."""

_SUMMARIES = {name: text for examples in CATALOGUE.values() for name, text in examples.items()}


@click.command()
@click.argument("example", metavar="[EXAMPLE]", type=click.Choice(list(_SUMMARIES)), required=False)
@click.argument("folder", metavar="[DIR]", type=FOLDER, required=False)
@force_option
@json_option("spec and files; or, with no EXAMPLE, examples")
def new(example: str | None, folder: Path | None, as_json: bool) -> None:
    """List the examples, or copy one to start from.

    The copy is DIR/chip.toml, with its input beside it. DIR is the example's name by default.
    """
    if example is None:
        return finish(as_json, {"examples": _SUMMARIES}, _catalogue())
    home, folder = EXAMPLES / example, folder or Path(example)
    sources = sorted(file for file in home.rglob("*") if file.is_file())
    copies = {folder / source.relative_to(home): source.read_bytes() for source in sources}
    outputs.write_all(copies, example, kind="copy")
    spec = folder / "chip.toml"
    lines = [f"Wrote {folder / entry.name}" for entry in sorted(home.iterdir())]
    lines.append(f"The comments in {spec} say what to try.")
    return finish(as_json, {"spec": spec, "files": list(copies)}, "\n".join(lines))


def _catalogue() -> str:
    page = click.HelpFormatter()
    for job, examples in CATALOGUE.items():
        with page.section(job):
            page.write_dl([(f"{name:11}", text) for name, text in examples.items()])
    return (
        f"{page.getvalue()}\nTo copy one, run: neurochip new EXAMPLE [DIR]\n"
        "To start from your own data instead, see: neurochip design --help"
    )
