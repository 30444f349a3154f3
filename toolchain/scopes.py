"""The ports of each module of a circuit, and a name for everything in it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from neurochip.chip_spec.keywords import VERILOG_KEYWORDS
from neurochip.toolchain.circuit import Bits, Circuit, Node, value_of
from neurochip.toolchain.lowering import Part
from neurochip.toolchain.syntax import ROW, UNUSED

STORE_PREFIX = "state_"
_RESERVED = VERILOG_KEYWORDS | {"mailbox", "process", "semaphore", "std", "randomize"}
_LONGEST_NAME = 72
_LARGEST_EXPRESSION, _LARGEST_CHOICE = 10, 40  # In operators.


def _plain(wish: str) -> str:
    """An identifier that a bench cannot take for a store's."""
    wish = re.sub(r"[\W_]+", "_", wish, flags=re.ASCII).strip("_")[:_LONGEST_NAME]
    wish = re.sub(f"^({STORE_PREFIX})+", "", wish)
    return wish if wish[:1].isalpha() else f"n{wish}"


class Names:
    """Hands out identifiers that differ from each other and from every keyword."""

    def __init__(self, *taken: str) -> None:
        self.taken, self._uses = set(taken), Counter[str]()

    def new(self, wish: str, *, is_store: bool = False) -> str:
        wish = wish if is_store else _plain(wish)
        name = f"{wish}_" if wish in _RESERVED else wish
        while name in self.taken:
            self._uses[wish] += 1
            name = f"{wish}{'_' * (wish != 'state')}{self._uses[wish] + 1}"
        self.taken.add(name)
        return name


@dataclass(eq=False)
class Scope:
    """A module as it is written."""

    part: Part
    instance: str = ""
    nodes: list[Node] = field(default_factory=list)
    children: list["Scope"] = field(default_factory=list)
    inputs: dict[str, Bits] = field(default_factory=dict)
    outputs: dict[str, Bits] = field(default_factory=dict)
    wires: dict[str, Bits] = field(default_factory=dict)
    """Those that the children's outputs drive, but for outputs that are passed straight on."""
    driven: set[str] = field(default_factory=set)
    """The outputs that are themselves a node or a child's wire."""
    inlined: set[Node] = field(default_factory=set)
    """Nodes with no name: they are written where they are read."""
    early: set[Node] = field(default_factory=set)
    """Logic that is read before it is written, as some of its bits depend on others."""

    def operands(self) -> Iterator[tuple[str, Bits]]:
        """What the outputs and the children read, each with a name for it."""
        yield from self.outputs.items()
        for child in self.children:
            yield from ((f"{child.instance}_{port}", bits) for port, bits in child.inputs.items())


def scopes_of(circuit: Circuit, parts: list[Part]) -> list[Scope]:
    """The modules to write: the top first, and each before its children. None is empty."""
    scopes = [Scope(part) for part in parts]
    for node in circuit.nodes[1:]:
        if node.width and node.op != "input":
            scopes[node.module].nodes.append(node)
    entering, leaving = _crossings(circuit, parts)
    for index, scope in reversed(list(enumerate(scopes))):
        if index == 0 or scope.nodes or scope.children:
            if index == 0 or scope.part.copy_of:
                scope.inputs, scope.outputs = dict(scope.part.inputs), dict(scope.part.outputs)
            if not scope.part.copy_of:
                _name(circuit, scope, entering[index], leaving[index])
            if scope.part.parent is not None:
                scopes[scope.part.parent].children.insert(0, scope)
    held = (scope for scope in scopes[1:] if scope.nodes or scope.children)
    return [scopes[0], *(scope for scope in held if not scope.part.copy_of)]


def _crossings(circuit: Circuit, parts: list[Part]) -> tuple[list[set[int]], list[set[int]]]:
    """For each module, the bits that enter it and those that leave it."""
    entering: list[set[int]] = [set() for _ in parts]
    leaving: list[set[int]] = [set() for _ in parts]
    read: list[set[int]] = [set() for _ in parts]
    lineage: list[set[int]] = []
    for index, part in enumerate(parts):
        lineage.append({index} | (set() if part.parent is None else lineage[part.parent]))
    read[0].update(*(bits for _, bits in parts[0].outputs))
    for node in circuit.nodes:
        read[node.module].update(*node.inputs)
    for reader, bits in enumerate(read):
        for bit in bits - {0, 1}:
            if (home := circuit.node_of(bit).module) != reader:
                for module in lineage[reader] - lineage[home]:
                    entering[module].add(bit)
                for module in lineage[home] - lineage[reader]:
                    leaving[module].add(bit)
    return entering, leaving


