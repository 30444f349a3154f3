"""`design`: a spec made from data. Each subcommand is in the module of its name."""

from collections.abc import Callable
from typing import Any

import click

from neurochip.cli import options
from neurochip.cli.jobs import Commands


@click.group(commands=Commands({kind: kind for kind in ("classifier", "monitor", "controller")}))
def design() -> None:
    """Write a spec for your own data or task.

    The spec is short, commented and fits the device. It holds nothing learned.
    """


def design_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command `output`, `name`, `device` and `seed`."""
    for option in (
        click.option(
            "--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Seeds the wiring."
        ),
        options.device_option(),
        click.option("--name", help="The chip's name.  [default: the subcommand's]"),
        options.spec_output_option,
    ):
        command = option(command)
    return command
