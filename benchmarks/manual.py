"""Follows the README and each page of the docs, in an empty folder, as a newcomer would.

Shell blocks run in one shell for the page. Python blocks follow as one program, in the folder where
the shell ended. A block whose first line is a comment that names a file is saved as that file.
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
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# These act on the checkout, or are benchmarks themselves.
_NOT_FOLLOWED = re.compile(r"^(make |pip |python -m benchmarks).*\n", re.MULTILINE)


def blocks(page: Path, language: str) -> list[str]:
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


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
            return log.read()[-1500:] if status else None


def figures(data: Path | None) -> Iterator[Figure]:
    failed = 0
    for page in PAGES:
        if fault := follow(page):
            failed += 1
            print(f"{page.name}:\n{fault}", file=sys.stderr)
    yield Figure(f"pages that do not work as shown, of {len(PAGES)}", failed, at_most=0)


if __name__ == "__main__":
    main(figures)
