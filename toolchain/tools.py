"""Running outside programs: Yosys and nextpnr from their YoWASP packages, and native ones."""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from neurochip.chip_spec.errors import ToolError
from neurochip.toolchain.cache import cached, user_cache

log = logging.getLogger(__name__)


class ToolKilled(ToolError):
    """A signal ended a program, so nothing that it printed or wrote is a verdict."""


# A shell, and so a wrapper script, passes on its child's death as 128 plus the signal.
_DEATHS = {status: sign.name for sign in signal.Signals for status in (-sign, 128 + sign)}


def run_program(
    command: Sequence[str],
    folder: Path,
    name: str | None = None,
    seconds: float | None = None,
    *,
    check: bool = True,
) -> str:
    """Run a program in `folder` and return all that it printed, in `seconds` if they are given.

    Without `check` it may exit with any status, but it is still an error if it is killed.
    """
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as expired:
        return (expired.output or b"").decode(errors="replace")
    if done.returncode in _DEATHS:
        cause = _DEATHS[done.returncode]
        hint = "; the machine may have run out of memory" if cause == "SIGKILL" else ""
        raise ToolKilled(f"{name or command[0]} was killed by {cause} before it finished{hint}")
    if done.returncode and check:
        lines = done.stdout.splitlines()
        telling = [line for line in lines if "error" in line.lower()][:5] or lines[-10:]
        raise ToolError("\n  ".join([f"{name or command[0]} failed:", *telling]))
    return done.stdout


def _environment() -> dict[str, str]:
    """YoWASP keeps its compiled tools in the home folder, and fails where there is none."""
    return {"YOWASP_CACHE_DIR": str(user_cache("YoWASP")), **os.environ}


def tool_version(package: str) -> str:
    """The version of a YoWASP package such as "yosys" or "nextpnr-ecp5"."""
    try:
        return metadata.version(f"yowasp-{package}")
    except metadata.PackageNotFoundError:
        raise ToolError(f"{package} is missing; run: pip install yowasp-{package}") from None


def run_yowasp(
    package: str,
    arguments: Sequence[str],
    folder: Path,
    tool: str = "",
    seconds: float | None = None,
) -> str:
    """Run a YoWASP tool, by default the one that names its package.

    Give it paths relative to `folder`: its sandbox hides the system's temporary folder.
    """
    module, entry = f"yowasp_{package}", f"run_{tool or package}"
    code = f"import sys, {module} as m; sys.exit(m.{entry}(sys.argv[1:]))".replace("-", "_")
    command = [sys.executable, "-P", "-c", code]

    def compile_once(work: Path) -> None:
        log.info("Preparing %s; the first use can take a minute or two", tool or package)
        run_program([*command, "--version"], work, tool or package, check=False)

    # YoWASP's own cache has no lock, so the first call goes through ours.
    cached("tools", (package, tool, tool_version(package)), compile_once)
    return run_program([*command, *arguments], folder, tool or package, seconds)


def run_yosys(
    script: str,
    folder: Path,
    *,
    quiet: bool = True,
    seconds: float | None = None,
    log_file: str | None = None,
) -> str:
    """Run a Yosys script in `folder`, and return its log, or if `quiet` only its warnings."""
    (folder / "script.ys").write_text(script, encoding="utf-8")
    arguments = ["-q"] * quiet + (["-l", log_file] if log_file else []) + ["-s", "script.ys"]
    return run_yowasp("yosys", arguments, folder, seconds=seconds)
