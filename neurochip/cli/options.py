"""Arguments, options and output that the commands share."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.toolchain.devices import DEFAULT_DEVICE, DEVICES

if TYPE_CHECKING:
    from neurochip.chip_spec.engine import State
    from neurochip.chip_spec.spec import Spec

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
MAX_TICKS = 10**12
_COMMANDS_FOR = {
    "network": "`run`, which also trains it",
    "classifier": "`learn` or `classify`",
    "automaton": "`learn`, `recall`, `predict` or `detect`",
    "alarm": "`learn`, `detect` or `watch`",
    "controller": "`control`, which also trains it",
}


Command = TypeVar("Command", bound=Callable[..., Any])


def force_option(command: Command) -> Command:
    """`--force`, which reaches every write by itself: the command gets no argument for it."""
    if any(param.name == "force" for param in getattr(command, "__click_params__", [])):
        return command
    return click.option(
        "--force",
        is_flag=True,
        expose_value=False,
        callback=lambda _context, _option, force: outputs.forced.set(force),
        help="Overwrite even what you have edited, or what belongs to another chip.",
    )(command)


def writes(*names: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that names an output. It brings `--force` with it."""
    return lambda command: click.option(*names, **settings)(force_option(command))


def json_option(fields: str) -> Callable[[Command], Command]:
    return click.option(
        "--json", "as_json", is_flag=True, help=f"Print one JSON object, with {fields}."
    )


def device_option(
    text: str = "The FPGA to fit.", default: str | None = DEFAULT_DEVICE
) -> Callable[[Command], Command]:
    choices = click.Choice(list(DEVICES), case_sensitive=False)
    return click.option("--device", type=choices, default=default, help=text)


def report_option(contents: str) -> Callable[[Command], Command]:
    text = f"Write an HTML page with {contents}."
    return writes("--report", type=FILE, metavar="FILE.html", callback=_html, help=text)


def _html(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report {path}: the name must end in .html")
    return path


spec_argument = click.argument("spec_path", metavar="SPEC", type=FILE)
input_argument = click.argument("file", metavar="INPUT", type=click.Path(path_type=Path))
state_option = click.option("--state", type=FILE, help="Start from a state that --save wrote.")
built_in_state_option = click.option(
    "--state", type=FILE, help="Build in what this state has learned, as power-up contents."
)
save_option = writes("--save", type=FILE, help="Save the chip's state to this file.")
learn_option = click.option(
    "--learn/--no-learn", default=True, help="Go on learning, or change nothing that was learned."
)
output_option = writes(
    "-o", "--output", type=FOLDER, default="build", help="The folder to write into."
)
spec_output_option = writes("-o", "--output", type=FILE, required=True, help="The spec to write.")
engine_option = click.option(
    "--engine",
    type=click.Choice(["model", "cxxrtl"]),
    default="model",
    help="Run the golden model, or the Verilog compiled with Verilator or CXXRTL.",
)
port_option = writes(
    "--port", metavar="PORT[@BAUD]", help="Run on the board at this serial port instead."
)


def load_spec(path: Path, *kinds: str) -> "Spec":
    """The spec, which must be of one of `kinds`, if any. A bad `--save` is refused here, early."""
    from neurochip.chip_spec.loading import load

    spec = load(path)
    if kinds and spec.kind.name not in kinds:
        wanted = " or ".join(f"[{kind}]" for kind in kinds)
        hint = _COMMANDS_FOR.get(spec.kind.name)
        raise InputError(
            f"{path}: this command needs {wanted}, but the spec ends in [{spec.kind.name}]"
            + (f"; use {hint}" if hint else "")
        )
    given = _given()
    if given.get("save"):
        from neurochip.golden_model.state_file import check_save

        outputs.check_distinct(given.get(name) for name in ("save", "output", "report"))
        check_save(given["save"], spec, origin=given.get("state"))
    return spec


def need_state(state: Path | None, port: str | None) -> None:
    """Refuse to ask a blank chip what it knows."""
    if not (state or port):
        raise InputError(
            "a blank chip knows nothing; give --state with the file that `learn --save` wrote"
        )


def _given() -> dict[str, Any]:
    context = click.get_current_context(silent=True)
    return context.params if context else {}


def show(pieces: Iterable[str]) -> None:
    """Print text as it is made. If the reader leaves, as `head` does, `--save` still gets it all.

    Making the text is what runs the chip, so the rest is then made and thrown away.
    """
    for piece in pieces:
        try:
            click.echo(piece, nl=False, color=True)  # `color` spares a search for escape codes.
        except BrokenPipeError:
            if not _given().get("save"):
                raise
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())


def read_state(path: Path | None, spec: "Spec") -> "State | None":
    """The state that `--state` names, if it was given."""
    if path is None:
        return None
    from neurochip.golden_model.state_file import load_state

    return load_state(path, spec)


def finish(as_json: bool, result: dict[str, Any], text: str, *, passed: bool = True) -> None:
    """Print a command's result in the form asked for, and exit with 1 if its check failed."""
    show([(json.dumps(result, default=str) if as_json else text) + "\n"])
    if not passed:
        raise click.exceptions.Exit(1)
