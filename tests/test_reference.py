"""Nothing is missing from what the reference is generated from, and the commands agree."""

import pkgutil
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import click
import pytest

import neurochip
from docs.reference.source.directives import meaning, values
from neurochip import chip_spec
from neurochip.chip_spec.base import Section
from neurochip.cli import cli
from neurochip.cli.new import EXAMPLES

SOURCE = Path(__file__).parents[1] / "docs/reference/source"
COMMANDS = {**cli.commands, **cli.commands["design"].commands}
OPTIONS = [
    (name, option)
    for name, command in COMMANDS.items()
    for option in command.params
    if isinstance(option, click.Option)
]


def below(table):
    return {found for child in table.__subclasses__() for found in (child, *below(child))}


def test_every_key_is_described_and_its_table_is_in_the_reference():
    for module in pkgutil.walk_packages(chip_spec.__path__, "neurochip.chip_spec."):
        pkgutil.resolve_name(module.name)
    named = re.findall(r"\{keys\} (\S+)", (SOURCE / "keys.md").read_text(encoding="utf-8"))
    shown = set(map(pkgutil.resolve_name, named))
    tables = [table for table in below(Section) if table.__module__.startswith("neurochip.")]
    assert [table for table in tables if not shown & {table, *below(table)}] == []
    assert [(t, key) for t in shown for key in t.model_fields if not meaning(t, key)] == []


@pytest.mark.parametrize(
    ("table", "key", "allowed"),
    [
        ("network.neuron:Synapse", "delay", "0 to 4,095"),
        ("network.neuron:Neuron", "on_fire", '`"clear"`, `"mask"`'),
        ("network.inputs:Sound", "band_hz", "list of 2 (number)"),
        ("controller.spec:ControllerSpec", "curiosity", "number from 0 up to 1e+12"),
        ("automaton.spec:AutomatonSpec", "false_alarms", "number over 0 below 1"),
    ],
)
def test_limits_are_read_from_the_schema(table, key, allowed):
    schema = pkgutil.resolve_name(f"neurochip.chip_spec.{table}").model_json_schema()
    assert values(schema["properties"][key]) == allowed


def test_every_command_option_and_call_is_described():
    assert [name for name, command in COMMANDS.items() if not command.help] == []
    assert [(name, option.name) for name, option in OPTIONS if not option.help] == []
    shown = set(re.findall(r"neurochip\.(\w+)", (SOURCE / "python.md").read_text(encoding="utf-8")))
    assert set(neurochip.__all__) <= shown
    assert [name for name in neurochip.__all__ if not getattr(neurochip, name).__doc__] == []


def test_an_option_takes_the_same_in_every_command():
    takes = defaultdict(set)
    for _, option in OPTIONS:
        takes[option.opts[-1]].add((option.is_flag, option.type.name.removesuffix(" range")))
    assert takes.pop("--output") == {(False, "file"), (False, "directory")}
    assert [name for name, kinds in takes.items() if len(kinds) > 1] == []
    assert {option.opts[0] for _, option in OPTIONS if "HTML" in option.help} == {"--report"}


def test_new_lists_every_example_and_names_the_copy_after_it(cli):
    examples = {spec.parent.name for spec in EXAMPLES.glob("*/chip.toml")}
    assert set(cli("new", "--json").json["examples"]) == examples
    assert examples <= set(cli("new").out.split())
    assert cli("new", "word").status == 0
    refused = cli("learn", "word/chip.toml", "word/input.txt")
    assert refused.status == 2 and "use `run`" in refused.err


def test_help_lists_every_command_and_imports_none():
    command = [sys.executable, "-X", "importtime", "-m", "neurochip", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert set(cli.commands) <= set(done.stdout.split())
    assert "neurochip.cli.jobs" in done.stderr
    assert not re.search(r"pydantic|numpy|neurochip\.cli\.options", done.stderr)
