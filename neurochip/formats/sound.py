"""Sound to pulses: a band-pass filter, then a comparator with hysteresis."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.chip_spec.network.inputs import InputSpec, Sound
from neurochip.formats.film import MAX_TICK, Chunk
from neurochip.golden_model.jit import compiled

_BLOCK_SAMPLES = 1 << 18
_ENVELOPE_SECONDS = 0.01
_UNKNOWN_LENGTH = 2**63 - 1
_SLACK_BYTES = 256  # Some writers leave the header out of the length, or pad the file.
_CANCELLED = 0.05  # Of the power that unrelated channels keep when they are averaged.
_REPAIR = "Repair it with: sox --ignore-length IN.wav OUT.wav"

Floats = NDArray[np.float64]


class _Stream(soundfile.SoundFile):
    """Reads on to the end without seeking, which fails where the header gives no length."""

    def seekable(self) -> bool:
        return False


def sound_chunks(path: PathLike, spec: InputSpec) -> Iterator[Chunk]:
    """The crossings of a file of any rate and sample format, its channels mixed."""
    if spec.sound is None and len(spec.inputs) > 1:
        raise InputError(
            f"{path}: the spec must say which input takes the sound: "
            f'add [network.sound] with rising = "{spec.inputs[0]}"'
        )
    sound = spec.sound or Sound(rising=spec.inputs[0])
    try:
        with reading(path), Path(path).open("rb", buffering=0) as stream:
            _refuse_unfinished(path, stream)
            with _Stream(stream.fileno(), closefd=False) as file:
                yield from _encode(path, file, sound, spec.input_index)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: cannot read it as sound: {error.error_string}") from None


def _refuse_unfinished(path: PathLike, stream: BinaryIO) -> None:
    """A recorder that is cut off leaves more sound in a WAV file than its header owns to."""
    start = stream.read(8)
    if start.startswith(b"RIFF") and (stated := int.from_bytes(start[4:], "little")) > 8:
        stream.seek(8 + stated + stated % 2)
        beyond = stream.read(_SLACK_BYTES)
        if len(beyond) == _SLACK_BYTES and beyond[:3].upper() not in (b"ID3", b"TAG", b"LIS"):
            raise InputError(
                f"{path}: its header gives a length of {stated + 8:,} bytes, but the file goes "
                f"on: the recording was not finalised. {_REPAIR}"
            )
    stream.seek(0)


def _encode(
    path: PathLike, file: soundfile.SoundFile, sound: Sound, inputs: dict[str, int]
) -> Iterator[Chunk]:
    rate, (low, high) = file.samplerate, sound.band_hz
    if low >= 0.45 * rate:
        raise InputError(f"{path}: {rate} samples a second cannot hold a band from {low:g} Hz")
    if file.frames != _UNKNOWN_LENGTH and file.frames * sound.tick_rate // rate > MAX_TICK:
        raise InputError(f"{path}: is longer than the limit of {MAX_TICK:,} ticks")
    # With no room left below the Nyquist frequency, the file itself is the low-pass filter.
    stages = [_biquad(low / rate, high_pass=True)]
    stages += [_biquad(high / rate, high_pass=False)] * (2 if high < 0.45 * rate else 0)
    filters, memory, comparator = np.array(stages), np.zeros((len(stages), 2)), np.zeros(4)
    settings = sound.hysteresis, sound.silence, 1 - math.exp(-1 / (_ENVELOPE_SECONDS * rate))
    columns = np.array([inputs[sound.rising], inputs[sound.falling] if sound.falling else -1])
    start, mixed, apart = 0, 0.0, 0.0
    while len(block := file.read(max(1, _BLOCK_SAMPLES // file.channels), always_2d=True)):
        samples = block.mean(axis=1)
        if not np.isfinite(samples).all():
            raise InputError(f"{path}: holds samples that are not finite numbers")
        if file.channels > 1:
            mixed += _power(samples)
            apart += _power(block) / file.channels**2
        times, falling = _crossings(samples, filters, memory, comparator, settings)
        ticks = ((start + times) * sound.tick_rate / rate).astype(np.int64)
        start += len(samples)
        wanted = columns[falling] >= 0
        yield ticks[wanted], columns[falling][wanted], -(-start * sound.tick_rate // rate)
    if not start:
        raise InputError(f"{path}: holds no sound, or its header was not finalised. {_REPAIR}")
    if apart > start * sound.silence**2 and mixed < _CANCELLED * apart:
        raise InputError(
            f"{path}: its channels cancel when they are mixed, as one is inverted. "
            "Keep one with: sox IN.wav OUT.wav remix 1"
        )


def _power(samples: Floats) -> float:
    """Summed over samples and channels, less each channel's offset."""
    sums = np.einsum("i...->...", samples)
    return float(
        np.einsum("i,i", samples.ravel(), samples.ravel()) - np.sum(sums**2) / len(samples)
    )


def _biquad(cutoff: float, *, high_pass: bool) -> list[float]:
    """A second-order Butterworth section, as b0, b1, b2, a1, a2. `cutoff` is cycles a sample."""
    k = math.tan(math.pi * cutoff)
    top = [1, -2, 1] if high_pass else [k * k, 2 * k * k, k * k]
    bottom = [2 * (k * k - 1), 1 - math.sqrt(2) * k + k * k]
    return [value / (1 + math.sqrt(2) * k + k * k) for value in (*top, *bottom)]


@compiled()
def _crossings(
    samples: Floats,
    filters: Floats,
    memory: Floats,
    comparator: Floats,
    settings: tuple[float, float, float],
) -> tuple[Floats, NDArray[np.int64]]:
    """When the filtered signal crosses zero, in samples, and whether it was falling.

    A crossing counts only if the signal has been beyond the threshold since the last one.
    """
    hysteresis, silence, smoothing = settings
    previous, envelope, was_low, was_high = comparator
    times, falling, count = np.empty(len(samples)), np.empty(len(samples), np.int64), 0
    for index, x in enumerate(samples):
        x += 1e-20  # Keeps the filters out of slow subnormal numbers in digital silence.
        for stage in range(len(filters)):
            y = filters[stage, 0] * x + memory[stage, 0]
            memory[stage, 0] = filters[stage, 1] * x - filters[stage, 3] * y + memory[stage, 1]
            memory[stage, 1] = filters[stage, 2] * x - filters[stage, 4] * y
            x = y + 1e-20
        if (was_low and x >= 0) or (was_high and x < 0):
            times[count], falling[count] = index - x / (x - previous), x < 0
            count += 1
            was_low = was_high = 0.0
        envelope += (abs(x) - envelope) * smoothing
        if abs(x) > max(silence, hysteresis * envelope):
            was_low, was_high = (1.0, 0.0) if x < 0 else (0.0, 1.0)
        previous = x
    comparator[:] = np.array([previous, envelope, was_low, was_high])
    return times[:count], falling[:count]
