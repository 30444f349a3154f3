"""What a Verilog file declares, and in which instance. It reads flat files and netlists too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_Path = tuple[str, ...]
_MODULE = re.compile(r"^\s*module\s+(\w+)(.*?)^\s*endmodule\b", re.MULTILINE | re.DOTALL)
_INSTANCE = re.compile(r"^[ \t]*(\w+) +(\w+) *\(", re.MULTILINE)
_DECLARATION = re.compile(
    r"^[ \t]*(?:output +)?(reg|wire) +(?:signed +)?(?:\[(\d+):0\] +)?\\?([\w.]+)(?: *\[0:(\d+)\])?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Declared:
    """A register, a wire, or with `rows` a RAM."""

    path: _Path
    """The instances around it, outermost first."""
    name: str
    is_register: bool
    width: int
    rows: int | None


def instances(verilog: str, top: str) -> Iterator[tuple[_Path, str]]:
    """The path of `top` and of each instance under it, with the text of its module."""
    modules = dict(_MODULE.findall(verilog))

    def walk(path: _Path, module: str, around: _Path) -> Iterator[tuple[_Path, str]]:
        if module in modules and module not in around:
            yield path, modules[module]
            for inner, name in _INSTANCE.findall(modules[module]):
                yield from walk((*path, name), inner, (*around, module))

    return walk((), top, ())


def declarations(verilog: str, top: str) -> Iterator[Declared]:
    for path, text in instances(verilog, top):
        for kind, high, name, last_row in _DECLARATION.findall(text):
            rows = int(last_row) + 1 if last_row else None
            yield Declared(path, name, kind == "reg", int(high or 0) + 1, rows)
