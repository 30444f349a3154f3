"""The Verilog-2005 of one module, from its port list to `endmodule`.

Logic is written as continuous assignments. A SystemVerilog simulator would not run an `always @*`
block until one of its inputs changed, and its outputs would start as X.
"""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from neurochip.rtl.lib.attributes import STORE
from neurochip.toolchain.circuit import Bits, Circuit, Node, Run, value_of
from neurochip.toolchain.ram_text import attributes_text, ram_lines
from neurochip.toolchain.scopes import Scope
from neurochip.toolchain.syntax import COLUMNS, ROW, UNUSED, literal, span

_ASSOCIATIVE = "&", "|", "^", "+"


class ModuleText:
    """`modules` has the name of each child's module, unless that child is a copy."""

    def __init__(self, circuit: Circuit, scope: Scope, modules: Mapping[Scope, str]) -> None:
        self._circuit, self._scope, self._modules = circuit, scope, modules
        self._named = [node for node in scope.nodes if node not in scope.inlined]
        self._vectors = scope.inputs | scope.wires
        self._vectors |= {
            port: bits for port, bits in scope.outputs.items() if port in scope.driven
        }
        self._vectors |= {node.name: node.bits for node in self._named if node.op != "ram"}
        self._places = {
            bit: (name, place)
            for name, bits in self._vectors.items()
            for place, bit in enumerate(bits)
        }
        self._read = {bit for port in scope.driven for bit in scope.outputs[port]}

    def text(self) -> str:
        sections = [
            self._declarations(),
            self._power_up(),
            self._logic(),
            self._registers(),
            self._rams(),
            *map(self._instance, self._scope.children),
            self._unused(),  # Last, when all that is read is known.
        ]
        body = "\n".join(filter(None, ("".join(map(_folded, lines)) for lines in sections)))
        return f"(\n{self._ports()}\n);\n{body}endmodule\n"

    def _ports(self) -> str:
        scope = self._scope
        registers = {node.name for node in self._named if node.op == "reg"}
        ports = [("input  wire", *port) for port in scope.inputs.items()]
        for name, bits in scope.outputs.items():
            ports.append(("output reg " if name in registers else "output wire", name, bits))
        return ",\n".join(f"  {kind} {span(len(bits))}{name}" for kind, name, bits in ports)

    def _declarations(self) -> Iterator[str]:
        scope = self._scope
        for node in self._named:
            if node.name in scope.outputs:
                continue
            if node.is_register:
                if attributes := _attributes(node):
                    yield attributes_text(attributes)
                yield f"reg {span(node.width)}{node.name};"
            elif node in scope.early:
                yield f"wire {span(node.width)}{node.name};"
        yield from (f"wire {span(len(bits))}{name};" for name, bits in scope.wires.items())
        if rams := [node for node in self._named if node.op == "ram"]:
            contents = [line for ram in rams for line in ram_lines(ram.name, ram.source)]
            if any(f"for ({ROW} " in line for line in contents):
                yield f"integer {ROW};"
            yield from contents

    def _power_up(self) -> Iterator[str]:
        for node in self._named:
            if node.op == "reg":
                yield f"initial {node.name} = {literal(node.source.init, node.width)};"
        if reads := [node for node in self._named if node.is_register and node.op == "read"]:
            yield "`ifndef SYNTHESIS // A RAM's output has no power-up value, and needs none."
            yield from (f"initial {node.name} = {literal(0, node.width)};" for node in reads)
            yield "`endif"

    def _logic(self) -> Iterator[str]:
        scope = self._scope
        for node in self._named:
            if node.op != "ram" and not node.is_register:
                is_declared = node.name in scope.outputs or node in scope.early
                target = "assign " if is_declared else f"wire {span(node.width)}"
                yield f"{target}{node.name} = {self._expression(node)};"
        for port, bits in scope.outputs.items():
            if port not in scope.driven:
                yield f"assign {port} = {self._value(bits)};"

    def _registers(self) -> Iterator[str]:
        for node in self._named:
            if node.op != "reg":
                continue
            data, clock, reset = node.inputs
            edges, lines = f"posedge {self._value(clock)}", self._updates(node, data)
            if any(reset):
                edges += f" or posedge {self._value(reset)}"
                start = f"{node.name} <= {literal(node.source.init, node.width)};"
                lines = _if_else(self._value(reset), [start], lines)
            if "keep" in node.source.attributes:
                yield "(* keep *)"  # Yosys merges flip-flops unless their block has it too.
            yield from _guarded(f"always @({edges})", lines or [f"{node.name} <= {node.name};"])

    def _updates(self, node: Node, data: Bits) -> list[str]:
        """Each multiplexer before a register is an `if`, for its own bits."""
        stretches: list[Bits] = []
        merging = False
        for run in self._circuit.runs(data):
            is_plain = self._choice(run.bits * run.times) is None
            if merging and is_plain:
                stretches[-1] += run.bits * run.times
            else:
                stretches.append(run.bits * run.times)
            merging = is_plain
        lines, own = [], node.bits
        for bits in stretches:
            lines += self._update(own[: len(bits)], bits)
            own = own[len(bits) :]
        return lines

    def _update(self, target: Bits, value: Bits) -> list[str]:
        if value == target:
            return []
        if (choice := self._choice(value)) is None:
            return [f"{self._selection(target)} <= {self._value(value)};"]
        select, yes, no = choice.inputs
        first, second = self._update(target, yes), self._update(target, no)
        if not first:
            return _guarded(f"if (!{self._operand(select, unary=True)})", second)
        return _if_else(self._value(select), first, second)

    def _choice(self, bits: Bits) -> Node | None:
        node = self._whole(bits)
        return node if node and node.op == "?" else None

    def _whole(self, bits: Bits) -> Node | None:
        """The inlined node that these bits are, if they are one."""
        node = self._circuit.node_of(bits[0])
        return node if node in self._scope.inlined and node.bits == bits else None

    def _rams(self) -> Iterator[str]:
        for node in self._named:
            if node.op == "ram":
                for first in range(0, len(node.inputs), 4):
                    clock, enable, address, data = node.inputs[first : first + 4]
                    write = f"{self._row(node, address)} <= {self._value(data)};"
                    yield from self._clocked(clock, enable, write)
            elif node.op == "read" and node.is_register:
                address, clock, enable = node.inputs
                read = f"{node.name} <= {self._row(node.source, address)};"
                yield from self._clocked(clock, enable, read)

    def _row(self, ram: Node, address: Bits) -> str:
        # In braces, as Icarus would work out a sum in an index with more bits than it has.
        index = self._value(address or (0,))
        return (
            f"{ram.name}[{{{index}}}]" if self._whole(address or (0,)) else f"{ram.name}[{index}]"
        )

    def _clocked(self, clock: Bits, enable: Bits, statement: str) -> list[str]:
        lines = [statement] if enable == (1,) else _if_else(self._value(enable), [statement], [])
        return _guarded(f"always @(posedge {self._value(clock)})", lines)

    def _instance(self, child: Scope) -> Iterator[str]:
        pins = [f"  .{port}({self._value(bits)})" for port, bits in child.inputs.items()]
        pins += [f"  .{port}({self._selection(bits)})" for port, bits in child.outputs.items()]
        yield f"{child.part.copy_of or self._modules[child]} {child.instance} ("
        yield from (pin + "," for pin in pins[:-1])
        yield from (*pins[-1:], ");")

    def _unused(self) -> Iterator[str]:
        unread = tuple(bit for bit in self._places if bit not in self._read)
        rams = {node for node in self._named if node.op == "ram"}
        rams -= {node.source for node in self._named if node.op == "read"}
        pieces = [self._selection(bits) for bits in self._by_vector(unread)]
        pieces += sorted(f"{ram.name}[0]" for ram in rams)
        if pieces:
            yield "// Bits that nothing reads."
            yield f"wire {UNUSED} = &{{1'b0, {', '.join(pieces)}}};"

    def _expression(self, node: Node) -> str:
        op, (first, *others) = node.op, node.inputs
        if op == "=":
            return self._value(first)
        if op == "read":
            return self._row(node.source, first)
        if op == "?":
            no = self._value(others[1]) if self._choice(others[1]) else self._operand(others[1])
            return f"{self._operand(first)} ? {self._operand(others[0])} : {no}"
        if not others:
            return op[-1] + self._operand(first, unary=True)
        if op == "s>>":
            return f"$unsigned($signed({self._value(first)}) >>> {self._operand(others[0])})"
        if op[0] == "s":
            return f"$signed({self._value(first)}) {op[1:]} $signed({self._value(others[0])})"
        left = self._whole(first)
        chains = left and left.op == op and op in _ASSOCIATIVE
        return (
            f"{(self._value if chains else self._operand)(first)} {op} {self._operand(others[0])}"
        )

    def _operand(self, bits: Bits, *, unary: bool = False) -> str:
        node, text = self._whole(bits), self._value(bits)
        return f"({text})" if node and (unary or node.op != "~") else text

    def _value(self, bits: Bits) -> str:
        self._read.update(bits)
        pieces: list[str] = []
        plain: Bits = ()
        for run in (*self._circuit.runs(bits), Run(None, ())):
            if run.node and run.times == 1 and run.node not in self._scope.inlined:
                plain += run.bits  # A port may hold bits of several nodes, or only some of one.
                continue
            pieces += map(self._selection, self._by_vector(plain))
            pieces += [self._piece(run)] if run.bits else []
            plain = ()
        return pieces[0] if len(pieces) == 1 else f"{{{', '.join(reversed(pieces))}}}"

    def _piece(self, run: Run) -> str:
        if run.node is None:
            return literal(value_of(run.bits) or 0, len(run.bits))
        is_inlined = run.node in self._scope.inlined
        text = self._expression(run.node) if is_inlined else self._selection(run.bits)
        return text if run.times == 1 else f"{{{run.times}{{{text}}}}}"

    def _by_vector(self, bits: Bits) -> Iterator[Bits]:
        start = 0
        for end in range(1, len(bits) + 1):
            name, place = self._places[bits[end - 1]]
            if end == len(bits) or self._places[bits[end]] != (name, place + 1):
                yield bits[start:end]
                start = end

    def _selection(self, bits: Bits) -> str:
        name, low = self._places[bits[0]]
        if len(bits) == len(self._vectors[name]):
            return name
        return f"{name}[{low}]" if len(bits) == 1 else f"{name}[{low + len(bits) - 1}:{low}]"


def _attributes(node: Node) -> dict[str, Any]:
    given = node.source.attributes if node.op == "reg" else {}
    return {name: value for name, value in given.items() if name != STORE}


def _guarded(opening: str, lines: list[str]) -> list[str]:
    if len(lines) == 1 and not lines[0].startswith("if "):
        return [f"{opening} {lines[0]}"]
    return [f"{opening} begin", *(f"  {line}" for line in lines), "end"]


def _if_else(test: str, yes: list[str], no: list[str]) -> list[str]:
    lines = _guarded(f"if ({test})", yes)
    if sum(not line.startswith((" ", "else", "end")) for line in no) == 1 and no[0][:3] == "if ":
        return [*lines, f"else {no[0]}", *no[1:]]
    return lines + (_guarded("else", no) if no else [])


def _folded(line: str) -> str:
    if line.startswith("`"):
        return line + "\n"
    if len(line) + 2 <= COLUMNS or line.startswith("(*"):
        return f"  {line}\n"
    indent = " " * (len(line) - len(line.lstrip()) + 6)
    lines: Iterable[str] = textwrap.wrap(
        f"  {line}",
        COLUMNS,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines) + "\n"
