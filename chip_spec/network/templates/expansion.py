"""From the entries of `neurons` as they were written to plain neurons."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from pydantic_core import PydanticCustomError

from neurochip.chip_spec.base import refuse, suggest
from neurochip.chip_spec.network.inputs import InputSpec
from neurochip.chip_spec.network.neuron import MAX_SYNAPSES, Neuron, Synapse
from neurochip.chip_spec.network.templates.custom import (
    MAX_NESTING,
    USE_KEYS,
    Customs,
    filled,
    loops,
)
from neurochip.chip_spec.network.templates.expressions import Scope
from neurochip.chip_spec.network.templates.library import (
    LIBRARY,
    MAX_NEURONS,
    SETTINGS,
    Layers,
    Table,
    Template,
)
from neurochip.chip_spec.network.templates.places import relocated, validated
from neurochip.chip_spec.network.templates.windows import with_lasting_window

MAX_TOTAL_SYNAPSES = 2_000_000
_MAX_STEPS = 4 * MAX_NEURONS


@dataclass(frozen=True)
class _Context:
    """What an entry inherits from the uses around it."""

    settings: Table
    origins: dict[str, str]  # Where each setting was written.
    over: tuple[str, ...]
    scope: Scope | None = None  # None outside templates and `each`: there braces are only text.
    depth: int = 0
    keeps_windows: bool = False

    def within(self, use: Table, place: str) -> "_Context":
        if self.depth >= MAX_NESTING:
            raise refuse(place, None, f"templates nest at most {MAX_NESTING} deep")
        given = {key: use[key] for key in SETTINGS if use.get(key) is not None}
        origins = self.origins | dict.fromkeys(given, place)
        return _Context(self.settings | given, origins, self.over, None, self.depth + 1)


@dataclass
class Expansion:
    """The neurons so far, and where each was written."""

    inputs: InputSpec
    customs: Customs
    neurons: list[Neuron] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What the name of a use, or of a level with edges, stands for."""
    workings: set[str] = field(default_factory=set)
    """Neurons that are no output unless they are listed."""
    mentions: dict[tuple[str, str], str] = field(default_factory=dict)
    """For a place and a source that its neurons read without naming it, the key that names it."""
    _named: set[str] = field(default_factory=set)
    _synapses: int = 0
    _steps: int = 0

    def expand(self, entries: Sequence[Any], defaults: Any) -> None:
        if not isinstance(defaults, dict):
            raise refuse("defaults", defaults, "must be a table")
        for key in defaults.keys() - Neuron.known_keys():
            hint = suggest(key, Neuron.known_keys())
            raise refuse(f"defaults.{key}", defaults[key], f"unknown key; {hint}")
        for level in self.inputs.levels:
            self.groups[level.name or level.column] = tuple(level.ranges)
        foreseen = 0
        for index, entry in enumerate(entries):
            foreseen += self.customs.size(entry, f"neurons[{index}]")
            self._make_room(foreseen, 1, f"neurons[{index}]")
        context = _Context(defaults, dict.fromkeys(defaults, "defaults"), self.inputs.inputs)
        self._entries(entries, "neurons", context)

    def members(self, names: Sequence[Any]) -> tuple[Any, ...]:
        """`names`, with each group that is not also a source replaced by its members."""
        found: list[Any] = []
        for name in names:
            grouped = isinstance(name, str) and name not in self.inputs.input_index
            grouped = grouped and name not in self._named
            found += self.groups.get(_composed(name), [name]) if grouped else [name]
            if len(found) > 2 * MAX_NEURONS:
                raise refuse("", None, f"lists more than {2 * MAX_NEURONS:,} sources")
        return tuple(found)

    def add(self, neuron: Neuron, place: str) -> str:
        self._make_room(1, len(neuron.synapses), place)
        self._synapses += len(neuron.synapses)
        self._named.add(neuron.name)
        self.neurons.append(neuron)
        self.places.append(place)
        return neuron.name

    def _make_room(self, neurons: int, synapses_each: int, place: str) -> None:
        if (total := len(self.neurons) + neurons) > MAX_NEURONS:
            allowed = f"the limit is {MAX_NEURONS:,}"
            raise refuse(place, None, f"brings the network to {total:,} neurons; {allowed}")
        if (total := self._synapses + neurons * synapses_each) > MAX_TOTAL_SYNAPSES:
            allowed = f"the limit is {MAX_TOTAL_SYNAPSES:,}"
            raise refuse(place, None, f"brings the network to {total:,} synapses; {allowed}")

    def _entries(self, entries: Sequence[Any], key: str, context: _Context) -> list[str]:
        names = []
        for index, entry in enumerate(entries):
            names += self._entry(entry, f"{key}[{index}]", context)
        return names

    def _entry(self, entry: Any, place: str, context: _Context) -> list[str]:
        """Expand one entry. Returns the names that it stands for."""
        if isinstance(entry, Template):
            return self._built_in(entry, place, context)
        if not isinstance(entry, dict):
            return [self.add(validated(Neuron, entry, place), place)]
        names = []
        for scope in self._scopes(entry, place, context.scope, MAX_NEURONS - len(self.neurons)):
            if "template" not in entry:
                names.append(self._neuron(entry, place, scope, context))
            else:
                names += self._use(_fill(entry, scope, place), place, scope, context)
        return names

    def _scopes(
        self, entry: Table, place: str, scope: Scope | None, room: int
    ) -> Iterator[Scope | None]:
        """The variables of each copy that `each` asks for."""
        if "each" not in entry:
            yield scope
            return
        values = loops(entry, scope or {}, place)
        copies = math.prod(map(len, values.values()))
        self._steps += copies + 1
        if copies > room:
            raise refuse(f"{place}.each", None, f"makes {copies:,} copies; {room:,} is the limit")
        if self._steps > _MAX_STEPS + self._synapses:
            raise refuse(f"{place}.each", None, f"templates may loop {_MAX_STEPS:,} times in all")
        for chosen in product(*values.values()) if copies else ():
            yield {**(scope or {}), **dict(zip(values, chosen, strict=True))}

    def _neuron(self, entry: Table, place: str, scope: Scope | None, context: _Context) -> str:
        table = context.settings | _fill(entry, scope, place)
        origins = {key: origin for key, origin in context.origins.items() if key not in entry}
        written = entry.get("synapses")
        if isinstance(written, list) and (scope is not None or any(map(_repeats, written))):
            table["synapses"] = list(self._synapse_list(written, place, scope))
        neuron = validated(Neuron, table, place, origins)
        if neuron.gate and "gate" in origins:
            self.mentions[place, neuron.gate] = f"{origins['gate']}.gate"
        if context.keeps_windows:
            *latch, neuron = with_lasting_window(neuron)
            self.workings.update(self.add(part, place) for part in latch)
        return self.add(neuron, place)

    def _synapse_list(self, entries: list[Any], place: str, scope: Scope | None) -> Iterator[Any]:
        for index, entry in enumerate(entries):
            key = f"{place}.synapses[{index}]"
            if not isinstance(entry, dict):
                yield validated(Synapse, entry, key)
                continue
            for inner in self._scopes(entry, key, scope, MAX_SYNAPSES):
                yield validated(Synapse, _fill(entry, inner, key), key)

    def _use(self, use: Table, place: str, scope: Scope | None, context: _Context) -> list[str]:
        kind, known = use.pop("template"), [*LIBRARY, *self.customs]
        if kind not in known:
            raise refuse(f"{place}.template", kind, f"is no template; {suggest(str(kind), known)}")
        if kind in self.customs:
            return self._custom(kind, use, place, context)
        template = validated(LIBRARY[kind], use, place)
        return self._built_in(template, place, replace(context, scope=scope))

    def _built_in(self, template: Template, place: str, outer: _Context) -> list[str]:
        context = replace(outer.within(dict(template), place), keeps_windows=template.keeps_windows)
        for key, value in template:
            self.mentions |= {(place, text): f"{place}.{key}" for text in _texts(value)}
        try:
            template = template.resolved(self.members, outer.over)
            extent = (1, 1) if isinstance(template, Layers) else template.extent()
        except PydanticCustomError as error:
            raise relocated(error, place) from None
        self._make_room(*extent, place)
        names: list[str] = []
        if isinstance(template, Layers):
            names = self._layers(template, place, replace(context, scope=outer.scope))
        else:
            for entry in template.neurons():
                names += self._entry(entry, place, context)
        if template.shows_last_only:
            self.workings.update(names[:-1])
            names = names[-1:]
        self.groups[template.name] = tuple(names)
        return names

    def _layers(self, stack: Layers, place: str, context: _Context) -> list[str]:
        below = list(stack.over)
        for index, layer in enumerate(stack.layers):
            key = f"{place}.layers[{index}]"
            if isinstance(layer, dict):
                layer = {"name": f"{stack.name}.{index + 1}"} | layer
            if not (below := self._entry(layer, key, replace(context, over=tuple(below)))):
                raise refuse(key, None, "makes no neurons")
        return below

    def _custom(self, kind: str, use: Table, place: str, outer: _Context) -> list[str]:
        custom = self.customs[kind]
        known = [*custom.parameters, *custom.optional, *USE_KEYS]
        for key in use.keys() - known:
            raise refuse(f"{place}.{key}", use[key], f"unknown key; {suggest(key, known)}")
        for key in ("name", *custom.parameters):
            if key not in use:
                raise refuse(f"{place}.{key}", None, f"is required by the template {kind}")
        common = validated(Template, {key: use[key] for key in USE_KEYS if key in use}, place)
        over = self.members(common.over) or outer.over
        scope = custom.optional | use | {"name": common.name, "over": over}
        for key, value in custom.let.items():
            scope[key] = filled(value, scope, f"templates.{kind}.let.{key}")
        context = replace(outer.within(use, place), over=over, scope=scope)
        names = self._entries(custom.neurons, f"templates.{kind}.neurons", context)
        self.groups[common.name] = tuple(names)
        return names


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _texts(value: Any) -> list[str]:
    if isinstance(value, tuple):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def _repeats(synapse: Any) -> bool:
    return isinstance(synapse, dict) and "each" in synapse


def _fill(entry: Table, scope: Scope | None, place: str) -> Table:
    """An entry with its expressions worked out, but for inner entries, which have loops too."""
    if scope is None:
        return dict(entry)
    inner = "layers" if "template" in entry else "synapses"
    table = {key: value for key, value in entry.items() if key != "each"}
    for key, value in table.items():
        if not (key == inner and isinstance(value, list)):
            table[key] = filled(value, scope, f"{place}.{key}")
    return table
