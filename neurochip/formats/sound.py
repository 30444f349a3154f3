"""A recording, in a file or an array, as the samples that an encoder takes.

- WAV, W64, CAF, FLAC, AIFF, AU, Ogg, Opus and MP3 files are read at their own rate, in any sample
  format that libsndfile knows.
- A pair `(samples, rate)`, in either order, is read at that rate.
- An array or a `.npy` file is at the encoder's rate. Floats are full scale at 1, bytes at 128 and
  other integers at 32,768.

Channels are averaged, and other rates are converted by soxr. An array or a floating-point file that
goes beyond full scale is scaled down to it. The last sample is held to the end of its tick. A sound
is refused if it is empty or not finite, if its channels cancel, or if it is a WAV file whose header
was not finalised.
"""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.crossings.spec import CrossingsSpec
from neurochip.chip_spec.encoder.pcm import FULL_SCALE, HIGHEST_SHARE, PcmSpec
from neurochip.chip_spec.engine import TICK, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.chip_spec.network.inputs import InputSpec, Sound
from neurochip.chip_spec.stage import Stage
from neurochip.formats.film import MAX_TICK, Chunk, map_npy
from neurochip.formats.progress import progress_by
from neurochip.formats.sources import as_input_file, kind_of

MAX_RATE = 10_000_000

_BLOCK_SAMPLES = 1 << 18
_MOST_CHANNELS = 64
_UNKNOWN_LENGTH = 2**63 - 1
_SLACK_BYTES = 256  # Some writers leave the header out of the length, or pad the file.
_CANCELLED = 0.05  # Of the power that unrelated channels keep when they are averaged.
_INAUDIBLE = 0.0005
_REPAIR = "Repair it with: sox --ignore-length IN.wav OUT.wav"

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Recording:
    """An open sound. Its `blocks` are (samples, channels), and full scale is 1."""

    name: str
    rate: float
    length: int | None
    blocks: Iterable[Floats]

    def __post_init__(self) -> None:
        if not 0 < self.rate <= MAX_RATE:
            raise InputError(
                f"{self.name}: its rate must be above 0 and at most {MAX_RATE:,}, not {self.rate}"
            )


class _Stream(soundfile.SoundFile):
    """Reads on to the end without seeking, which fails where the header gives no length."""

    def seekable(self) -> bool:
        return False


def is_recording(source: Any) -> bool:
    """Whether `source` is a pair of samples and their rate, in either order."""
    return (
        isinstance(source, tuple)
        and len(source) == 2
        and sum(isinstance(part, Real) for part in source) == 1
    )


@contextmanager
def opened(source: Any, rate: int) -> Iterator[Recording]:
    """A file, a pair (samples, rate), or bare samples, which are taken to be at `rate`."""
    if is_recording(source):
        samples, given = source[::-1] if isinstance(source[0], Real) else source
        yield _of_array(samples, given, "the sound")
    elif not isinstance(source, str | os.PathLike):
        yield _of_array(source, rate, "the sound")
    elif (source := as_input_file(source)).kind == "array":
        yield _of_array(map_npy(source), rate, str(source))
    else:
        # Floating-point files are often saved beyond full scale, and clipping would distort them.
        with _sound_file(source) as file:
            if file.subtype not in ("FLOAT", "DOUBLE"):
                yield _of_file(file, str(source), 1.0)
                return
            scale = _scale(_of_file(file, str(source), 1.0).blocks, 1.0)
        with _sound_file(source) as file:
            yield _of_file(file, str(source), scale)


def stated_seconds(path: Path) -> float:
    """How long a file's header says that it is; 0 if it does not say."""
    if kind_of(path) != "sound":
        return 0
    with _sound_file(path) as file:
        recording = _of_file(file, str(path), 1.0)
    return (recording.length or 0) / recording.rate


def sound_words(encoder: PcmSpec, source: Any) -> Iterator[Words]:
    """A recording as an encoder's words, but for `learn`. Its `tail` of pauses comes last."""
    yield from _sample_words(encoder, source)
    pauses = np.ones(encoder.tail, np.uint8)
    yield {"sample": np.zeros(encoder.tail, np.int16), "pause": pauses, "end": 0 * pauses}


def sound_chunks(source: Any, spec: InputSpec) -> Iterator[Chunk]:
    """The crossings that `[network.sound]` asks for, from the model of the chip's own encoder."""
    from neurochip.golden_model.encoder.crossings.fast import CrossingsModel

    if spec.sound is None and len(spec.inputs) > 1:
        raise InputError(
            f"{'the sound' if is_recording(source) else source}: the spec must say which input "
            f'takes the sound: add [network.sound] with rising = "{spec.inputs[0]}"'
        )
    sound = spec.sound or Sound(rising=spec.inputs[0])
    encoder = CrossingsSpec.model_construct(type="crossings", **dict(sound))
    inputs = np.array([spec.input_index[name] for name in encoder.gives().names])
    model, start = CrossingsModel(Stage(encoder)), 0
    for words in _sample_words(encoder, source):
        results = model.process(words)
        pulses = results["pulses"]
        pulses = pulses[results[TICK].view(bool)] if TICK in results else pulses
        ticks, columns = np.nonzero(pulses)
        yield start + ticks, inputs[columns], start + len(pulses)
        start += len(pulses)


