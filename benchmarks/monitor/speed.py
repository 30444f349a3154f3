"""How fast `watch` reads a long stream, and in how much memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import EXAMPLES, Figure, command_usage, cpu_seconds, example, main


def readings(rows: int) -> np.ndarray:
    noise = np.random.default_rng(0).normal(0, 0.1, rows)
    return 4.5 + 1.3 * np.sin(np.arange(rows) / 7) + noise


def write_stream(path: Path, rows: int) -> Path:
    times = np.datetime_as_string(np.datetime64("2026-01-01T00:00:00") + np.arange(rows))
    lines = (f"{time},{value:.6f}\n" for time, value in zip(times, readings(rows), strict=True))
    with path.open("w") as file:
        file.write("time,celsius\n")
        file.writelines(lines)
    return path


def figures(data: Path | None) -> Iterator[Figure]:
    chip, values = neurochip.open(example("sensor")), readings(1_000_000)
    yield Figure(
        "chip.watch, an array", len(values) / cpu_seconds(lambda: chip.watch(values)), "rows/s"
    )
    spec = EXAMPLES / "sensor" / "chip.toml"
    usage = command_usage("watch", spec, spec.with_name("input.csv"))
    yield Figure("watch, the example's 3,000 rows", usage.cpu_seconds, "CPU s")
    with tempfile.TemporaryDirectory() as folder:
        for rows in 1_000_000, 3_000_000:
            stream = write_stream(Path(folder) / "stream.csv", rows)
            for form, flags in ("CSV", ()), ("JSON", ("--json",)):
                usage, name = command_usage("watch", spec, stream, *flags), f"watch, {rows:,} rows"
                speed = rows / usage.cpu_seconds
                yield Figure(f"{name} to {form}", speed, "rows a CPU second", at_least=300_000)
                yield Figure(f"{name} to {form}: memory", usage.peak_megabytes, "MB")


if __name__ == "__main__":
    main(figures)
