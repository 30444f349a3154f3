"""A small picture of an example: itself, its spectrogram or its traces."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from neurochip.formats.examples import Examples, Source
from neurochip.formats.picture import open_picture
from neurochip.formats.series import Series

_SIZE = 336, 192  # Twice what a card shows, for sharp lines.
_COLOURS = "#1f6fb2", "#d9680f", "#2a8a5b", "#8a4fb0", "#b23a48", "#7b8794"
_SHOWN_FRAMES = 1 << 20
_WINDOW = 256


def thumbnail(examples: Examples, index: int) -> str:
    """A PNG in base 64, or nothing if the example cannot be drawn."""
    draw = {"picture": _picture, "sound": _spectrogram}.get(examples.modality, _traces)
    try:
        image = draw(examples[index])
    except (ValueError, OSError, TypeError):  # Such as a film of events, which the chip did read.
        return ""
    image.save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


def _picture(source: Source) -> Image.Image:
    image = open_picture(source)
    image.thumbnail(_SIZE)
    return image


def _spectrogram(source: Source) -> Image.Image:
    import soundfile

    sound = soundfile.read(source, _SHOWN_FRAMES)[0] if isinstance(source, Path) else source
    mono = np.pad(sound.reshape(len(sound), -1)[:_SHOWN_FRAMES].mean(axis=1), _WINDOW // 2)
    starts = np.linspace(0, len(mono) - _WINDOW, _SIZE[0] // 2).astype(int)
    frames = mono[starts[:, None] + np.arange(_WINDOW)] * np.hanning(_WINDOW)
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames)).T[::-1] + 1e-12)
    paleness = (np.nan_to_num(decibels.max() - decibels) / 60).clip(0, 1)
    return Image.fromarray((255 * paleness).astype(np.uint8)).resize((_SIZE[0] // 2, _SIZE[1] // 2))


def _traces(source: Source) -> Image.Image:
    """The first few channels on one scale."""
    values: NDArray[Any] = next(Series(source).blocks())[:, : len(_COLOURS)]
    values = values[:: len(values) // (4 * _SIZE[0]) + 1]
    finite = values[np.isfinite(values)]
    low, extent = finite.min(), np.ptp(finite) or 1
    image = Image.new("RGB", _SIZE, "white")
    across = np.linspace(4, _SIZE[0] - 4, len(values))
    for trace, colour in zip(values.T, _COLOURS, strict=False):
        points = np.stack([across, _SIZE[1] - 4 - (trace - low) / extent * (_SIZE[1] - 8)], axis=1)
        ImageDraw.Draw(image).line(points[np.isfinite(trace)].ravel().tolist(), colour, width=2)
    return image
