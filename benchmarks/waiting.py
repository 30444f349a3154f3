"""How long each feature keeps a user waiting, from the command line and from Python.

Each runs on a usual input and on one ten times as large, with warm tools and nothing else cached.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import EXAMPLES, Figure, command_usage, example, main
from neurochip.formats.writing import write_spec
from tests.generators.networks import layer


@dataclass(frozen=True)
class Feature:
    name: str
    command: str
    call: Callable[[], object]
    at_most: float | None = None


def figures(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["NEUROCHIP_CACHE"], usual = f"{folder}/cache", os.environ.get("NEUROCHIP_CACHE")
        try:
            yield from _start_up()
            for scale in 1, 10:
                for feature in _features(scale):
                    yield from _time(feature)
        finally:
            os.environ["NEUROCHIP_CACHE"] = usual or ""


def _start_up() -> Iterator[Figure]:
    Path("bad.toml").write_text('name = "bad"\n[automaton]\nalphabet = 3\ndelay = 2\n')
    _seconds("new word demo", "build demo/chip.toml -o warm")
    for name in "logs", "text", "pilot":
        shutil.copytree(EXAMPLES / name, name)
    _seconds("learn logs/chip.toml logs/input.log --save logs.npz", "control pilot/chip.toml")
    yield Figure("--help", _seconds("--help"), "s", at_most=0.3)
    yield Figure("a spec error", _seconds("verilog bad.toml", status=2), "s", at_most=0.3)
    _forget_builds()
    demo = "new word demo", "build demo/chip.toml -o demo/build"
    yield Figure("the commands of make demo", _seconds(*demo), "s", at_most=60)
    yield Figure("an unchanged rebuild", _seconds(demo[1]), "s", at_most=2)


def _features(scale: int) -> Iterator[Feature]:
    """Writes the inputs, and yields what to do with them."""
    rng, usual = np.random.default_rng(scale), scale == 1
    write_spec(layer(), "layer.toml", force=True)
    write_spec(layer(256 * scale), "parallel.toml", force=True)
    write_spec(layer(4000 * scale, architecture="folded", feedback=0.5), "folded.toml", force=True)
    write_spec(layer(16 * scale), "small.toml", force=True)
    np.save("film.npy", rng.random((20_000 * scale, 32)) < 0.05)
    Path("book.txt").write_text((EXAMPLES / "text/input.txt").read_text() * 30 * scale)
    Path("log.txt").write_text((EXAMPLES / "logs/input.log").read_text() * 10 * scale)
    book, log = (f"{Path(name).stat().st_size // 1000:,} kB" for name in ("book.txt", "log.txt"))
    load, chip = neurochip.load, neurochip.open

    for name, neurons, limit in ("parallel", 256, 3), ("folded", 4000, 5):
        yield Feature(
            f"verilog, {neurons * scale:,} {name} neurons",
            f"verilog {name}.toml",
            lambda name=name: neurochip.write_verilog(load(f"{name}.toml"), "build"),
            limit if usual else None,
        )
    yield Feature(
        f"cosim in Icarus, {2000 * scale:,} ticks of word",
        f"cosim demo/chip.toml --ticks {2000 * scale}",
        lambda: neurochip.cosimulate(example("word"), ticks=2000 * scale),
    )
    yield Feature(
        f"cosim in CXXRTL, {100_000 * scale:,} ticks of word",
        f"cosim demo/chip.toml --sim cxxrtl --ticks {100_000 * scale}",
        lambda: neurochip.cosimulate(example("word"), simulator="cxxrtl", ticks=100_000 * scale),
    )
    for method, name, neurons in ("quick", "parallel", 256), ("synth", "small", 16):
        yield Feature(
            f"estimate {method}, {neurons * scale:,} neurons",
            f"estimate {name}.toml --method {method} --device ecp5-85f",
            lambda m=method, n=name: neurochip.estimate(load(f"{n}.toml"), "ecp5-85f", m),
            1 if usual and method == "quick" else None,
        )
    yield Feature(
        f"run, layer256 on {20_000 * scale:,} ticks",
        "run layer.toml film.npy",
        lambda: chip("layer.toml").run(np.load("film.npy")).events(),
    )
    yield Feature(
        f"learn, logs on {log}",
        "learn logs/chip.toml log.txt --save learned.npz",
        lambda: chip("logs/chip.toml").learn_all("log.txt"),
    )
    yield Feature(
        f"detect, logs on {log}",
        "detect logs/chip.toml log.txt --state logs.npz",
        lambda: list(chip("logs/chip.toml", state="logs.npz").detect("log.txt")),
    )
    yield Feature(
        f"predict, text on {book}",
        "predict text/chip.toml book.txt",
        lambda: chip("text/chip.toml").predict_all("book.txt"),
    )
    yield Feature(
        f"control, {10_000 * scale:,} steps of pilot",
        f"control pilot/chip.toml --steps {10_000 * scale}",
        lambda: chip("pilot/chip.toml").control(10_000 * scale),
    )


def _time(feature: Feature) -> Iterator[Figure]:
    _forget_builds()
    usage = command_usage(*feature.command.split())
    yield Figure(f"{feature.name}: command", usage.wall_seconds, "s", at_most=feature.at_most)
    yield Figure(f"{feature.name}: its peak memory", usage.peak_megabytes, "MB")
    _forget_builds()
    start = time.perf_counter()
    feature.call()
    yield Figure(f"{feature.name}: Python", time.perf_counter() - start, "s")


def _seconds(*commands: str, status: int = 0) -> float:
    return sum(command_usage(*line.split(), status=status).wall_seconds for line in commands)


def _forget_builds() -> None:
    for kind in Path("cache").iterdir():
        if kind.name != "tools":
            shutil.rmtree(kind)


if __name__ == "__main__":
    main(figures)
