"""Feeds damaged specs, inputs and state files to their readers.

A reader may accept a file or raise `NeurochipError`. Anything else is a fault, and so is a
damaged state file that loads as another state.
"""

import copy
import io
import sys
import tempfile
import tomllib
import traceback
import zipfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

import neurochip
from benchmarks.harness import EXAMPLES, Figure, main
from benchmarks.mutation import SPECS
from neurochip.cli import run_command
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.state_file import load_state

_ODD_VALUES = [
    *(0, 1, -1, 2, 65, 2**31, 2**64, 0.5, -1e300, float("nan"), float("inf"), True),
    *("", " ", "a", "*", "é\n", "{0}", "$x", [], [[]], [0], ["a", "a"], [{}], {}, {"a": 1}),
]
_ODD_BYTES = [b"\0", b"\xff", b"\n", b"\r", b",", b";", b'"', b"-", b"9" * 30, b"1e9", b"nan", b" "]


def damaged_table(table: dict[str, Any], random: Random) -> dict[str, Any]:
    """A copy with a value or two replaced, dropped or moved."""
    table = copy.deepcopy(table)
    for _ in range(random.randint(1, 2)):
        places = list(_places(table))
        (holder, key), (other, its_key) = random.choice(places), random.choice(places)
        if random.random() < 0.2:
            del holder[key]
        else:
            odd = random.choice(_ODD_VALUES) if random.random() < 0.8 else other[its_key]
            holder[key] = copy.deepcopy(odd)
    return table


def _places(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key in holder if isinstance(holder, dict) else range(min(len(holder), 3)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def damaged_bytes(content: bytes, random: Random) -> bytes:
    """A copy that is cut short, or has bytes changed, added or removed."""
    at = random.randrange(min(len(content), random.choice([64, len(content)])))
    flipped = bytes([content[at] ^ 1 << random.randrange(8)])
    insert = random.choice([flipped, flipped, b"", random.choice(_ODD_BYTES)])
    return content[:at] + insert + content[at + random.choice([1, 1, 1, 0, 9, len(content)]) :]


def damaged_member(content: bytes, random: Random) -> bytes:
    """An archive whose checksums are right, with one member damaged."""
    rebuilt = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(rebuilt, "w") as new:
        victim = random.choice(old.namelist())
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, damaged_bytes(member, random) if name == victim else member)
    return rebuilt.getvalue()


def _spec_case(work: Path) -> Callable[[Random], None]:
    paths = sorted([*EXAMPLES.glob("*/chip.toml"), *SPECS.glob("*.toml")])
    tables = [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
    return lambda random: neurochip.parse(damaged_table(random.choice(tables), random)).digest


def _input_case(work: Path) -> Callable[[Random], None]:
    inputs = sorted(EXAMPLES.glob("*/input.*"))
    (work / "events.csv").write_text("tick,input\n" + "".join(f"{t},a\n{t},c\n" for t in range(9)))
    np.save(work / "raster.npy", np.eye(6, dtype=np.uint8))
    cases = [(path.with_name("chip.toml"), path) for path in inputs]
    cases += [(EXAMPLES / "word/chip.toml", work / name) for name in ("events.csv", "raster.npy")]
    commands = {spec: "run" if neurochip.load(spec).network else "predict" for spec, _ in cases}

    def case(random: Random) -> None:
        spec, path = random.choice(cases)
        damaged = work / f"damaged{path.suffix}"
        damaged.write_bytes(damaged_bytes(path.read_bytes()[:20_000], random))
        limit = ["--ticks", "5000"] * (commands[spec] == "run")
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            run_command([commands[spec], str(spec), str(damaged), *limit])

    return case


def _state_case(work: Path) -> Callable[[Random], None]:
    specs = [neurochip.load(path) for path in sorted(SPECS.glob("*.toml"))]
    for spec in specs:
        neurochip.open(spec).save(work / spec.name)

    def case(random: Random) -> None:
        spec, damage = random.choice(specs), random.choice([damaged_bytes, damaged_member])
        (work / "damaged").write_bytes(damage((work / spec.name).read_bytes(), random))
        state = load_state(work / "damaged", spec)
        if damage is damaged_bytes:
            np.testing.assert_equal(state, model_of(spec).state())

    return case


def figures(data: Path | None) -> Iterator[Figure]:
    readers = {
        "spec": (_spec_case, 6000),
        "input": (_input_case, 1500),
        "state": (_state_case, 6000),
    }
    for name, (prepare, count) in readers.items():
        faults = 0
        with tempfile.TemporaryDirectory() as folder:
            case = prepare(Path(folder))
            for seed in range(count):
                try:
                    with suppress(neurochip.NeurochipError):
                        case(Random(seed))
                except Exception:
                    faults += 1
                    print(f"{name} seed {seed}: {traceback.format_exc(limit=-2)}", file=sys.stderr)
        yield Figure(f"faults in {count:,} damaged {name} files", faults, at_most=0)


if __name__ == "__main__":
    main(figures)
