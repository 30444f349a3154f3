"""The three-valued algebra of images, compiled to ordinary innate neurons.

A value travels on two *rails*, true and false; with neither it is undefined. An image's true rail
is its output. Its false rail is "formed and silent", and "formed" comes from a twin of its neuron.
A rail is kept as a sum of synapses, so that each rail of an operator is one threshold neuron.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from neurochip.chip_spec.base import refuse, suggest
from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.templates.expansion import Expansion
from neurochip.chip_spec.network.templates.library import INNATE, synapse
from neurochip.chip_spec.network.templates.places import validated

MAX_FORMULA_TOKENS = 256
_TOKEN = re.compile(r"""[()]|'[^']*'|"[^"]*"|[^\s()]+""")
_LOOSEST_FIRST = ("implies", "or", "and")

Tree = str | tuple[Any, ...]


@dataclass(frozen=True)
class _Rail:
    """`offset` plus the number of `terms` (source, delay, invert) that are active."""

    terms: tuple[tuple[str, int, bool], ...]
    offset: int = 0

    @classmethod
    def of(cls, source: str) -> "_Rail":
        return cls(((source, 0, False),))

    def __add__(self, other: "_Rail") -> "_Rail":
        return _Rail(self.terms + other.terms, self.offset + other.offset)

    def __invert__(self) -> "_Rail":
        terms = tuple((source, delay, not invert) for source, delay, invert in self.terms)
        return _Rail(terms, 1 - self.offset - len(terms))

    def delayed(self, ticks: int) -> "_Rail":
        return replace(self, terms=tuple((s, d + ticks, invert) for s, d, invert in self.terms))


@dataclass(frozen=True)
class _Value:
    true: _Rail
    false: _Rail
    latency: int = 0

    def at(self, latency: int) -> tuple[_Rail, _Rail]:
        wait = latency - self.latency
        return self.true.delayed(wait), self.false.delayed(wait)


def _operate(operator: str, a: _Value, b: _Value) -> _Value:
    """The sums that reach 2 when the result is true, and when it is false."""
    latency = max(a.latency, b.latency)
    (ta, fa), (tb, fb) = a.at(latency), b.at(latency)
    true, false = {
        "and": (ta + tb, fa + fa + ta + fb),
        "or": (ta + ta + fa + tb, fa + fb),
        "implies": (fa + fa + ta + ~fb, ta + fb),
    }[operator]
    less_one = _Rail((), -1)
    return _Value(true + less_one, false + less_one, latency)


class _Parser:
    """`not` binds tightest. `and` and `or` group from the left, `implies` from the right."""

    def __init__(self, text: Any, place: str) -> None:
        self.text, self.place = text, place
        if not isinstance(text, str):
            self._fail('must be text, such as "a and not b"')
        self.tokens = _TOKEN.findall(unicodedata.normalize("NFC", text))[::-1]
        if len(self.tokens) > MAX_FORMULA_TOKENS:
            self._fail(f"is limited to {MAX_FORMULA_TOKENS} names, operators and brackets")

    def tree(self) -> Tree:
        tree = self._expression(0)
        if self.tokens:
            self._fail(f"expected and, or or implies before {self.tokens[-1]!r}")
        return tree

    def _expression(self, loosest: int) -> Tree:
        tree = self._operand()
        while self.tokens and self.tokens[-1] in _LOOSEST_FIRST[loosest:]:
            operator = self.tokens.pop()
            rank = _LOOSEST_FIRST.index(operator)
            tree = operator, tree, self._expression(rank + (operator != "implies"))
        return tree

    def _operand(self) -> Tree:
        if not self.tokens or self.tokens[-1] in (*_LOOSEST_FIRST, ")"):
            self._fail(f"expected a name before {self.tokens[-1] if self.tokens else 'the end'}")
        token: str = self.tokens.pop()
        if token == "not":
            return "not", self._operand()
        if token != "(":
            return token[1:-1] if token[0] == token[-1] in "'\"" else token
        tree = self._expression(0)
        if not self.tokens or self.tokens.pop() != ")":
            self._fail("expected ) to close a bracket")
        return tree

    def _fail(self, message: str) -> NoReturn:
        raise refuse(self.place, self.text, message)


class Compiler:
    """Adds the neurons of `[network.formulas]` to an expansion."""

    def __init__(self, expansion: Expansion) -> None:
        self._expansion = expansion
        self._images = {neuron.name: neuron for neuron in expansion.neurons}
        self._values = {name: _defined(name) for name in expansion.inputs.inputs}
        self._name, self._steps = "", 0

    def compile(self, formulas: Any) -> None:
        if not isinstance(formulas, dict):
            raise refuse("formulas", formulas, 'must be a table, such as { both = "a and b" }')
        for name, text in formulas.items():
            self._name, self._steps = unicodedata.normalize("NFC", name), 0
            tree = _Parser(text, self._place).tree()
            self._values[self._name] = self._register(self._sums(tree), self._name)

    @property
    def _place(self) -> str:
        return f"formulas.{self._name}"

    def _sums(self, tree: Tree) -> _Value:
        """A tree's rails as sums that reach 1, its last operator still to be made of neurons."""
        if isinstance(tree, str):
            return self._leaf(tree)
        if tree[0] == "not":
            value = self._sums(tree[1])
            return _Value(value.false, value.true, value.latency)
        return _operate(tree[0], self._exact(tree[1]), self._exact(tree[2]))

    def _exact(self, tree: Tree) -> _Value:
        """A tree's rails as sums that are 0 or 1."""
        value = self._sums(tree)
        while not isinstance(tree, str) and tree[0] == "not":
            tree = tree[1]
        if isinstance(tree, str):
            return value
        self._steps += 1
        name = f"{self._name}.{self._steps}"
        self._expansion.workings |= {name, f"{name}.false"}
        return self._register(value, name)

    def _register(self, value: _Value, name: str) -> _Value:
        rails = []
        for rail, rail_name in (value.true, name), (value.false, f"{name}.false"):
            synapses = [synapse(source, delay, 1, invert) for source, delay, invert in rail.terms]
            table = INNATE | {"name": rail_name, "synapses": synapses, "need": 1 - rail.offset}
            rails.append(_Rail.of(self._add(validated(Neuron, table, self._place))))
        return _Value(rails[0], rails[1], value.latency + 1)

    def _leaf(self, name: str) -> _Value:
        if name not in self._values:
            if name not in self._images:
                hint = suggest(name, [*self._images, *self._values])
                raise refuse(self._place, name, f"is no input, neuron or earlier formula; {hint}")
            self._values[name] = self._image(self._images[name])
        return self._values[name]

    def _image(self, neuron: Neuron) -> _Value:
        if neuron.train_at == 0:
            return _defined(neuron.name)
        twin = {"name": f"{neuron.name}.formed", "gate": None, "output": "formed"}
        formed = self._add(validated(Neuron, dict(neuron) | twin, self._place))
        self._expansion.workings.add(formed)
        spike = _Rail.of(neuron.name)
        return _Value(spike, _Rail.of(formed) + ~spike + _Rail((), -1))

    def _add(self, neuron: Neuron) -> str:
        return self._expansion.add(neuron, self._place)


def _defined(source: str) -> _Value:
    return _Value(_Rail.of(source), ~_Rail.of(source))
