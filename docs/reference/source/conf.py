"""Sphinx reads these pages and the code, and writes the Markdown of the folder above."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = "neurochip"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_markdown_builder", "directives"]
default_role = "literal"  # So backticks mean in a docstring what they do in Markdown.
smartquotes = False
myst_heading_anchors = 4

add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # How they are printed differs between Python's versions.
