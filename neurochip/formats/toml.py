"""A spec's tables as short TOML with comments, which `tomli_w` alone cannot write."""

from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w

_WIDTH = 100


def commented_toml(tables: Mapping[str, Any], comments: Mapping[str, str]) -> str:
    """`comments` go by path: "" heads the file, "table" a table, and "table.key" a key."""
    lines = [*_comment(comments.get("", ""))]
    for name, value in sorted(tables.items(), key=lambda item: isinstance(item[1], Mapping)):
        if isinstance(value, Mapping):
            lines += ["", *_comment(comments.get(name, "")), f"[{_key(name)}]"]
            for key, entry in value.items():
                lines += _assignment(key, entry, comments.get(f"{name}.{key}", ""))
        else:
            lines += _assignment(name, value, comments.get(name, ""))
    return "\n".join(lines) + "\n"


def _comment(text: str) -> Iterator[str]:
    return (f"# {line}".rstrip() for line in text.splitlines())


def _assignment(key: str, value: Any, comment: str) -> list[str]:
    line = f"{_key(key)} = {_inline(value)}"
    if comment and "\n" not in comment and len(line) + len(comment) + 4 <= _WIDTH:
        return [f"{line}  # {comment}"]
    if len(line) <= _WIDTH or not isinstance(value, list | tuple):
        return [*_comment(comment), line]
    rows: list[str] = []
    for entry in value:
        text = f" {_inline(entry)},"
        if not rows or isinstance(entry, Mapping) or len(rows[-1]) + len(text) > _WIDTH:
            rows.append(" ")
        rows[-1] += text
    return [*_comment(comment), f"{_key(key)} = [", *rows, "]"]


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(k)} = {_inline(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").rstrip("\n")


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")
