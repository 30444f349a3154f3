"""`new`: a copy of an example to start from."""

from pathlib import Path

import click

from neurochip.chip_spec import outputs
from neurochip.cli.options import FOLDER, finish, force_option, json_option

EXAMPLES = Path(__file__).parent.parent / "examples"


@click.command()
@click.argument(
    "example", type=click.Choice(sorted(p.parent.name for p in EXAMPLES.glob("*/chip.toml")))
)
@click.argument("folder", metavar="DIR", type=FOLDER)
@force_option
@json_option
def new(example: str, folder: Path, as_json: bool) -> None:
    """Copy an example to DIR/chip.toml, with its input."""
    home = EXAMPLES / example
    sources = sorted(file for file in home.rglob("*") if file.is_file())
    copies = {folder / source.relative_to(home): source.read_bytes() for source in sources}
    outputs.write_all(copies, example, kind="copy")
    targets = list(copies)
    spec = folder / "chip.toml"
    text = "".join(f"Wrote {folder / entry.name}\n" for entry in sorted(home.iterdir()))
    finish(
        as_json, {"spec": spec, "files": targets}, f"{text}The comments in {spec} say what to try."
    )
