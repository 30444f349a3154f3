"""`design`: a spec made from data. Each kind's module adds its own subcommand."""

from collections.abc import Callable
from typing import Any

import click

from neurochip.cli import options


@click.group()
def design() -> None:
    """Write a spec for your data or task, which fits the device and starts blank."""


def design_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command `output`, `name`, `device`, `seed` and `as_json`."""
    for option in (
        options.json_option,
        click.option(
            "--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="For the wiring."
        ),
        options.device_option,
        click.option("--name", help="The chip's name.  [default: the subcommand's]"),
        options.writes(
            "-o", "--output", type=options.FILE, required=True, help="The spec to write."
        ),
    ):
        command = option(command)
    return command
