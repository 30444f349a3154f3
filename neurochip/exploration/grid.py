"""Key paths into a spec's tables, lists of values, and the points that they span."""

import json
import math
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from typing import Any

from neurochip.chip_spec.base import suggest
from neurochip.chip_spec.errors import InputError

MAX_POINTS = 10_000
_STEP = re.compile(r'(?:^|\.)(?:"([^"]+)"|([^.\[\]"]+))|\[([^\[\]]+)\]')
_RANGE = re.compile(r"(-?\d{1,19})\.\.(-?\d{1,19})(?::(\d{1,19}))?")

Settings = dict[str, Any]
"""A value for each key path."""


def parse_axis(text: str) -> tuple[str, list[Any]]:
    """`KEY=VALUES`, as the command line has it."""
    key, equals, values = text.partition("=")
    if not (equals and values.strip()):
        raise InputError(f"{text!r}: write KEY=VALUES, as in automaton.delays=2,4,8 or =2..8")
    try:
        return key.strip(), _toml(f"[{values}]")
    except ValueError:
        if re.search(r"[\[\]{}\"']", values):
            raise InputError(f"{text!r}: lists, tables and quoted text must be TOML") from None
    return key.strip(), [value for item in values.split(",") for value in _values(item.strip())]


def shown_value(value: Any) -> str:
    plain = isinstance(value, str) and value.isprintable()
    return value if plain else json.dumps(value, ensure_ascii=False)


def _toml(text: str) -> Any:
    return tomllib.loads(f"value = {text}")["value"]


def _values(item: str) -> list[Any]:
    if match := _RANGE.fullmatch(item):
        first, last, step = int(match[1]), int(match[2]), int(match[3] or 1)
        if step and first <= last:
            return list(range(first, last + 1, step)[: MAX_POINTS + 1])
    if ".." in item:
        raise InputError(f"{item!r}: a range is FIRST..LAST or FIRST..LAST:STEP, whole and rising")
    try:
        return [_toml(item)]
    except ValueError:
        return [item] if item else []


def grid(axes: Mapping[str, Iterable[Any]]) -> list[Settings]:
    """Every combination of the values, the last key changing fastest."""
    if not axes:
        raise InputError("nothing to sweep: name at least one key and its values")
    columns = [_distinct(key, values) for key, values in axes.items()]
    if math.prod(map(len, columns)) > MAX_POINTS:
        raise InputError(f"the sweep has over {MAX_POINTS:,} points; give fewer keys or values")
    return [dict(zip(axes, values, strict=True)) for values in product(*columns)]


def _distinct(key: str, values: Iterable[Any]) -> list[Any]:
    """Through JSON, which makes lists of tuples and plain numbers of numpy's."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{key}: the values must be a list or a range, not {values!r:.60}")
    try:
        texts = [
            json.dumps(value, default=lambda array: array.tolist(), allow_nan=False)
            for value in islice(values, MAX_POINTS + 1)
        ]
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"{key}: values must be finite numbers, text, lists or tables") from None
    if not texts or "null" in texts:
        raise InputError(f"{key}: needs at least one value, and None is not one")
    return [json.loads(text) for text in dict.fromkeys(texts)]


def changed(table: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """A copy of a spec's tables with these values. Tables on the way are made where missing."""
    for key, value in settings.items():
        try:
            table = _with(table, list(_steps(key)), value)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
    return table


def _steps(key: str) -> Iterator[str]:
    if not key or _STEP.sub("", key):
        raise InputError("is no key path; write it like network.neurons[0].train_at")
    for match in _STEP.finditer(key):
        yield match[1] or match[2] or match[3]


def _with(node: Any, steps: list[str], value: Any) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if isinstance(node, dict):
        return node | {step: _with(node.get(step, {}), rest, value)}
    if not isinstance(node, list):
        raise InputError(f"{node!r:.60} is no table or list, so it has no {step}")
    chosen = _entries(node, step)
    return [_with(entry, rest, value) if at in chosen else entry for at, entry in enumerate(node)]


def _entries(entries: list[Any], step: str) -> set[int]:
    """All for `*`, the one at an index, or those with that `name`."""
    if step == "*":
        return set(range(len(entries)))
    if step.isdecimal() and int(step) < len(entries):
        return {int(step)}
    names = {at: str(e["name"]) for at, e in enumerate(entries) if type(e) is dict and "name" in e}
    if named := {at for at, name in names.items() if name == step}:
        return named
    hint = f", or a name: {suggest(step, names.values())}" if names else ""
    raise InputError(f"the list has no {step}; give [*], [0] to [{len(entries) - 1}]{hint}")
