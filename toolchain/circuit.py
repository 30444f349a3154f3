"""A design as operators, registers and RAMs, with constants folded and unread logic left out.

A *bit* is 0, 1, or an output of a node. Every operator's operands have exactly the width that it
works at, so the Verilog relies on no rule of extension or truncation.
"""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Bits = tuple[int, ...]
"""Lowest first."""

NODE_SHIFT = 16
_PLACE_MASK = (1 << NODE_SHIFT) - 1
_ARITHMETIC = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# The operands of which a node's low bits need only the low bits.
_NARROWING = dict.fromkeys(_ARITHMETIC, (0, 1)) | {"~": (0,), "<<": (0,), "?": (1, 2), "reg": (0,)}


@dataclass(eq=False, slots=True)
class Node:
    """`op` is a Verilog operator, with "r" before a reduction and "s" before a signed one, or:

    ===== ==============================================
    input A port of the top module
    reg   Next value, clock, asynchronous reset
    ram   For each write port: clock, enable, address, data
    read  Address, and clock and enable if it has them
    copy  The inputs of a `Copy`. Its bits are the outputs
    =     A name for its operand
    ===== ==============================================
    """

    number: int
    op: str
    module: int
    width: int
    inputs: list[Bits]
    source: Any = None
    """The netlist's cell of a register or a RAM, and the RAM's node of a read port."""
    name: str = ""
    kept: bool = False
    """It stays whole even if nothing reads it."""

    @property
    def bits(self) -> Bits:
        first = self.number << NODE_SHIFT
        return tuple(range(first, first + self.width))

    @property
    def is_register(self) -> bool:
        return self.op == "reg" or (self.op == "read" and len(self.inputs) > 1)


@dataclass(frozen=True, slots=True)
class Run:
    """Bits in a row of one node, or constant ones if there is no `node`, `times` over."""

    node: Node | None
    bits: Bits
    times: int = 1

    @property
    def is_whole(self) -> bool:
        return self.node is not None and len(self.bits) == self.node.width


def constant(value: int, width: int) -> Bits:
    return tuple(value >> place & 1 for place in range(width))


def value_of(bits: Bits) -> int | None:
    """None unless every bit is constant."""
    low, high = _range(bits)
    return low if low == high else None


def _range(bits: Bits) -> tuple[int, int]:
    low = "".join("1" if bit == 1 else "0" for bit in reversed(bits))
    high = "".join("1" if bit else "0" for bit in reversed(bits))
    return int(low or "0", 2), int(high or "0", 2)


def _is_constant(bits: Bits) -> bool:
    return all(bit in (0, 1) for bit in bits)


