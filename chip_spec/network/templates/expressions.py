"""The `{...}` of users' templates: arithmetic over a syntax tree, never run as Python."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from neurochip.chip_spec.base import suggest

MAX_EXPRESSION_LENGTH = 200
MAX_TEXT_LENGTH = 1000
MAX_ITEMS = 1_000_000
MAX_MAGNITUDE = 2**62

Scope = Mapping[str, Any]

_BRACES = re.compile(r"\{([^{}]*)\}")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
}
_OF_NUMBERS: dict[str, Callable[..., Any]] = {
    "round": lambda x: math.floor(x + 0.5),
    "floor": math.floor,
    "ceil": math.ceil,
    "abs": abs,
    "min": min,
    "max": max,
    "range": range,
}


class ExpressionError(ValueError):
    """An expression is malformed or has no value."""


def substitute(value: Any, scope: Scope) -> Any:
    """`value` with its expressions worked out. A lone expression keeps its own type."""
    if isinstance(value, list | tuple):
        return _bounded([substitute(item, scope) for item in value])
    if isinstance(value, dict):
        return _bounded({key: substitute(item, scope) for key, item in value.items()})
    if not isinstance(value, str) or "{" not in value:
        return value
    if match := _BRACES.fullmatch(value):
        return _work_out(match[1], scope)
    text = _BRACES.sub(lambda match: _as_text(_work_out(match[1], scope)), value)
    if len(text) > MAX_TEXT_LENGTH:
        raise ExpressionError(f"makes text of more than {MAX_TEXT_LENGTH:,} characters")
    return text


def _bounded(value: Any) -> Any:
    """A list that holds another twice can double in size at every step."""
    waiting, items = [value], 0
    while waiting:
        if isinstance(inner := waiting.pop(), list | tuple | dict):
            waiting += inner.values() if isinstance(inner, dict) else inner
            if (items := items + len(inner)) > MAX_ITEMS:
                raise ExpressionError(f"makes a list of more than {MAX_ITEMS:,} items")
    return value


def _as_text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ExpressionError("puts a list or a table into text")
    return str(value)


@lru_cache(maxsize=1024)
def _parse(expression: str) -> ast.expr:
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise ValueError(f"an expression is limited to {MAX_EXPRESSION_LENGTH} characters")
    return ast.parse(expression.strip(), mode="eval").body


def _work_out(expression: str, scope: Scope) -> Any:
    try:
        return _evaluate(_parse(expression), scope)
    except SyntaxError:
        raise ExpressionError(f"{{{expression:.60}}} is not an expression") from None
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise ExpressionError(f"in {{{expression:.60}}}: {error}") from None


def _evaluate(node: ast.expr, scope: Scope) -> Any:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.Name(id=name):
            if name not in scope:
                raise ValueError(f"{name} is not defined; {suggest(name, scope)}")
            return scope[name]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _apply(_OPERATORS[type(op)], [left, right], scope)
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _apply(_OPERATORS[type(sign)], [operand], scope)
        case ast.Subscript(value=items, slice=index):
            return _evaluate(items, scope)[_evaluate(index, scope)]
        case ast.Call(func=ast.Name(id="len"), args=[items], keywords=[]):
            return len(_evaluate(items, scope))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in _OF_NUMBERS:
            return _apply(_OF_NUMBERS[name], args, scope)
    allowed = f"numbers, names, + - * / // % **, [index], len, {', '.join(_OF_NUMBERS)}"
    raise ValueError(f"only these are allowed: {allowed}")


def _apply(function: Callable[..., Any], nodes: Sequence[ast.expr], scope: Scope) -> Any:
    """Operands are bounded numbers, so that no expression can take long or fill the memory."""
    operands = [_evaluate(node, scope) for node in nodes]
    if not all(isinstance(x, int | float) and abs(x) < MAX_MAGNITUDE for x in operands):
        raise ValueError("arithmetic takes numbers below 2**62")
    return function(*operands)