def _name(circuit: Circuit, scope: Scope, entering: set[int], leaving: set[int]) -> None:
    part, names = scope.part, Names(scope.part.path[0], scope.part.path[-1], ROW, UNUSED)
    if part.parent is None:
        names.taken = {ROW, UNUSED, *scope.inputs, *scope.outputs}
    for child in scope.children:
        child.instance = names.new(child.part.path[-1])
    for node in scope.nodes:
        if node.kept:
            node.name = names.new(node.name, is_store=True)
    logic = _source_names(scope)
    if part.parent is not None:
        passed = [
            (f"{c.instance}_{port}", b) for c in scope.children for port, b in c.outputs.items()
        ]
        own = [(node.name or f"{node.op}_result", node.bits) for node in scope.nodes]
        read = [(n.name or "operand", bits) for n in scope.nodes for bits in n.inputs]
        inputs = *part.inputs, *part.signals, *scope.operands(), *read
        scope.inputs = _ports(entering, inputs, names)
        scope.outputs = _ports(leaving, (*part.outputs, *part.signals, *passed, *own), names)

    ports = {bits: port for port, bits in scope.outputs.items()}
    for child in scope.children:
        for port, bits in child.outputs.items():
            if bits in ports:
                scope.driven.add(ports[bits])
            else:
                scope.wires[names.new(f"{child.instance}_{port}")] = bits
    fed = {(_plain(n), *bits[:1]): c.instance for c in scope.children for n, bits in c.part.inputs}
    for node in scope.nodes:
        if node.kept:
            continue
        if node.op == "reg" and (reader := fed.get((_plain(node.name), node.bits[0]))):
            node.name = f"{reader}_{node.name}"  # It is that child's port.
        port = ports.get(node.bits, "")
        if node.op == "reg" and (node.source.attributes or _plain(node.name) != port):
            port = ""  # A register keeps its own name.
        if port and node.op != "read":
            node.name = port
            scope.driven.add(port)
        elif wish := node.name.removeprefix("$") or logic.get(node):
            node.name = names.new(wish)
        elif node.op == "reg":
            node.name = names.new("register")
    _inline(circuit, scope)
    _name_terms(circuit, scope, names)


def _source_names(scope: Scope) -> dict[Node, str]:
    """For a node, the narrowest signal of the source that starts with all its bits."""
    starting = {node.bits[0]: node for node in scope.nodes}
    children = [
        (f"{child.instance}_{name}", bits)
        for child in scope.children
        for name, bits in child.part.inputs
    ]
    found: dict[Node, str] = {}
    for name, bits in sorted([*children, *scope.part.signals], key=lambda each: len(each[1])):
        if bits and (node := starting.get(bits[0])) and bits[: node.width] == node.bits:
            found.setdefault(node, name)
    return found


def _ports(
    crossing: set[int], signals: Iterable[tuple[str, Bits]], names: Names
) -> dict[str, Bits]:
    """Ports that carry each bit once, named after the first of `signals` that has it."""
    ports, left = {}, set(crossing)
    for name, bits in signals:
        end = 0
        while end < len(bits) and left:
            start = end
            while end < len(bits) and bits[end] in left:
                left.remove(bits[end])
                end += 1
            if end > start:
                span = f"_bit{start}" if end - start == 1 else f"_bits{end - 1}to{start}"
                is_start = start == 0 and left.isdisjoint(bits[end:])
                ports[names.new(name if is_start else name + span)] = bits[start:end]
            end += 1
    return ports


def _inline(circuit: Circuit, scope: Scope) -> None:
    """Logic that the source gave no name is written where it is read, if once and whole."""
    uses, partly = Counter[Node | None](), set()
    readers = [(node.number if _is_logic(node) else None, node.inputs) for node in scope.nodes]
    for number, operands in (*readers, (None, [bits for _, bits in scope.operands()])):
        for run in (run for bits in operands for run in circuit.runs(bits)):
            uses[run.node] += 1
            if not run.is_whole:
                partly.add(run.node)
            if run.node and number is not None and run.node.number >= number:
                scope.early.add(run.node)
    sizes: dict[Node | None, int] = {}
    for node in scope.nodes:
        if node.name or node in partly or node in scope.early:
            continue
        runs = [run for bits in node.inputs for run in circuit.runs(bits)]
        size = 1 + sum(sizes.get(run.node, 0) for run in runs) + len(runs) // 4
        is_test = node.width == 1 and (
            node.op == "~" or (node.op == "==" and value_of(node.inputs[1]) is not None)
        )
        largest = _LARGEST_CHOICE if node.op == "?" else _LARGEST_EXPRESSION
        if size <= (largest if uses[node] == 1 else int(is_test)):
            sizes[node] = size
            scope.inlined.add(node)


def _is_logic(node: Node) -> bool:
    return node.op != "ram" and not node.is_register


def _name_terms(circuit: Circuit, scope: Scope, names: Names) -> None:
    """Other logic is a numbered term of the first named thing that reads it."""
    unseen = {node for node in scope.nodes if not node.name}
    named = [(node.name, bits) for node in scope.nodes if node.name for bits in node.inputs]
    terms = Counter[str]()
    for owner, operand in (*named, *scope.operands()):
        stack = [operand]
        while stack and unseen:
            for run in circuit.runs(stack.pop()):
                if (node := run.node) and node in unseen:
                    unseen.remove(node)
                    stack += node.inputs
                    if node not in scope.inlined:
                        terms[owner] += 1
                        node.name = names.new(f"{owner[:60]}_term{terms[owner]}")
