"""From Amaranth's netlist to a `Circuit`.

This is the one reader of that netlist, which is not a public part of Amaranth 0.5. The tests prove
the Verilog equal to what Amaranth's own back end writes.
"""

import inspect
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count, groupby, pairwise
from typing import Any

from amaranth import Const, Value
from amaranth.hdl import Fragment, _ir
from amaranth.lib import wiring

from neurochip.rtl.lib.attributes import STORE
from neurochip.toolchain.circuit import NODE_SHIFT, Bits, Circuit, Node, constant

_nir: Any = import_module("amaranth.hdl._nir")  # Its type stubs leave out the cells' fields.
_LONGEST_CHAIN = 8  # A `Switch` with more cases becomes a tree.
_Path = tuple[tuple[int, int], ...]
"""Where an assignment stands: for each `If` or `Switch` around it, that cell and the branch."""


@dataclass
class Part:
    """A module of the design, with the names that its source gives to bits."""

    path: tuple[str, ...]
    parent: int | None
    summary: str
    inputs: list[tuple[str, Bits]] = field(default_factory=list)
    outputs: list[tuple[str, Bits]] = field(default_factory=list)
    signals: list[tuple[str, Bits]] = field(default_factory=list)
    copy_of: str = ""
    """A module that is written already, if this is a copy of it."""


def lower(
    component: wiring.Component, name: str, ports: Any, platform: object
) -> tuple[Circuit, list[Part]]:
    """The pruned circuit, and its parts, of which the first is the top with exactly `ports`."""
    design: Any = Fragment.get(component, platform).prepare(ports=ports, hierarchy=(name,))
    lowering = _Lowering(_netlist(design))
    origins = {info.name: fragment.origins or () for fragment, info in design.fragments.items()}
    parts = [lowering.part(module, origins[module.name]) for module in lowering.netlist.modules]
    parts += lowering.copies
    parts[0].inputs = [(n.name, n.bits) for n in lowering.circuit.nodes if n.op == "input"]
    top = lowering.netlist.top
    parts[0].outputs = [(port, lowering.bits(nets)) for port, nets in top.ports_o.items()]
    lowering.circuit.prune(bits for _, bits in parts[0].outputs)
    return lowering.circuit, parts


def _netlist(design: Any) -> Any:
    """`build_netlist` without its slow search for the modules' ports, which `scopes` makes."""
    netlist = _nir.Netlist()
    _ir.NetlistEmitter(netlist, design).emit_fragment(design.fragment, None)
    netlist.check_comb_cycles()
    netlist.resolve_all_nets()
    return netlist


