"""Export: from Amaranth to one reproducible Verilog file, with a module for each block.

The text is written here and not by Yosys, whose Verilog gives every operator a numbered wire.
"""

import textwrap
from collections.abc import Sequence
from typing import Any

from amaranth.back.rtlil import convert
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from neurochip.chip_spec.loading import uncollected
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
    }


@uncollected()
def to_rtlil(component: wiring.Component, name: str) -> str:
    """The design as Yosys reads it, with ports named as `signals_of` names them."""
    return convert(component, name=name, ports=_ports(component), emit_src=False)


@uncollected()
def to_verilog(component: wiring.Component, name: str, header: Sequence[str] = ()) -> str:
    """Module `name` under a comment of `header` lines, and then its blocks, as `name__BLOCK`."""
    circuit, parts = lower(component, name, _ports(component))
    top, *blocks = scopes_of(circuit, parts)
    names, modules = Names(), dict[Scope, str]()
    written: dict[tuple[str, str], str] = {}  # Blocks that come out alike share a module.
    for scope in sorted(blocks, key=lambda scope: -len(scope.part.path)):
        block = scope.part.summary, ModuleText(circuit, scope, modules).text()
        if block not in written:
            written[block] = f"{name}__{names.new(scope.instance)}"
        modules[scope] = written[block]

    texts = {module: (summary, text) for (summary, text), module in written.items()}
    pieces = ["".join(map(_comment, header)) + "`timescale 1ns / 1ps\n"]
    pieces.append(f"module {name} {ModuleText(circuit, top, modules).text()}")
    for module in dict.fromkeys(modules[scope] for scope in blocks):
        summary, text = texts[module]
        about = "".join(f"// {line}\n" for line in textwrap.wrap(summary, COLUMNS - 3))
        pieces.append(f"{about}module {module} {text}")
    return "\n".join(pieces)


def _comment(line: str) -> str:
    """Dots mark each break, so that no piece of a user's name can pass for a pragma."""
    pieces = textwrap.wrap(line, _LONGEST_COMMENT) or [""]
    return ("// " + " ...\n//   ... ".join(pieces)).rstrip() + "\n"
