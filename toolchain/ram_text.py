"""The declaration of a RAM, with its attributes and its power-up contents."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from neurochip.chip_spec.ram_padding import PIN_ATTRIBUTE
from neurochip.rtl.lib.attributes import STORE
from neurochip.toolchain.syntax import ROW, literal, span

_BLOCK_ROWS = 128  # Yosys reads an `initial` block in quadratic time.
_SHORTEST_LOOP = 4
# Row 0 stays: it may override a value that only keeps Yosys from narrowing the memory.
_ZERO_ROW = re.compile(
    r"^ +(?:initial )?(?:for \(.*\)\s+)?\w+\[[1-9]\d*(?:\s+\+\s+k)?\]\s+=\s+\d+'[hb]0+;\n",
    re.MULTILINE,
)


def without_zero_rows(verilog: str) -> str:
    """For a simulator that starts memories at zero. Yosys cannot hold ten million zero bits."""
    return _ZERO_ROW.sub("", verilog)


def attributes_text(attributes: Mapping[str, Any]) -> str:
    pairs = (name if value == 1 else f'{name} = "{value}"' for name, value in attributes.items())
    return f"(* {', '.join(pairs)} *)"


def ram_lines(name: str, ram: Any) -> Iterator[str]:
    """`ram` is a memory of Amaranth's netlist."""
    attributes = {k: v for k, v in ram.attributes.items() if k not in (STORE, PIN_ATTRIBUTE)}
    if "no_rw_check" in attributes:
        in_luts = attributes.get("ram_style") == "distributed"
        yield "`ifndef YOSYS // For Quartus. Yosys would take it for the name of a kind of RAM."
        yield attributes_text({"ramstyle": "MLAB, " * in_luts + "no_rw_check"})
        yield "`endif"
    if attributes:
        yield attributes_text(attributes)
    yield f"reg {span(ram.width)}{name} [0:{ram.depth - 1}];"

    def row(place: object, value: int) -> str:
        return f"{name}[{place}] = {literal(value, ram.width)};"

    yield "initial begin"
    if pinned := ram.attributes.get(PIN_ATTRIBUTE):
        yield "`ifdef YOSYS // Overridden at once, but opt_mem then keeps the width."
        yield f"  {row(0, ram.init[0] ^ int(pinned, 16))}"
        yield "`endif"
    yield from (f"  {row(0, ram.init[0])}", "end")
    for first in range(1, ram.depth, _BLOCK_ROWS):
        lines, places = [], range(first, min(first + _BLOCK_ROWS, ram.depth))
        for value, group in groupby(places, ram.init.__getitem__):
            if len(alike := list(group)) < _SHORTEST_LOOP:
                lines += [row(place, value) for place in alike]
            else:
                # From 0, as Yosys 0.72 refuses a loop whose variable passes 4,000, however short.
                loop = f"for ({ROW} = 0; {ROW} < {len(alike)}; {ROW} = {ROW} + 1)"
                lines.append(f"{loop} {row(f'{alike[0]} + {ROW}', value)}")
        if len(lines) == 1:
            yield f"initial {lines[0]}"
        else:
            yield from ("initial begin", *(f"  {line}" for line in lines), "end")