class _Lowering:
    def __init__(self, netlist: Any) -> None:
        self.netlist, self.cells, self.circuit = netlist, netlist.cells, Circuit()
        self._bit: dict[int, int] = {0: 0, 1: 1}
        self._clocked: dict[int, Node] = {}
        self._part_numbers = count(len(netlist.modules))
        self._add_sources()
        for index in self._logic_in_order():
            self.circuit.module = self.cells[index].module_idx
            self._drive(index, self._logic(self.cells[index]))
        for node in self.circuit.nodes:
            node.inputs = [self._settled(bits) for bits in node.inputs]
        self._connect_sources()
        self._name_constant_stores()
        self.copies = [self._copy(node) for node in self.circuit.nodes if node.op == "copy"]

    def bits(self, nets: Iterable[int]) -> Bits:
        """A net that is not lowered yet, in a loop of cells, stands as its negative till later."""
        return self._settled(tuple([self._bit.get(net, -net) for net in nets]))

    def _settled(self, bits: Bits) -> Bits:
        while min(bits, default=0) < 0:
            later = tuple([self._bit.get(-bit, bit) if bit < 0 else bit for bit in bits])
            if later == bits:
                break
            bits = later
        return bits

    def _drive(self, cell: int, bits: Bits, first: int = 0) -> None:
        self._bit.update(enumerate(bits, (cell << NODE_SHIFT) + first))

    def part(self, module: Any, origins: Iterable[object]) -> Part:
        component = next((o for o in origins if isinstance(o, wiring.Component)), None)
        about = inspect.getdoc(component) if component is not None else ""
        part = Part(module.name, module.parent, " ".join((about or "").split("\n\n")[0].split()))
        if component is not None:
            for path, member, value in component.signature.flatten(component):
                signal = Value.cast(value)
                if not isinstance(signal, Const) and signal in self.netlist.signal_fields:
                    side = part.inputs if member.flow == wiring.In else part.outputs
                    side += self._fields("_".join(map(str, path)), signal)
        for signal in module.signal_names:
            if not signal.name.startswith("$"):
                part.signals += self._fields(signal.name, signal)
        return part

    def _copy(self, node: Node) -> Part:
        """Move an instance to a part of its own, after those of the netlist's modules."""
        cell, bits = node.source, node.bits
        node.module = next(self._part_numbers)
        path = *self.netlist.modules[cell.module_idx].name, cell.name
        inputs = list(zip(cell.ports_i, node.inputs, strict=True))
        outputs = [(port, bits[low : low + width]) for port, (low, width) in cell.ports_o.items()]
        return Part(path, cell.module_idx, "", inputs, outputs, copy_of=cell.type)

    def _fields(self, name: str, signal: Any) -> Iterator[tuple[str, Bits]]:
        """A struct field by field, and anything else whole."""
        fields = self.netlist.signal_fields[signal]
        named = [path for path in fields if all(isinstance(step, str) for step in path)]
        structs = {path[:-1] for path in named if path}
        for path in named:
            if path not in structs:
                yield "_".join((name, *path)), self.bits(fields[path].value)

    def _add_sources(self) -> None:
        circuit = self.circuit
        for name, (start, width) in self.netlist.top.ports_i.items():
            self._drive(0, circuit.add("input", width, name=name, kept=True).bits, start)
        names = {id(signal.attrs): signal.name for signal in self.netlist.signals}
        for index, cell in enumerate(self.cells):
            circuit.module = cell.module_idx
            if isinstance(cell, _nir.FlipFlop):
                kept, name = STORE in cell.attributes, names[id(cell.attributes)]
                node = circuit.add("reg", len(cell.data), source=cell, name=name, kept=kept)
            elif isinstance(cell, _nir.Memory):
                kept = STORE in cell.attributes
                node = circuit.add("ram", cell.width, source=cell, name=cell.name, kept=kept)
            elif isinstance(cell, _nir.SyncReadPort | _nir.AsyncReadPort):
                ram = self._clocked[cell.memory]
                node = circuit.add("read", cell.width, source=ram, name=f"{ram.name}_read")
            elif isinstance(cell, _nir.Instance):
                width = sum(width for _, width in cell.ports_o.values())
                node = circuit.add("copy", width, source=cell)
            else:
                continue
            self._clocked[index] = node
            self._drive(index, node.bits)
            if node.op == "reg" and not node.kept:
                self._tie_unassigned(index, cell)

    def _tie_unassigned(self, index: int, register: Any) -> None:
        """A bit that nothing assigns is a constant. As a flip-flop it would break a cold start."""
        for place, net in enumerate(register.data):
            source, bit = self.cells[net >> NODE_SHIFT], net % (1 << NODE_SHIFT)
            if isinstance(source, _nir.AssignmentList):
                if any(0 <= bit - each.start < len(each.value) for each in source.assignments):
                    continue
                net = source.default[bit]
            if net == (index << NODE_SHIFT) + place:
                self._bit[net] = register.init >> place & 1

    def _connect_sources(self) -> None:
        for index, cell in enumerate(self.cells):
            if getattr(cell, "clk_edge", "pos") != "pos" or getattr(cell, "transparent_for", ()):
                raise NotImplementedError("no core has a falling edge or a transparent RAM port")
            operands: list[Any] = []
            if isinstance(cell, _nir.FlipFlop):
                operands = [cell.data, [cell.clk], [cell.arst]]
            elif isinstance(cell, _nir.SyncReadPort):
                operands = [cell.addr, [cell.clk], [cell.en]]
            elif isinstance(cell, _nir.AsyncReadPort):
                operands = [cell.addr]
            elif isinstance(cell, _nir.Instance):
                operands = list(cell.ports_i.values())
            elif isinstance(cell, _nir.SyncWritePort) and any(self.bits(cell.en)):
                (enable,) = set(cell.en)  # Rows are written whole.
                index, operands = cell.memory, [[cell.clk], [enable], cell.addr, cell.data]
            if operands:
                self._clocked[index].inputs += map(self.bits, operands)

    def _name_constant_stores(self) -> None:
        """A bench looks for every register of a store, even one that nothing drives."""
        homes = {
            signal.name: (index, signal)
            for index, module in enumerate(self.netlist.modules)
            for signal in module.signal_names
            if STORE in signal.attrs and len(signal) and max(self.netlist.signals[signal]) < 2
        }
        for name, (self.circuit.module, signal) in homes.items():
            value = self.bits(self.netlist.signals[signal])
            self.circuit.add("=", len(value), [value], name=name, kept=True)

    def _logic_in_order(self) -> Iterator[int]:
        """Each cell after those that it reads, where no loop prevents that."""
        writes = (i for i, cell in enumerate(self.cells) if isinstance(cell, _nir.SyncWritePort))
        seen = {0, *self._clocked, *writes}
        stack = [(index, False) for index in reversed(range(len(self.cells)))]
        while stack:
            index, is_ready = stack.pop()
            if is_ready:
                yield index
            elif index not in seen:
                seen.add(index)
                read = {net >> NODE_SHIFT for net in self.cells[index].input_nets()} - seen
                stack += [(index, True), *((cell, False) for cell in sorted(read, reverse=True))]

    def _logic(self, cell: Any) -> Bits:
        match cell:
            case _nir.Operator():
                return self._operator(cell.operator, *map(self.bits, cell.inputs))
            case _nir.Matches():
                value = self.bits(cell.value)
                return self.circuit.reduce(
                    "|", sum((self._match(value, p) for p in cell.patterns), ())
                )
            case _nir.Part():
                return self._part_select(cell)
            case _nir.AssignmentList():
                return self._assignments(cell)
            case _nir.PriorityMatch():
                return ()  # Only assignments read it, and they follow its branches.
        raise NotImplementedError(f"the export has no form for {type(cell).__name__}")

    def _operator(self, op: str, a: Bits, b: Any = None, c: Any = None) -> Bits:
        circuit = self.circuit
        match op:
            case "m":
                return circuit.choose(a, b, c)
            case "~":
                return circuit.invert(a)
            case "-" if b is None:
                return circuit.arithmetic(op, constant(0, len(a)), a)
            case "+" | "-" | "*" | "&" | "|" | "^":
                return circuit.arithmetic(op, a, b)
            case "b" | "r|" | "r&" | "r^":
                return circuit.reduce(op[1:] or "|", a)
            case "==" | "!=":
                return circuit.equal(a, b, op)
            case "<<" | "u>>" | "s>>":
                return circuit.shift(op.removeprefix("u"), a, b) if a else ()
            case _ if op[1] in "<>":
                return circuit.compare(op[1:], a, b, signed=op[0] == "s")
        raise NotImplementedError(f"the export has no form for the operator {op}")

    def _match(self, value: Bits, pattern: str) -> Bits:
        cared = [(bit, int(d)) for bit, d in zip(value, pattern[::-1], strict=True) if d != "-"]
        return self.circuit.equal(tuple(bit for bit, _ in cared), tuple(d for _, d in cared))

    def _part_select(self, cell: Any) -> Bits:
        """A shift, since Verilog's own part-select is undefined past the end."""
        value, offset = self.bits(cell.value), self.bits(cell.offset)
        value += (value[-1] if cell.value_signed else 0,) * (cell.width - len(value))
        width = len(offset) + (cell.stride - 1).bit_length()
        places = constant(0, width)
        for shift in range(cell.stride.bit_length()):
            if cell.stride >> shift & 1:
                term = ((0,) * shift + offset + (0,) * width)[:width]
                places = self.circuit.arithmetic("+", places, term)
        return self.circuit.shift("s>>" if cell.value_signed else ">>", value, places)[: cell.width]

    def _assignments(self, cell: Any) -> Bits:
        """Multiplexers for each stretch of bits that is always assigned together."""
        spans = [(each.start, each.start + len(each.value)) for each in cell.assignments]
        default = self.bits(cell.default)
        cuts = sorted({0, len(default), *(min(e, len(default)) for span in spans for e in span)})
        stretches: list[list[tuple[_Path, Bits]]] = [[] for _ in cuts[1:]]
        for each, (start, stop) in zip(cell.assignments, spans, strict=True):
            path, value = self._path(each.cond), self.bits(each.value)
            for k in range(bisect_left(cuts, start), min(bisect_left(cuts, stop), len(stretches))):
                stretches[k].append((path, value[cuts[k] - start : cuts[k + 1] - start]))
        return tuple(
            bit
            for (low, high), assigned in zip(pairwise(cuts), stretches, strict=True)
            for bit in self._decide(assigned, default[low:high])
        )

    def _path(self, condition: int) -> _Path:
        if condition == 1:
            return ()
        cell, branch = divmod(condition, 1 << NODE_SHIFT)
        return *self._path(self.cells[cell].en), (cell, branch)

    def _decide(self, assigned: list[tuple[_Path, Bits]], value: Bits) -> Bits:
        """What becomes of `value` after these assignments, of which the last to apply wins."""
        for cell, group in groupby(assigned, lambda each: each[0][0][0] if each[0] else None):
            if cell is None:
                value = list(group)[-1][1]
                continue
            branches: dict[int, list[tuple[_Path, Bits]]] = {}
            for path, bits in group:
                branches.setdefault(path[0][1], []).append((path[1:], bits))
            outcomes = {branch: self._decide(inner, value) for branch, inner in branches.items()}
            value = self._branch(self.cells[cell].inputs, outcomes, value)
        return value

    def _branch(self, tests: Any, outcomes: Mapping[int, Bits], untouched: Bits) -> Bits:
        matches = [self.cells[net >> NODE_SHIFT] for net in tests if net != 1]
        if len(matches) < 2 or any("-" in p for each in matches for p in each.patterns):
            value = untouched
            for branch in reversed(range(max(outcomes) + 1)):
                outcome = outcomes.get(branch, untouched)
                value = self.circuit.choose(self.bits([tests[branch]]), outcome, value)
            return value
        # Cases of whole values exclude each other, so those that assign nothing need no test.
        cases: dict[int, Bits] = {}
        selector, default = self.bits(matches[0].value), untouched
        for branch, net in enumerate(tests):
            if net == 1:
                default = outcomes.get(branch, untouched)
                break
            for pattern in matches[branch].patterns:
                cases.setdefault(int(pattern or "0", 2), outcomes.get(branch, untouched))
        if len(cases) == 1 << len(selector) and untouched not in cases.values():
            default = cases[max(cases)]
        cases = {key: outcome for key, outcome in cases.items() if outcome != default}
        if len(cases) > _LONGEST_CHAIN:
            return self._tree(selector, cases, default)
        for key, outcome in reversed(cases.items()):
            test = self.circuit.equal(selector, constant(key, len(selector)))
            default = self.circuit.choose(test, outcome, default)
        return default

    def _tree(self, selector: Bits, cases: Mapping[int, Bits], default: Bits) -> Bits:
        if not cases or not selector:
            return next(iter(cases.values()), default)
        top = len(selector) - 1
        halves = ({k: v for k, v in cases.items() if k >> top & 1 == half} for half in (1, 0))
        yes, no = (self._tree(selector[:-1], half, default) for half in halves)
        return self.circuit.choose(selector[-1:], yes, no)
