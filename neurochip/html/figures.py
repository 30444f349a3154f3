"""Matplotlib figures in the reports' style, made without pyplot and so without a display."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure

from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike

INK, MUTED, PALE = "#1f2933", "#7b8794", "#d9dee3"
BLUE, ORANGE, GREEN = "#1f6fb2", "#d9680f", "#2a8a5b"
WIDTH_INCHES = 9.0

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # A name with two $ in it is no formula.
    "text.usetex": False,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 10),
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser sets the text, so any script shows.
    "svg.hashsalt": "neurochip",
    "savefig.dpi": 150,
}


@contextmanager
def styled() -> Iterator[None]:
    """The style, as a context or a decorator for whatever draws a `Figure`."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


class Figure(matplotlib.figure.Figure):
    """A figure as wide as a report, which a notebook shows without any set-up."""

    chip = ""
    """The name of the chip that it is about."""

    def __init__(self, height_inches: float) -> None:
        super().__init__((WIDTH_INCHES, height_inches), layout="constrained")

    def svg(self) -> str:
        return self.drawn("svg").decode()

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write it atomically as PNG, SVG or PDF, by the file's suffix."""
        suffix = Path(path).suffix.lower().lstrip(".")
        if suffix not in ("png", "svg", "pdf"):
            raise InputError(f"{path}: a figure is saved as .png, .svg or .pdf")
        outputs.write(path, self.drawn(suffix), self.chip, force=force)

    @styled()
    def drawn(self, kind: str) -> bytes:
        """The bytes of a "png", "svg" or "pdf" file."""
        buffer = io.BytesIO()
        self.savefig(buffer, format=kind, metadata={"Date": None} if kind == "svg" else None)
        return buffer.getvalue()

    def _repr_svg_(self) -> str:
        return self.svg()
