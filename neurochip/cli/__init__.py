"""The command line. Each module here holds commands, and imports heavy libraries inside them."""

import gc
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from contextvars import copy_context
from time import monotonic
from typing import NoReturn

import click

from neurochip.chip_spec.errors import NeurochipError
from neurochip.cli.jobs import ByJob

_CLEARING_UP_SECONDS = 5.0


@click.group(
    cls=ByJob,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="Exit status: 0 done, 1 a check failed, 2 bad input or a missing tool.",
)
@click.version_option(package_name="neurochip")
def cli() -> None:
    """Generate small FPGA cores that learn on the chip, check them, and see what they cost.

    A chip is described by a spec, a TOML file. To begin with an example, run `neurochip new`.
    """


def main() -> NoReturn:
    """The `neurochip` program: long steps are announced, and Ctrl-C leaves no child behind."""
    gc.set_threshold(50_000)  # Imports make many objects, and no garbage to search for.
    steps = logging.getLogger("neurochip")
    steps.addHandler(logging.StreamHandler())
    steps.setLevel(logging.INFO)
    # With no home folder, Matplotlib makes do with a temporary one, and says so at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    interrupts, arguments = _Interrupts(), sys.argv[1:]
    try:
        for stop in signal.SIGINT, signal.SIGTERM:
            signal.signal(stop, interrupts)
        status = run_command(arguments)
        interrupts.first = interrupts.first or monotonic()  # Nothing is left to interrupt.
    except (Exception, KeyboardInterrupt):
        if interrupts.first is None:
            raise
        status = _fail(arguments, "interrupted", 130)  # Compiled code may pass it on as any error.
    gc.freeze()  # Spares the search for garbage at exit, a tenth of a short command.
    sys.exit(status)


def run_command(arguments: list[str]) -> int:
    """Run a command, and turn every expected failure into a message and an exit status."""
    try:
        # In its own context, so that --force ends with the command.
        return copy_context().run(cli.main, arguments, "neurochip", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return _fail(arguments, error.format_message(), 2, shown=True)
    except click.Abort:
        return _fail(arguments, "interrupted", 130)
    except NeurochipError as error:
        return _fail(arguments, str(error), error.exit_status)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _fail(arguments, cause, 2)
    except MemoryError:
        return _fail(arguments, "out of memory", 2)


def _fail(arguments: list[str], message: str, status: int, *, shown: bool = False) -> int:
    if not shown:
        click.echo(f"Error: {message}", err=True)
    if "--json" in arguments:
        click.echo(json.dumps({"error": message}))
    return status


class _Interrupts:
    """The first signal unwinds the command. Others must not break into its clearing up."""

    def __init__(self) -> None:
        self.first: float | None = None

    def __call__(self, *_: object) -> None:
        if self.first is None:
            self.first = monotonic()
            _kill_descendants()
            raise KeyboardInterrupt
        if monotonic() > self.first + _CLEARING_UP_SECONDS:  # It is stuck, and the user insists.
            _kill_descendants()
            os._exit(130)


def _kill_descendants() -> None:
    """All at once: when a child is gone, its own children cannot be found."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
