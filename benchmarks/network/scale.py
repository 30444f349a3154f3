"""Time and memory as networks and inputs grow. Each run is `neurochip run` in its own process."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

import neurochip
from benchmarks.harness import EXAMPLES, Figure, command_usage, main

INPUTS = 32
LAYER = """name = "big"
[network]
inputs = 32
neurons = [{{ template = "random", name = "n", size = {}, max_stretch = 4 }}]
"""


def run(spec: Path, film: Path) -> tuple[float, float]:
    """Processor seconds and peak megabytes."""
    usage = command_usage("run", spec, film)
    return usage.cpu_seconds, usage.peak_megabytes


def noise(ticks: int) -> np.ndarray:
    return np.random.default_rng(0).integers(50, size=(ticks, INPUTS), dtype=np.uint8) == 0


def sizes(folder: Path) -> Iterator[Figure]:
    spec, film = folder / "chip.toml", folder / "film.npy"
    np.save(film, noise(10_000))
    seconds = {}
    for size in 1, 1, 25_000, 50_000, 100_000:  # The first run fills numba's cache.
        spec.write_text(LAYER.format(size))
        seconds[size], peak = run(spec, film)
        if size > 1:
            yield Figure(f"{size:,} neurons, 10,000 ticks: time", seconds[size], "s")
            yield Figure(f"{size:,} neurons: peak memory", peak, "MB", at_most=1000)
    growth = (seconds[100_000] - seconds[1]) / (seconds[25_000] - seconds[1])
    yield Figure("time less start-up, 100,000 over 25,000 neurons", growth, at_most=5)
    written = folder / "written.toml"
    neurochip.write_spec(neurochip.load(spec), written)
    time, peak = run(written, film)
    yield Figure("100,000 neurons written out one by one: time", time, "s")
    yield Figure("100,000 neurons written out: peak memory", peak, "MB", at_most=1000)


def inputs(folder: Path) -> Iterator[Figure]:
    spec = folder / "chip.toml"
    spec.write_text(LAYER.format(256))
    raster = noise(5_000_000)
    np.save(folder / "5M ticks.npy", raster)
    events = np.argwhere(raster)
    np.random.default_rng(0).shuffle(events)
    with (folder / "3.2M shuffled events.csv").open("w") as file:
        file.write("tick,input\n")
        file.writelines(f"{tick},x{source}\n" for tick, source in events.tolist())
    header = ",".join(f"x{index}" for index in range(INPUTS))
    np.savetxt(folder / "200k rows.csv", raster[:200_000], "%d", ",", header=header, comments="")
    soundfile.write(folder / "10 minutes.wav", np.sin(np.arange(48_000 * 600) / 17.36) / 2, 48_000)
    for name in "5M ticks.npy", "3.2M shuffled events.csv", "200k rows.csv", "10 minutes.wav":
        tone = name.endswith(".wav")
        time, peak = run(EXAMPLES / "tone" / "chip.toml" if tone else spec, folder / name)
        yield Figure(f"{name}: time", time, "s")
        yield Figure(f"{name}: peak memory", peak, "MB")


def figures(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from sizes(Path(folder))
        yield from inputs(Path(folder))


if __name__ == "__main__":
    main(figures)
