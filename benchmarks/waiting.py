"""How long the commands that start from a spec keep a user waiting, and how that grows.

The tools are warm, and nothing else is cached. `growth` has the commands that start from data.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import EXAMPLES, Figure, command_usage, empty_cache, main
from benchmarks.timing import Feature, growth
from neurochip.formats.writing import write_spec
from tests.generators.networks import layer


def figures(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), empty_cache():
        yield from _start_up()
        least = command_usage("verilog", "demo/chip.toml")
        yield from growth(_features, least, _forget_builds)


def _start_up() -> Iterator[Figure]:
    Path("bad.toml").write_text('name = "bad"\n[automaton]\nalphabet = 3\ndelay = 2\n')
    _seconds("new word demo", "build demo/chip.toml -o warm")
    yield Figure("--help", _seconds("--help"), "s", at_most=0.3)
    yield Figure("a spec error", _seconds("verilog bad.toml", status=2), "s", at_most=0.3)
    _forget_builds()
    demo = "new word demo", "build demo/chip.toml -o demo/build"
    yield Figure("the commands of make demo", _seconds(*demo), "s", at_most=60)
    yield Figure("an unchanged rebuild", _seconds(demo[1]), "s", at_most=2)


def _features(scale: int) -> Iterator[Feature]:
    write_spec(layer(), "layer.toml")
    write_spec(layer(256 * scale), "parallel.toml")
    write_spec(layer(4000 * scale, architecture="folded", feedback=0.5), "folded.toml")
    write_spec(layer(16 * scale), "small.toml")
    for name in "word", "text", "pilot":
        shutil.copy(EXAMPLES / name / "chip.toml", f"{name}.toml")
    np.save("film.npy", np.random.default_rng(scale).random((20_000 * scale, 32)) < 0.05)
    Path("book.txt").write_text((EXAMPLES / "text/input.txt").read_text() * 30 * scale)
    load, chip = neurochip.load, neurochip.open

    for name, neurons, limit in ("parallel", 256, 3), ("folded", 4000, 5):
        yield Feature(
            f"verilog, {name}",
            f"{neurons * scale:,} neurons",
            f"verilog {name}.toml",
            lambda name=name: neurochip.write_verilog(load(f"{name}.toml"), "build"),
            limit,
        )
    for simulator, ticks in ("icarus", 2000 * scale), ("cxxrtl", 100_000 * scale):
        yield Feature(
            f"cosim in {simulator}",
            f"{ticks:,} ticks of word",
            f"cosim word.toml --sim {simulator} --ticks {ticks}",
            partial(neurochip.cosimulate, load("word.toml"), simulator=simulator, ticks=ticks),
        )
    for method, name, neurons in ("quick", "parallel", 256), ("synth", "small", 16):
        yield Feature(
            f"estimate {method}",
            f"{neurons * scale:,} neurons",
            f"estimate {name}.toml --method {method} --device ecp5-85f",
            lambda m=method, n=name: neurochip.estimate(load(f"{n}.toml"), "ecp5-85f", m),
            1 if method == "quick" else None,
        )
    yield Feature(
        "run",
        f"{20_000 * scale:,} ticks of layer256",
        "run layer.toml film.npy",
        lambda: chip("layer.toml").run(np.load("film.npy")).events(),
    )
    yield Feature(
        "predict",
        f"{Path('book.txt').stat().st_size // 1000:,} kB of text",
        "predict text.toml book.txt",
        lambda: chip("text.toml").predict_all("book.txt"),
    )
    yield Feature(
        "control",
        f"{10_000 * scale:,} steps of pilot",
        f"control pilot.toml --steps {10_000 * scale}",
        lambda: chip("pilot.toml").control(10_000 * scale),
    )


def _seconds(*commands: str, status: int = 0) -> float:
    return sum(command_usage(*line.split(), status=status).wall_seconds for line in commands)


def _forget_builds() -> None:
    for kind in Path(os.environ["NEUROCHIP_CACHE"]).iterdir():
        if kind.name != "tools":
            shutil.rmtree(kind)


if __name__ == "__main__":
    main(figures)
