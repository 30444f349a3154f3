"""Feeds damaged specs, inputs and state files to their readers.

A reader may accept a file or refuse it with a message. Anything else is a fault: a traceback, a
warning from Python or NumPy, too much time or memory, or a state that loads as another.

`--only` picks readers by a word of their name, and `--keep FOLDER` keeps each file that failed.
"""

import argparse
import io
import resource
import shutil
import signal
import sys
import tempfile
import time
import tomllib
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import psutil
import tomli_w

import neurochip
from benchmarks.fuzzing.damage import damaged_bytes, damaged_member, damaged_table
from benchmarks.fuzzing.inputs import MAKERS, Inputs
from benchmarks.harness import EXAMPLES, Figure
from neurochip.chip_spec.chain import ChipPlan
from neurochip.cli import run_command
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.state_file import load_state, save_state
from tests.generators.chips import CHAINS, random_chip
from tests.generators.tiny_specs import words_of

SECONDS, MEGABYTES = 5, 1000
"""The most processor time, and the most new memory, for one of these files of a few kilobytes."""
_OLD_STATES = Path(__file__).parents[1] / "tests/states"
_ODD_NAMES = "x.txt", "x.WAV", "x.png", "x.csv", "x", ".x.png", "é\n.csv", "../x.png", "in/x.csv"

Case = Callable[[Random], object]
"""Damages one file, as `damaged*` in the working folder, and reads it."""


def _specs() -> Case:
    paths = sorted(EXAMPLES.glob("*/chip.toml"))
    tables = [(tomllib.loads(path.read_text(encoding="utf-8")), path.parent) for path in paths]
    drawn = (random_chip(chain, 0).as_tables() for chain in CHAINS)
    tables += [(tomllib.loads(tomli_w.dumps(table)), Path()) for table in drawn]

    def case(random: Random) -> None:
        table, folder = random.choice(tables)
        Path("damaged.txt").write_text(repr(table := damaged_table(table, random)))
        ChipPlan(spec := neurochip.parse(table, folder=folder))
        assert spec.digest

    return case


def _states() -> Case:
    """One of each chain after some learning, and those that earlier releases saved."""
    files = {old: neurochip.load(old.with_suffix(".toml")) for old in _OLD_STATES.glob("*/*.npz")}
    for chain in CHAINS:
        model = model_of(spec := random_chip(chain, 0))
        model.process(words_of(spec, 100))
        save_state(path := Path(f"{chain}.npz"), spec, model.state())
        files[path] = spec
    saved = [
        (path.read_bytes(), files[path], load_state(path, files[path])) for path in sorted(files)
    ]

    def case(random: Random) -> None:
        (content, spec, state), damage = random.choice(saved), random.choice(_ARCHIVE_DAMAGE)
        Path("damaged.npz").write_bytes(damage(content, random))
        chip = neurochip.open(spec, state="damaged.npz")
        if damage is damaged_bytes:
            np.testing.assert_equal(chip.engine.state(), state)

    return case


def _inputs(maker: Callable[[], Inputs]) -> Case:
    inputs = []
    for name, command in maker():
        if said := _refusal(command.split()):  # This also compiles what the command needs.
            raise neurochip.CheckFailed(f"`{command}` fails with no damage: {said}")
        inputs.append((Path(name), command.split()))

    def case(random: Random) -> None:
        path, command = random.choice(inputs)
        copy = Path(f"damaged{path.suffix}")
        (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
        _damage(copy, random)
        arguments = [str(copy) if word == str(path) else word for word in command]
        Path("damaged.sh").write_text(f"neurochip {' '.join(arguments)}\n")
        if "out of memory" in _refusal(arguments):
            raise MemoryError

    return case


_ARCHIVE_DAMAGE = damaged_bytes, damaged_member


def _damage(path: Path, random: Random) -> None:
    if not path.is_dir():
        damage = random.choice(_ARCHIVE_DAMAGE) if path.suffix == ".npz" else damaged_bytes
        path.write_bytes(damage(path.read_bytes(), random))
        return
    victim = random.choice(sorted(path.glob("*/*")))
    other = victim.parent / random.choice(_ODD_NAMES)
    other.parent.mkdir(exist_ok=True)
    random.choice(
        [
            *[lambda: _damage(victim, random)] * 4,
            lambda: victim.rename(other),
            lambda: victim.write_bytes(b""),
            lambda: other.symlink_to(random.choice(["nowhere", other.name, "..", victim.name])),
            lambda: (victim.unlink(), victim.mkdir()),
            lambda: [file.unlink() for file in victim.parent.glob("*.*")],
            lambda: victim.parent.rename(path / random.choice([" ", "a\nb", "x" * 200, "test"])),
        ]
    )()


def _refusal(arguments: list[str]) -> str:
    """The message with which a command fails, if it does."""
    with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
        status = run_command(arguments)
    assert not status or said.getvalue(), "failed with no message"
    return said.getvalue() if status else ""


READERS: dict[str, tuple[Callable[[], Case], int]] = {
    "specs": (_specs, 6000),
    "state files": (_states, 6000),
    **{name: (partial(_inputs, maker), 1000) for name, maker in MAKERS.items()},
}


class _TooSlow(BaseException):
    """No reader takes this for an error of its own."""


@contextmanager
def _bounded() -> Iterator[None]:
    def expire(*_: object) -> None:
        raise _TooSlow(f"more than {SECONDS} s")

    _, hard = limits = resource.getrlimit(resource.RLIMIT_AS)
    room = psutil.Process().memory_info().vms + MEGABYTES * 10**6
    resource.setrlimit(resource.RLIMIT_AS, (room, hard))
    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        with warnings.catch_warnings(record=True, action="always") as warned:
            with suppress(neurochip.NeurochipError):
                yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)
    for each in warned:
        assert issubclass(each.category, DeprecationWarning | ResourceWarning), each


def fuzz(reader: str, first_seed: int, count: int, keep: Path | None) -> tuple[int, float]:
    """The number of faults, and the most processor seconds that a file took."""
    faults, longest = 0, 0.0
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        case = READERS[reader][0]()
        for seed in range(first_seed, first_seed + count):
            start = time.process_time()
            try:
                with _bounded():
                    case(Random(seed))
            except (Exception, _TooSlow):
                faults += 1
                print(f"{reader}, seed {seed}: {traceback.format_exc(limit=-2)}", file=sys.stderr)
                if keep:
                    place = keep / f"{reader.split()[0].strip('.,')}-{seed}"
                    shutil.copytree(folder, place, symlinks=True, dirs_exist_ok=True)
            longest = max(longest, time.process_time() - start)
            for path in Path().glob("damaged*"):
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    return faults, longest


def figures(
    data: Path | None, only: Sequence[str] = ("",), draw: int = 0, keep: Path | None = None
) -> Iterator[Figure]:
    longest = 0.0
    with ProcessPoolExecutor(1) as worker:  # The limits, and any crash, stay in its process.
        for reader, (_, count) in READERS.items():
            if any(word in reader for word in only):
                faults, seconds = worker.submit(fuzz, reader, draw * count, count, keep).result()
                longest = max(longest, seconds)
                yield Figure(f"faults in {count:,} damaged {reader}", faults, at_most=0)
    yield Figure("the slowest file", longest, "s", at_most=SECONDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""])
    parser.add_argument("--draw", type=int, default=0, help="another set of damaged files")
    parser.add_argument("--keep", type=lambda name: Path(name).resolve())
    for figure in figures(None, **vars(parser.parse_args())):
        print(figure, flush=True)
