"""Quick checks of every page. `benchmarks/manual.py` runs all that the pages show."""

import re
import shlex
import tomllib

import click
import pytest

import neurochip
from benchmarks.harness import EXAMPLES
from benchmarks.manual import DOCS, PAGES, ROOT, blocks, follow, unseen
from neurochip.cli import cli

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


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


def test_the_readme_lists_every_page_and_example():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = {page.relative_to(ROOT).as_posix() for page in PAGES} - {"README.md", "docs/index.md"}
    assert [page for page in pages if f"({page})" not in readme] == []
    assert [e.name for e in EXAMPLES.glob("[a-z]*") if f"`{e.name}`" not in readme] == []


def test_the_manual_shows_every_command():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in cli.commands if f"\nneurochip {name} " not in manual] == []


def test_the_manual_stays_short():
    """Words as `wc -w` counts them. The diagrams' sources count, and the reference does not."""
    written = [*PAGES, *DOCS.glob("img/*.dot")]
    assert sum(len(file.read_text(encoding="utf-8").split()) for file in written) <= 22_900


def test_the_specs_behind_the_figures_load():
    kept = list(ROOT.glob("benchmarks/*/specs/*.toml"))
    assert {neurochip.load(file).name for file in kept} == {"classifier", "monitor", "controller"}


def test_output_that_a_page_shows_must_be_printed_in_order(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```sh\nls\n```\n\n```text\none\n...\ntwo  2\n```\n\n```text\nno output\n```\n")
    assert unseen(page, "one\nmore\ntwo 2\n") is None
    assert unseen(page, "two 2\none\n") == "two  2"


def test_the_guide_to_networks_works_as_shown():
    assert follow(DOCS / "guides/networks.md") is None
