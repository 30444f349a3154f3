"""Follows the README and each page of the docs, in an empty folder, as a newcomer would.

Shell blocks run in one shell for the page. Python blocks follow as one program, in the folder where
the shell ended. A block whose first line is a comment that names a file is saved as that file.
A `text` block directly under a shell block is output: each of its lines must be printed, in order.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import Figure, main

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted({*DOCS.rglob("*.md")} - {*DOCS.glob("reference/**/*.md")})]
"""The pages that are written by hand."""

# These act on the checkout, or are benchmarks themselves.
_NOT_FOLLOWED = re.compile(r"^(make |pip |python3 -m venv |python -m benchmarks).*\n", re.MULTILINE)


def blocks(page: Path, language: str) -> list[str]:
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def unseen(page: Path, printed: str) -> str | None:
    """The first line of the output that a page shows which is not in `printed`, at its place."""
    under_shell = r"^```sh\n(?:(?!```).*\n)*```\n\n```text\n((?:(?!```).*\n)*)"
    shown = "".join(re.findall(under_shell, page.read_text(encoding="utf-8"), re.MULTILINE))
    rest = " ".join(printed.split())
    for line in shown.splitlines():
        if line.strip() not in ("", "..."):
            _, found, rest = rest.partition(" ".join(line.split()))
            if not found:
                return line
    return None


def follow(page: Path) -> str | None:
    """What went wrong, if anything did."""
    with tempfile.TemporaryDirectory(prefix="a reader's ") as folder:
        work, program = Path(folder), ""
        for block in blocks(page, "toml") + blocks(page, "python"):
            if named := re.match(r"# (\S+\.(?:toml|py))\n", block):
                (work / named[1]).write_text(block, encoding="utf-8")
            elif block in blocks(page, "python"):
                program += block
        script = _NOT_FOLLOWED.sub("", "".join(blocks(page, "sh"))) + '"$1" -c "$2"\n'
        with (work / "log").open("w+") as log:
            command = ["bash", "-ec", script, page.name, sys.executable, program]
            shell = subprocess.Popen(command, cwd=work, stdout=log, stderr=log, process_group=0)
            status = shell.wait()
            with suppress(ProcessLookupError):  # Whatever the page left in the background.
                os.killpg(shell.pid, signal.SIGTERM)
            log.seek(0)
            printed = log.read()
    if status:
        return printed[-1500:]
    line = unseen(page, printed)
    return line and f"shows {line!r}, but printed:\n{printed}"


def figures(data: Path | None) -> Iterator[Figure]:
    failed = 0
    for page in PAGES:
        if fault := follow(page):
            failed += 1
            print(f"{page.relative_to(ROOT)}:\n{fault}", file=sys.stderr)
    yield Figure(f"pages that do not work as shown, of {len(PAGES)}", failed, at_most=0)


if __name__ == "__main__":
    main(figures)
