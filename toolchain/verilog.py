"""Export: from Amaranth to one reproducible Verilog file, with a module for each block.

The text is written here and not by Yosys, whose Verilog gives every operator a numbered wire.
"""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from amaranth import ClockSignal, Instance, ResetSignal
from amaranth.back.rtlil import convert
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from neurochip.chip_spec.loading import uncollected
from neurochip.rtl.lib.copies import Copy
from neurochip.rtl.ports import signals_of
from neurochip.toolchain.lowering import lower
from neurochip.toolchain.module_text import ModuleText
from neurochip.toolchain.scopes import Names, Scope, scopes_of
from neurochip.toolchain.syntax import COLUMNS

_LONGEST_COMMENT = 160


def _ports(component: wiring.Component) -> Any:
    return {
        port.name: (signal, PortDirection.Input if port.is_input else PortDirection.Output)
        for port, signal in signals_of(component)
        if port.width
    }


@uncollected()
def to_rtlil(component: wiring.Component, name: str) -> str:
    """The design as Yosys reads it, with ports named as `signals_of` names them."""
    return convert(component, name=name, ports=_ports(component), emit_src=False)


@uncollected()
def to_verilog(component: wiring.Component, name: str, header: Sequence[str] = ()) -> str:
    """Module `name` under a comment of `header` lines, and then its blocks, as `name__BLOCK`."""
    library = _Library(name)
    top = library.write(component, name)[1]
    pieces = ["".join(map(_comment, header)) + "`timescale 1ns / 1ps\n", f"module {name} {top}"]
    texts = {module: block for block, module in library.modules.items()}
    for module in dict.fromkeys(library.order):
        summary, text = texts[module]
        about = "".join(f"// {line}\n" for line in textwrap.wrap(summary, COLUMNS - 3))
        pieces.append(f"{about}module {module} {text}")
    return "\n".join(pieces)


class _Library:
    """The modules under a top. It is also the platform on which a `Copy` is elaborated."""

    def __init__(self, top: str) -> None:
        self.modules: dict[tuple[str, str], str] = {}
        """By summary and text, so that blocks that come out alike share a module."""
        self.order: list[str] = []
        """Each before those that it holds."""
        self._top, self._names = top, Names()
        self._copied: dict[object, tuple[str, dict[str, str]]] = {}

    def write(self, component: wiring.Component, name: str) -> tuple[Scope, str]:
        """Add the blocks inside `component`, and return its own scope and text."""
        circuit, parts = lower(component, name, _ports(component), self)
        top, *blocks = scopes_of(circuit, parts)
        modules: dict[Scope, str] = {}
        for scope in sorted(blocks, key=lambda scope: -len(scope.part.path)):
            text = ModuleText(circuit, scope, modules).text()
            modules[scope] = self._add(scope, text, scope.instance)
        self.order[:0] = [modules[scope] for scope in blocks]
        return top, ModuleText(circuit, top, modules).text()

    def get_copy(self, copy: Copy) -> Instance:
        if (key := (copy.kind, copy.arguments)) not in self._copied:
            name = re.sub(r"(?<=.)(?=[A-Z])", "_", copy.kind.__name__).lower()
            scope, text = self.write(copy.kind(*copy.arguments), name)
            flows = dict.fromkeys(scope.inputs, "i") | dict.fromkeys(scope.outputs, "o")
            self._copied[key] = self._add(scope, text, name), flows
            self.order.insert(0, self._copied[key][0])
        module, flows = self._copied[key]
        values = {"clk": ClockSignal(), "rst": ResetSignal(), **copy.ports}
        pins: Any = ((flow, port, values[port]) for port, flow in flows.items())
        return Instance(module, *pins)

    def _add(self, scope: Scope, text: str, wish: str) -> str:
        if (block := (scope.part.summary, text)) not in self.modules:
            self.modules[block] = f"{self._top}__{self._names.new(wish)}"
        return self.modules[block]


def _comment(line: str) -> str:
    """Dots mark each break, so that no piece of a user's name can pass for a pragma."""
    pieces = textwrap.wrap(line, _LONGEST_COMMENT) or [""]
    return ("// " + " ...\n//   ... ".join(pieces)).rstrip() + "\n"
