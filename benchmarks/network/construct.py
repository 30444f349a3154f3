"""`construct` on the 2,700 training recordings of the Free Spoken Digit Dataset."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import neurochip
from benchmarks.harness import Figure, command_usage, data_set, main


def figures(data: Path | None) -> Iterator[Figure]:
    if not (home := data_set(data, "fsdd")):
        return
    files = sorted(home.glob("train/*/*.wav"))
    with tempfile.TemporaryDirectory() as folder:
        command_usage("construct", *files[:50], "-o", f"{folder}/warm.toml")  # Compiles kernels.
        usage = command_usage("construct", *files, "-o", f"{folder}/all.toml")
        network = neurochip.load(f"{folder}/all.toml").network
    assert network
    yield Figure(f"{len(files):,} recordings", usage.cpu_seconds, "s", at_most=20)
    yield Figure("its peak memory", usage.peak_megabytes, "MB")
    yield Figure("neurons", len(network.neurons))


if __name__ == "__main__":
    main(figures)
