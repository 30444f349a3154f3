"""Templates that users write in TOML, and what can be known of them before they are expanded."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field
from pydantic_core import PydanticCustomError

from neurochip.chip_spec.base import Section, refuse
from neurochip.chip_spec.network.templates.expressions import ExpressionError, Scope, substitute
from neurochip.chip_spec.network.templates.library import LIBRARY, SETTINGS
from neurochip.chip_spec.network.templates.places import validated

MAX_NESTING = 16
USE_KEYS = ("template", "each", "name", "over", *SETTINGS)


class Custom(Section):
    """A template of your own. In it, `{...}` is an expression of its parameters, `name` and `over`.
    Templates nest at most 16 deep, and may not use themselves."""

    parameters: tuple[str, ...] = ()
    """Keys that a use must give."""
    optional: dict[str, Any] = Field(default_factory=dict)
    """Keys that a use may give, with their defaults."""
    let: dict[str, Any] = Field(default_factory=dict)
    """Values that are worked out from those, in order."""
    neurons: tuple[dict[str, Any], ...] = Field(min_length=1)
    """Neurons, and uses of other templates."""


def filled(value: Any, scope: Scope, key: str) -> Any:
    """`value` with its expressions worked out, or an error about `key`."""
    try:
        return substitute(value, scope)
    except ExpressionError as error:
        raise refuse(key, value, str(error)) from None


def loops(entry: dict[str, Any], scope: Scope, place: str) -> dict[str, Sequence[Any]]:
    """The values that each variable of an entry's `each` takes."""
    each = entry.get("each", {})
    if not isinstance(each, dict):
        raise refuse(f"{place}.each", each, 'must be a table, such as { k = "{range(4)}" }')
    values = {name: filled(items, scope, f"{place}.each.{name}") for name, items in each.items()}
    for name, items in values.items():
        if not isinstance(items, list | tuple | range):
            raise refuse(f"{place}.each.{name}", each[name], 'must be a list or "{range(...)}"')
    return values


class Customs(dict[str, Custom]):
    """A spec's own templates by name, checked for cycles and for nesting."""

    def __init__(self, tables: Any) -> None:
        if not isinstance(tables, dict):
            raise refuse("templates", tables, "must be a table of templates")
        for name, table in tables.items():
            if name in LIBRARY:
                raise refuse(f"templates.{name}", None, "is built in; choose another name")
            self[name] = custom = validated(Custom, table, f"templates.{name}")
            for key in {*custom.parameters, *custom.optional}.intersection(USE_KEYS):
                raise refuse(f"templates.{name}", key, "is a key of every use, not a parameter")
        self._sizes: dict[tuple[str, int], int] = {}
        for name in self:
            self.size({"template": name}, f"templates.{name}")

    def size(self, entry: Any, place: str, within: tuple[str, ...] = ()) -> int:
        """How many neurons an entry makes, taking as 1 what only its parameters can tell."""
        if not isinstance(entry, dict):
            return 1
        copies, name = 1, entry.get("template")
        if "each" in entry:
            with suppress(PydanticCustomError):
                copies = math.prod(map(len, loops(entry, {}, place).values()))
        if not isinstance(name, str):
            return copies
        if name in within and name in self:
            chain = " > ".join((*within, name))
            raise refuse(f"{place}.template", name, f"uses itself: {chain}")
        if len(within) >= MAX_NESTING:
            raise refuse(f"{place}.template", name, f"templates nest at most {MAX_NESTING} deep")
        if name == "layers" and isinstance(layers := entry.get("layers"), list):
            return copies * self._total(layers, f"{place}.layers", (*within, name))
        if name not in self:
            stated = entry.get("size", entry.get("length"))
            return copies * (stated if isinstance(stated, int) else 1)
        if (key := (name, len(within))) not in self._sizes:
            inner = f"templates.{name}.neurons"
            self._sizes[key] = self._total(self[name].neurons, inner, (*within, name))
        return copies * self._sizes[key]

    def _total(self, entries: Sequence[Any], place: str, within: tuple[str, ...]) -> int:
        return sum(self.size(entry, f"{place}[{i}]", within) for i, entry in enumerate(entries))
