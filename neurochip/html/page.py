"""Jinja2 with escaping always on, so that users' names stay text."""

import base64
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from neurochip.chip_spec import outputs
from neurochip.chip_spec.files import PathLike

if TYPE_CHECKING:
    from neurochip.html.figures import Figure


class Page(str):
    """A whole HTML document. A notebook shows it in a frame, so that its style stays its own."""

    chip = ""
    """The name of the chip that it is about."""

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        return outputs.write(path, self, self.chip, force=force)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="Report" sandbox style="{style}" srcdoc="{escape(self)}"></iframe>'


def render(template: str, chip: str = "", /, **context: Any) -> Page:
    """Fill a template, named from the package's root, that extends "html/page.html"."""
    page = Page(_environment().get_template(template).render(context))
    page.chip = chip
    return page


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"image": _image, "number": _number}
    return environment


def _image(figure: "Figure", description: str) -> Markup:
    """As an image, an SVG can run nothing and its ids clash with no other's."""
    data = base64.b64encode(figure.svg().encode()).decode()
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(description, data)


def _number(value: float | None) -> str:
    if value is None or value != value:
        return "–"
    whole = abs(value) < 1e10 and (abs(value) >= 100 or value == int(value))
    return f"{value:,.0f}" if whole else f"{value:.3g}"
