"""The site. Its pages are Markdown that also reads well in a Git host; `make docs` builds it."""

import re
from importlib.metadata import version as installed

from sphinx.application import Sphinx

project = "neurochip"
release = installed(project)
extensions = ["myst_parser"]
exclude_patterns = ["reference/source"]
nitpicky = True
smartquotes = False

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False


def _list_reference(_app: Sphinx, page: str, source: list[str]) -> None:
    """The generated index has plain links, from which the sidebar learns its pages."""
    if page == "reference/index":
        pages = re.findall(r"\]\((\w+)\.md\)", source[0])
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", *pages, "```"])


def setup(app: Sphinx) -> None:
    app.connect("source-read", _list_reference)