class Circuit:
    """Makes nodes in the current `module`. Equal operators there are made once."""

    def __init__(self) -> None:
        self.nodes = [Node(0, "constants", 0, 2, [])]
        self.module = 0
        self._made: dict[object, Bits] = {}

    def add(self, op: str, width: int, inputs: Sequence[Bits] = (), **more: Any) -> Node:
        self.nodes.append(Node(len(self.nodes), op, self.module, width, list(inputs), **more))
        return self.nodes[-1]

    def node_of(self, bit: int) -> Node:
        return self.nodes[bit >> NODE_SHIFT]

    def _make(self, op: str, width: int, *inputs: Bits) -> Bits:
        key = self.module, op, inputs
        if key not in self._made:
            self._made[key] = self.add(op, width, inputs).bits
        return self._made[key]

    def invert(self, a: Bits) -> Bits:
        if _is_constant(a):
            return tuple(1 - bit for bit in a)
        if a[0] > 1 and (node := self.node_of(a[0])).op == "~" and node.bits == a:
            return node.inputs[0]
        return self._make("~", len(a), a)

    def arithmetic(self, op: str, a: Bits, b: Bits) -> Bits:
        if _is_constant(a) and _is_constant(b):
            return constant(_ARITHMETIC[op](value_of(a), value_of(b)), len(a))
        for known, other in ((a, b), (b, a))[op == "-" :]:
            if op == "&" and _is_constant(known):
                return tuple(bit if mask else 0 for mask, bit in zip(known, other, strict=True))
            if op == "|" and _is_constant(known):
                return tuple(1 if mask else bit for mask, bit in zip(known, other, strict=True))
            if op != "*" and not any(known):
                return other
        return self._make(op, len(a), a, b)

    def reduce(self, op: str, a: Bits) -> Bits:
        if op == "^":
            parity = self._make("r^", 1, a) if len(a) > 1 else a or (0,)
            return (sum(a) & 1,) if _is_constant(a) else parity
        decisive = int(op == "|")
        rest = tuple(dict.fromkeys(bit for bit in a if bit != 1 - decisive))
        if decisive in rest:
            return (decisive,)
        return self._make(f"r{op}", 1, rest) if len(rest) > 1 else rest or (1 - decisive,)

    def equal(self, a: Bits, b: Bits, op: str = "==") -> Bits:
        pairs = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
        if not pairs or any({x, y} == {0, 1} for x, y in pairs):
            return (int(bool(pairs) == (op == "!=")),)
        a, b = zip(*pairs, strict=True)
        if len(a) == 1 and _is_constant(b):
            return a if b[0] == (op == "==") else self.invert(a)
        return self._make(op, 1, a, b)

    def compare(self, op: str, a: Bits, b: Bits, *, signed: bool) -> Bits:
        while signed and len(a) > 1 and a[-1] == a[-2] and b[-1] == b[-2]:
            a, b = a[:-1], b[:-1]
        if signed and a and (a[-1] or b[-1]):
            return self._make(f"s{op}", 1, a, b)
        while a and not a[-1] and not b[-1]:
            a, b = a[:-1], b[:-1]
        outcomes = {_ORDERS[op](x, y) for x in _range(a) for y in _range(b)}
        return (int(outcomes.pop()),) if len(outcomes) == 1 else self._make(op, 1, a, b)

    def shift(self, op: str, a: Bits, places: Bits) -> Bits:
        if (count := value_of(places)) is None:
            return self._make(op, len(a), a, places)
        filling = (a[-1] if op == "s>>" else 0,) * min(count, len(a))
        return (filling + a)[: len(a)] if op == "<<" else a[count:] + filling

    def choose(self, select: Bits, yes: Bits, no: Bits) -> Bits:
        if _is_constant(select) or yes == no:
            return yes if select[0] else no
        if (yes, no) in (((1,), (0,)), ((0,), (1,))):
            return select if yes[0] else self.invert(select)
        return self._make("?", len(yes), select, yes, no)

    def prune(self, outputs: Iterable[Bits]) -> None:
        """Cut each node down to the low bits that `outputs` and the kept nodes need, or to none."""
        needed = [0] * len(self.nodes)
        waiting: dict[Node, None] = {}

        def need(bits: Bits) -> None:
            for bit in bits:
                number, width = bit >> NODE_SHIFT, (bit & _PLACE_MASK) + 1
                if needed[number] < width:
                    node = self.nodes[number]
                    needed[number] = width if node.op in _NARROWING else node.width
                    waiting[node] = None

        for bits in (*outputs, *(node.bits for node in self.nodes if node.kept)):
            need(bits)
        while waiting:
            node = waiting.popitem()[0]
            for bits in _cut(node, needed[node.number]):
                need(bits)
            if node.op == "read":
                need(node.source.bits)
        for node, width in zip(self.nodes[1:], needed[1:], strict=True):
            node.width, node.inputs = width, _cut(node, width) if width else []

    def runs(self, bits: Bits) -> Iterator[Run]:
        start = 0
        while start < len(bits):
            first, end = bits[start], start + 1
            if first < 2:
                while end < len(bits) and bits[end] < 2:
                    end += 1
                yield Run(None, bits[start:end])
            elif bits[end : end + 1] == (first,):
                while end < len(bits) and bits[end] == first:
                    end += 1
                yield Run(self.node_of(first), (first,), end - start)
            else:
                while end < len(bits) and bits[end] == bits[end - 1] + 1:
                    end += 1
                yield Run(self.node_of(first), bits[start:end])
            start = end


def _cut(node: Node, width: int) -> list[Bits]:
    narrowed = _NARROWING.get(node.op, ())
    return [bits[:width] if place in narrowed else bits for place, bits in enumerate(node.inputs)]
