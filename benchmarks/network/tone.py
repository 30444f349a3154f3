"""The `tone` example on WAV files that sox makes, in the model and in compiled Verilog.

Each is half a second of one of the 24 notes from middle C, at 44.1 or 48 kHz and with white noise,
and plays to a blank chip. A file is named rightly when its note's neuron has the most spikes.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

import neurochip
from benchmarks.harness import Figure, example, main
from neurochip.formats.film import Film
from neurochip.kinds.network.chip import NetworkChip

MIDDLE_C_HZ = 440 * 2 ** (-9 / 12)
SECONDS = "0.5"
TONE_RMS = 0.1


def record(path: Path, hz: float, rate: int, wave: str, snr_db: float) -> None:
    """A tone and white noise, mixed by sox. Their levels are measured, not assumed."""
    mix = []
    for part, rms in (
        ([wave, f"{hz:.3f}"], TONE_RMS),
        (["whitenoise"], TONE_RMS / 10 ** (snr_db / 20)),
    ):
        file = path.with_name(f"{part[0]}.wav")
        sox("-r", rate, "-n", "-b", 16, file, "synth", SECONDS, *part, "vol", 0.5)
        mix += ["-v", rms / soundfile.read(file)[0].std(), file]
    sox("-m", *mix, path)


def sox(*arguments: object) -> None:
    subprocess.run(["sox", "-R", "-V1", *map(str, arguments)], check=True)


def spikes(chip: NetworkChip, film: Film) -> NDArray[np.uint8]:
    """Of a blank chip, so that each file must also form its image."""
    chip.forget()
    chip.reset()
    return np.asarray(chip.run(film))


def figures(data: Path | None) -> Iterator[Figure]:
    spec = example("tone")
    model, hardware = neurochip.open(spec), neurochip.open(spec, "cxxrtl")
    conditions = [("sine", 20, 0), ("sine", 0, 0), ("sine", -6, 0), ("sawtooth", 10, 0)]
    conditions += [("square", 10, 0), ("sine", 10, 25)]
    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "note.wav"
        for wave, snr_db, cents in conditions:
            named = right = total = 0
            for rate, note in (cases := list(product((44_100, 48_000), range(24)))):
                hz = MIDDLE_C_HZ * 2 ** (note / 12 + (-1) ** note * cents / 1200)
                record(path, hz, rate, wave, snr_db)
                film = neurochip.read_film(path, spec)
                raster = spikes(model, film)
                differing += not np.array_equal(raster, spikes(hardware, film))
                totals = raster.sum(axis=0, dtype=int)
                named += totals[note % 12] > np.delete(totals, note % 12).max()
                right, total = right + totals[note % 12], total + totals.sum()
            label = f"{wave}, SNR {snr_db} dB" + (f", {cents} cents off" if cents else "")
            target = len(cases) if snr_db >= 0 else None
            yield Figure(f"{label}: files named rightly", named, f"of {len(cases)}", target)
            yield Figure(f"{label}: spikes of the right note", 100 * right / total, "%")
        sox("-r", 44_100, "-n", "-b", 16, path, "synth", 60, "whitenoise", "vol", 0.5)
        noise = spikes(model, neurochip.read_film(path, spec))
        yield Figure("spikes in a minute of noise alone", noise.sum(), at_most=0)
    yield Figure("files on which the Verilog differs from the model", differing, at_most=0)


if __name__ == "__main__":
    main(figures)
