"""The specs behind the figures, as `design` writes them with seed 0, in `benchmarks/KIND/specs/`.

The benchmarks design their own, for several seeds. This one checks that the kept copies are still
what they get. Run alone, it writes those copies again.
"""

from collections.abc import Iterator
from pathlib import Path

import neurochip
from benchmarks.classifier import digits, series, speech
from benchmarks.controller.designed import TASKS
from benchmarks.harness import Figure, data_set, main
from benchmarks.monitor.nab import read_streams
from neurochip.kinds.alarm.design.monitor import design_monitor
from neurochip.kinds.classifier.design import design
from neurochip.kinds.controller.forming.design import design_controller

HERE = Path(__file__).parent


def designed(data: Path | None) -> Iterator[tuple[Path, str]]:
    """Each spec's file and text. Those whose data is missing are left out."""

    def file(kind: str, name: str) -> Path:
        return HERE / kind / "specs" / f"{name}.toml"

    def classifier(examples: Path, **options: str) -> str:
        return design(neurochip.Examples.read(examples), **options).text

    if fsdd := data_set(data, "fsdd"):
        yield file("classifier", "fsdd"), classifier(fsdd / "train", device=speech.DEVICE)
    if mnist := data_set(data, "mnist_train.npz"):
        yield file("classifier", "mnist"), classifier(mnist, device=digits.DEVICE)
    if sets := data_set(data, "series"):
        for name in series.TARGETS:
            yield file("classifier", name), classifier(sets / name / "train")
    if nab := data_set(data, "nab"):  # The other 57 differ in their range and their taps' spacing.
        yield file("monitor", "nab_first"), read_streams(nab)[0].design(ranged=False).text
    if hdfs := data_set(data, "hdfs_train"):  # From the whole file; each fold has its own.
        yield file("monitor", "hdfs"), design_monitor(hdfs).text
    if adfa := data_set(data, "adfa"):
        yield file("monitor", "adfa"), design_monitor(adfa / "train.txt").text
    for task in TASKS:
        yield file("controller", task.name), design_controller(task.name).text


def figures(data: Path | None) -> Iterator[Figure]:
    same = [path.read_text(encoding="utf-8") == text for path, text in designed(data)]
    yield Figure(f"kept specs that are out of date, of {len(same)}", same.count(False), at_most=0)


def _write(data: Path | None) -> Iterator[Figure]:
    for path, text in designed(data):
        path.parent.mkdir(exist_ok=True)
        yield Figure(str(path.relative_to(HERE)), path.write_text(text, encoding="utf-8"), "bytes")


if __name__ == "__main__":
    main(_write)
