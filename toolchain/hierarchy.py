"""What a Verilog file declares, and in which instance. It reads flat files and netlists too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_MODULE = re.compile(r"^\s*module\s+(\w+)(.*?)^\s*endmodule\b", re.MULTILINE | re.DOTALL)
_INSTANCE = re.compile(r"^[ \t]*(\w+) +(\w+) *\(", re.MULTILINE)
_DECLARATION = re.compile(
    r"^[ \t]*(?:output +)?(reg|wire) +(?:signed +)?(?:\[(\d+):0\] +)?\\?([\w.]+)(?: *\[0:(\d+)\])?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Declared:
    """A register, a wire, or with `rows` a RAM."""

    path: tuple[str, ...]
    """The instances around it, outermost first."""
    name: str
    is_register: bool
    width: int
    rows: int | None


def instances(verilog: str, top: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """The path of `top` and of each instance under it, with the text of its module."""
    modules = dict(_MODULE.findall(verilog))
    waiting: list[tuple[tuple[str, ...], str]] = [((), top)]
    while waiting:
        path, module = waiting.pop()
        if len(path) <= len(modules) and module in modules:  # A module may not hold itself.
            yield path, modules[module]
            inner = _INSTANCE.findall(modules[module])
            waiting += [((*path, name), kind) for kind, name in reversed(inner)]


def declarations(verilog: str, top: str) -> Iterator[Declared]:
    for path, text in instances(verilog, top):
        for kind, high, name, last_row in _DECLARATION.findall(text):
            rows = int(last_row) + 1 if last_row else None
            yield Declared(path, name, kind == "reg", int(high or 0) + 1, rows)
