"""Spoken digits through a virtual board's microphone and gate, beside the model on the same files.

The data is the Free Spoken Digit Dataset (Jackson et al., CC BY-SA 4.0). The chip is designed and
taught on `train`, by the host. Each recording of `test` is scaled to one peak, and has white noise
before, during and after it. The gate has its default settings.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

import neurochip
from benchmarks.harness import Figure, data_set, main
from neurochip.kinds.classifier.design import design
from neurochip.sim.compiled_board import CompiledBoard

PEAK, NOISE = 0.03, 5e-5
"""About -30 and -86 dB of full scale: a voice near a MEMS microphone, and its own noise."""
EVERY = 2
"""Of the first recordings of each digit by each speaker. The simulation is slow."""
PINS = {"clock": "pmod0:1", "data": "pmod0:3"}
MICROPHONES = {"i2s": PINS | {"select": "pmod0:2"}, "pdm": PINS}


def figures(data: Path | None) -> Iterator[Figure]:
    if not (folder := data_set(data, "fsdd")):
        return
    train = neurochip.Examples.read(folder / "train")
    chip = neurochip.open(spec := design(train, "ice40-up5k").spec)
    chip.learn(train, passes=5)
    files = sorted((folder / "test").glob("*/*_0.wav"))[::EVERY]
    yield Figure("recordings", len(files))
    named = chip.classify(neurochip.Examples.of(files)).predicted
    right = [name == file.parent.name for name, file in zip(named, files, strict=True)]
    yield Figure("named rightly by the model, from the files", sum(right))

    outputs = {name: f"pin:{name}" for name in spec.classifier.classes} | {"listening": "led0"}
    for kind, pins in MICROPHONES.items():
        tied = spec.replace(board={"microphone": pins | {"type": kind}, "outputs": outputs})
        board, rng = CompiledBoard(tied, state=chip.engine.state()), np.random.default_rng(0)
        board.play(rng.normal(0, NOISE, 2400), 8000)
        right, seconds, start = [], 0.0, time.process_time()
        for file in files:
            samples, rate = soundfile.read(file)
            sound = np.r_[PEAK * samples / np.abs(samples).max(), np.zeros(rate * 3 // 10)]
            board.play(sound + rng.normal(0, NOISE, len(sound)), rate)
            lit = [change.pin for change in board.changes() if change.active]
            right.append(lit == ["led0", f"pin:{file.parent.name}"])
            seconds += len(sound) / rate
        yield Figure(f"{kind}: heard as one word, and named rightly", sum(right))
        yield Figure(f"{kind}: CPU seconds a second", (time.process_time() - start) / seconds)


if __name__ == "__main__":
    main(figures)