def _sample_words(encoder: PcmSpec, source: Any) -> Iterator[Words]:
    with opened(source, encoder.rate) as recording:
        for samples in _samples(recording, encoder):
            flags = np.zeros((2, len(samples)), np.uint8)
            yield {"sample": samples, "pause": flags[0], "end": flags[1]}


def _samples(recording: Recording, encoder: PcmSpec) -> Iterator[NDArray[np.int16]]:
    """One channel at the encoder's rate. The last sample is held to the end of its tick."""
    name, rate, low = recording.name, recording.rate, encoder.lowest_hz
    if low >= HIGHEST_SHARE * rate:
        raise InputError(f"{name}: {rate:g} samples a second cannot hold a band from {low:g} Hz")
    if (recording.length or 0) * encoder.rate / rate > MAX_TICK * encoder.tick_samples:
        raise InputError(f"{name}: is longer than the limit of {MAX_TICK:,} ticks")
    count, last = 0, 0
    for block in _resampled(mixed(recording), rate, encoder.rate):
        if len(block):
            samples = np.rint(block * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1)
            count, last = count + len(samples), samples[-1]
            yield samples.astype(np.int16)
    if missing := -count % encoder.tick_samples if count else encoder.tick_samples:
        yield np.full(missing, last, np.int16)


def mixed(recording: Recording) -> Iterator[Floats]:
    """Its blocks with the channels averaged. A recording that is empty or cancels is refused."""
    name, count, together, apart = recording.name, 0, 0.0, 0.0
    for block in progress_by(len, recording.blocks, "samples", recording.length):
        channels = block.shape[1]
        samples = block.mean(axis=1) if channels > 1 else block[:, 0]
        if not np.isfinite(samples).all():
            raise InputError(f"{name}: holds samples that are not finite numbers")
        if channels > 1:
            together += _power(samples)
            apart += _power(block) / channels**2
        count += len(samples)
        yield samples
    if not count:
        raise InputError(f"{name}: holds no sound, or its header was not finalised. {_REPAIR}")
    if apart > count * _INAUDIBLE**2 and together < _CANCELLED * apart:
        raise InputError(
            f"{name}: its channels cancel when they are mixed, as one is inverted. "
            "Keep one with: sox IN.wav OUT.wav remix 1"
        )


def _resampled(blocks: Iterator[Floats], rate: float, wanted: int) -> Iterator[Floats]:
    if rate == wanted:
        yield from blocks
        return
    import soxr

    stream = soxr.ResampleStream(rate, wanted, 1, dtype="float64")
    size = math.ceil(_BLOCK_SAMPLES * min(1, rate / wanted))
    for block in blocks:
        for start in range(0, len(block), size):
            yield stream.resample_chunk(np.ascontiguousarray(block[start : start + size]))
    yield stream.resample_chunk(np.zeros(0), last=True)


def _of_array(given: Any, rate: float, name: str) -> Recording:
    """Floats are full scale at 1, bytes at 128 and other integers at 32,768."""
    try:
        samples = np.asarray(given)
    except ValueError:
        raise InputError(f"{name}: its rows differ in length") from None
    shape = samples.shape
    if samples.ndim == 1:
        samples = samples[:, None]
    elif samples.ndim == 2 and shape[0] < shape[1]:  # Channels first, as librosa has them.
        samples = samples.T
    usable = samples.ndim == 2 and samples.size and samples.shape[1] <= _MOST_CHANNELS
    if not usable or samples.dtype.kind not in "iuf":
        raise InputError(
            f"{name}: must be numbers of shape (samples,) or (samples, channels), "
            f"not {samples.dtype} of shape {shape}"
        )
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    middle = 1 << 8 * size - 1 if kind == "u" and size <= 2 else 0
    starts = range(0, len(samples), _BLOCK_SAMPLES)

    def blocks(scale: float) -> Iterator[Floats]:
        return ((samples[s : s + _BLOCK_SAMPLES].astype(float) - middle) / scale for s in starts)

    full = 1 if kind == "f" else 128 if size == 1 else FULL_SCALE
    return Recording(name, rate, len(samples), blocks(_scale(blocks(1), full)))


def _scale(blocks: Iterable[Floats], full: float) -> float:
    """What to divide by: `full`, or the peak where that is higher."""
    peaks = (float(np.abs(block).max()) for block in blocks)
    return max([full, *filter(math.isfinite, peaks)])


@contextmanager
def _sound_file(path: PathLike) -> Iterator[soundfile.SoundFile]:
    try:
        with reading(path), Path(path).open("rb", buffering=0) as stream:
            _refuse_unfinished(path, stream)
            with _Stream(stream.fileno(), closefd=False) as file:
                yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: cannot read it as sound: {error.error_string}") from None


def _of_file(file: soundfile.SoundFile, name: str, scale: float) -> Recording:
    length = None if file.frames == _UNKNOWN_LENGTH else file.frames
    size = max(1, min(length or _BLOCK_SAMPLES, _BLOCK_SAMPLES // file.channels))

    def blocks() -> Iterator[Floats]:
        while len(block := file.read(size, always_2d=True)):
            yield block if scale == 1 else block / scale

    return Recording(name, file.samplerate, length, blocks())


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


def _power(samples: Floats) -> float:
    """Summed over samples and channels, less each channel's offset."""
    sums = np.einsum("i...->...", samples)
    return float(
        np.einsum("i,i", samples.ravel(), samples.ravel()) - np.sum(sums**2) / len(samples)
    )
