"""Quick checks of every page. `benchmarks/manual.py` runs all that the pages show."""

import re
import shlex
import tomllib

import click
import pytest

import neurochip
from benchmarks.harness import EXAMPLES
from benchmarks.manual import PAGES, ROOT, blocks, follow
from neurochip.cli import cli

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_specs_and_options_that_are_shown_exist(page):
    for table in map(tomllib.loads, blocks(page, "toml")):
        if "name" in table:
            assert neurochip.parse(table).name == table["name"]
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("neurochip "):
            _, name, *words = shlex.split(line, comments=True)
            command = cli.commands[name]
            if isinstance(command, click.Group):
                command = command.commands[words[0]]
            known = {
                option for each in command.params for option in each.opts + each.secondary_opts
            }
            assert {word for word in words if word.startswith("--")} <= known, line


def test_every_page_command_and_example_is_listed():
    readme, commands = ((ROOT / name).read_text() for name in ("README.md", "docs/commands.md"))
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in cli.commands if f"`{name}" not in commands] == []
    assert [e.name for e in EXAMPLES.glob("[a-z]*") if f"`{e.name}`" not in readme] == []


def test_the_network_page_works_as_shown():
    assert follow(ROOT / "docs/network.md") is None
