"""One page on a classifier's answers: how many were right, and the mistakes themselves."""

import base64
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from neurochip.formats.examples import Examples, Source
from neurochip.formats.series import Series
from neurochip.html import Page, render

if TYPE_CHECKING:
    from neurochip.kinds.classifier.verdicts import Verdicts

_MOST_CARDS = 120
_WIDEST_MATRIX = 40
_MOST_ROWS = 1000
_SIZE = 336, 192  # Twice what a card shows, for sharp lines.
_COLOURS = "#1f6fb2", "#d9680f", "#2a8a5b", "#8a4fb0", "#b23a48", "#7b8794"
_SHOWN_FRAMES = 1 << 20
_WINDOW = 256


def report_of(verdicts: "Verdicts") -> Page:
    """With no labels there are no mistakes, so it shows the answers that are least sure."""
    labelled, examples = verdicts.accuracy is not None, verdicts.examples
    chosen = verdicts.mistakes if labelled else np.argsort(verdicts.lead, kind="stable")
    cards = [
        {
            "name": _short_name(examples, index),
            "label": verdicts.labels[index],
            "predicted": verdicts.predicted[index],
            "lead": int(verdicts.lead[index]),
            "unsure": bool(verdicts.unsure[index]),
            "picture": _thumbnail(examples, index) if place < _MOST_CARDS else None,
        }
        for place, index in enumerate(chosen[:_MOST_ROWS].tolist())
    ]
    return render(
        "kinds/classifier/report.html",
        verdicts.chip,
        verdicts=verdicts,
        labelled=labelled,
        matrix=labelled and len(verdicts.classes) <= _WIDEST_MATRIX,
        classes=_class_rows(verdicts) if labelled else [],
        cards=cards[:_MOST_CARDS],
        rows=[
            [c["name"], c["label"] or "", c["predicted"], c["lead"]] for c in cards[_MOST_CARDS:]
        ],
        chosen=len(chosen),
    )


def _short_name(examples: Examples, index: int) -> str:
    name, origin = Path(examples.name(index)), examples.origin
    return str(name.relative_to(origin)) if Path(origin) in name.parents else name.name


def _class_rows(verdicts: "Verdicts") -> list[list[Any]]:
    counts = verdicts.confusion
    columns = counts.sum(axis=1).tolist(), counts.sum(axis=0).tolist(), counts.diagonal().tolist()
    return [
        [name, had, *(100 * right / total if total else None for total in (had, given))]
        for name, had, given, right in zip(verdicts.classes, *columns, strict=True)
    ]


def _thumbnail(examples: Examples, index: int) -> str:
    """A PNG in base 64."""
    draw = {"picture": _picture, "sound": _spectrogram}.get(examples.modality, _traces)
    try:
        image = draw(examples[index])
    except (ValueError, OSError, TypeError):  # Such as a film of events, which the chip did read.
        return ""
    image.save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


def _picture(source: Source) -> Image.Image:
    if not isinstance(source, Path):
        pixels = source[..., 0] if source.shape[2:] == (1,) else source
        scale = 255 if pixels.dtype.kind in "bf" and pixels.max() <= 1 else 1
        return _small(Image.fromarray((pixels * scale).clip(0, 255).astype(np.uint8)))
    with Image.open(source) as image:
        return _small(ImageOps.exif_transpose(image))


def _small(image: Image.Image) -> Image.Image:
    image = image.convert("RGBA")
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
