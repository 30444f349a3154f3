"""Which block of the Verilog each cell of its flattened netlist belongs to."""

import re
from collections import Counter, deque
from typing import Any

from neurochip.toolchain.cells import BY_BLOCK, Breakdown, totals_of
from neurochip.toolchain.devices import Family
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.hierarchy import declarations, instances

TOP = "(top)"

_HOLDS_STATE = re.compile("FF|^FD|RAM|ROM|DP|^SP|^SRL")


class Blocks:
    """A block is the path of an instance. Numbered ones, such as the taps' RAMs, count as one.

    `prefix` starts every name, in a netlist that has the Verilog as an instance.
    """

    def __init__(self, verilog: Verilog, prefix: str = "") -> None:
        self._verilog, self._prefix = verilog, prefix
        self._paths = {path for path, _ in instances(verilog.text, verilog.name)}

    def _of_name(self, name: str) -> str:
        """Synthesis names what it makes after a wire beside it, whose name starts with a path."""
        path = tuple(name.removeprefix(self._prefix).split("."))
        while path not in self._paths:
            path = path[:-1]
        return _label(path)

    def resources(self, module: dict[str, Any], family: Family) -> Breakdown:
        """Share out a module of Yosys's JSON netlist, with the most LUTs first."""
        types: dict[str, Counter[str]] = {}
        for name, block in self.owners(module).items():
            types.setdefault(block, Counter())[module["cells"][name]["type"]] += 1
        totals = {block: totals_of(cells, family) for block, cells in types.items()}
        shares = {block: {key: found[key] for key in BY_BLOCK} for block, found in totals.items()}
        ordered = sorted(shares.items(), key=lambda each: (-each[1]["luts"], each[0]))
        return {block: share for block, share in ordered if any(share.values())}

    def owners(self, module: dict[str, Any]) -> dict[str, str]:
        """Each cell's block. Logic is mapped across blocks, so it goes by the register it feeds."""
        cells, nets = module["cells"], module["netnames"]
        registers = {
            bit: _label(found.path)
            for found in declarations(self._verilog.text, self._verilog.name)
            if found.is_register
            for bit in nets.get(self._prefix + ".".join((*found.path, found.name)), {"bits": ()})[
                "bits"
            ]
        }
        drivers = {bit: name for name, cell in cells.items() for bit in _pins(cell, "output")}
        owners = {}
        for name, cell in cells.items():
            if _HOLDS_STATE.search(cell["type"]):
                named = (registers[bit] for bit in _pins(cell, "output") if bit in registers)
                owners[name] = next(named, None) or self._of_name(name)
        waiting = deque(owners)
        while waiting:
            name = waiting.popleft()
            for driver in map(drivers.get, _pins(cells[name], "input")):
                if driver and driver not in owners:
                    owners[driver] = owners[name]
                    waiting.append(driver)
        return {name: owners.get(name) or self._of_name(name) for name in cells}


def _label(path: tuple[str, ...]) -> str:
    return re.sub(r"\d+", "*", ".".join(path)) or TOP


def _pins(cell: dict[str, Any], direction: str) -> list[int]:
    ports = (port for port, way in cell["port_directions"].items() if way == direction)
    return [bit for port in ports for bit in cell["connections"][port]]
