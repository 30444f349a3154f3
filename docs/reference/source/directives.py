"""What autodoc lacks: a spec's tables as they are written in TOML, and the commands' help."""

import inspect
import json
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

import click
from docutils import nodes
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.docutils import SphinxDirective

from neurochip.chip_spec.base import Section
from neurochip.chip_spec.registers import REGISTERS
from neurochip.cli import cli
from neurochip.cli.jobs import JOBS

_BOUNDS = {
    "exclusiveMinimum": "over",
    "minimum": "from",
    "maximum": "up to",
    "exclusiveMaximum": "below",
}
_PLAIN = {"boolean": "true or false", "string": "text", "object": "table"}


def meaning(table: type[Section], field: str) -> str:
    """The docstring under a field, in the nearest class that has one."""
    for owner in table.__mro__[: table.__mro__.index(Section)]:
        found = ModuleAnalyzer.for_module(owner.__module__).find_attr_docs()
        if lines := found.get((owner.__name__, field)):
            return " ".join(lines).strip()
    return ""


class _Schemas(GenerateJsonSchema):
    def is_instance_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "object"}


def values(schema: dict[str, Any]) -> str:
    """What a JSON schema allows, in words."""
    match schema:
        case {"anyOf": choices}:
            return ", or ".join(filter(None, map(values, choices)))
        case {"const": only}:
            return f"`{_toml(only)}`"
        case {"enum": choices}:
            return ", ".join(f"`{_toml(choice)}`" for choice in choices)
        case {"type": "integer", "minimum": low, "maximum": high}:
            return f"{_number(low)} to {_number(high)}"
        case {"type": "integer" | "number"}:
            bounds = (
                f"{word} {_number(schema[key])}" for key, word in _BOUNDS.items() if key in schema
            )
            return " ".join(["number", *bounds])
        case {"type": "array"}:
            count = _count(schema.get("minItems"), schema.get("maxItems"))
            each = values(schema.get("items") or schema.get("prefixItems", [{}])[0])
            return f"list{count}" + (f" ({each})" if each else "")
        case {"type": "object"} | {"$ref": _}:
            return "table" + _count(schema.get("minProperties"), schema.get("maxProperties"))
    return _PLAIN.get(schema.get("type", ""), "")


def _count(least: int | None, most: int | None) -> str:
    if most is None:
        return f" of {least} or more" if least else ""
    return (
        f" of {most:,}" if least == most else f" of {f'{least} to' if least else 'up to'} {most:,}"
    )


def _number(number: float) -> str:
    if isinstance(number, int) and number > 10**7 and (number + 1).bit_count() == 1:
        return f"2^{number.bit_length()} − 1"
    return f"{number:,}" if isinstance(number, int) else f"{number:,g}"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


class _Markdown(SphinxDirective):
    def markdown(self) -> str:
        raise NotImplementedError

    def run(self) -> list[nodes.Node]:
        return self.parse_text_to_nodes(self.markdown(), allow_section_headings=True)


class Keys(_Markdown):
    """The keys of one table, less those of the class `beyond`. Loading fills in `optional` ones."""

    required_arguments = 1
    option_spec: ClassVar = {
        "beyond": resolve_name,
        "first": str.split,
        "omit": str.split,
        "optional": str.split,
    }

    def markdown(self) -> str:
        table = resolve_name(self.arguments[0])
        omitted = self.options.get("beyond", Section).known_keys() + self.options.get("omit", [])
        schemas = table.model_json_schema(schema_generator=_Schemas)["properties"]
        fields = {field.alias or name: (name, field) for name, field in table.model_fields.items()}
        required = [key for key, (_, field) in fields.items() if field.is_required()]
        rows = []
        for key in dict.fromkeys([*self.options.get("first", []), *required, *fields]):
            if key not in omitted:
                name, field = fields[key]
                default = self._default(key, field)
                rows.append((f"`{key}`", values(schemas[key]), default, meaning(table, name)))
        rows += [(f"`{key}`", "table", "", text) for key, text in table.spent_keys.items()]
        summary = (inspect.getdoc(table) or "").partition("\n\n")[0]
        text = f"{summary}\n\n" + _table(("Key", "Values", "Default", "Meaning"), rows)
        if free := [
            f"`{key}`" for key in fields if key in table.wiring_only and key not in omitted
        ]:
            text += f"\nA saved state still opens after a change to {', '.join(free)}.\n"
        return text

    def _default(self, key: str, field: Any) -> str:
        if field.is_required():
            return "" if key in self.options.get("optional", []) else "required"
        default = field.get_default(call_default_factory=True)
        if default in (None, (), {}) or isinstance(default, Section):
            return ""
        return f"`{_toml(to_jsonable_python(default))}`"


class Docstring(_Markdown):
    """The docstring of a module, which is in Markdown."""

    required_arguments = 1

    def markdown(self) -> str:
        return inspect.getdoc(resolve_name(self.arguments[0])) or ""


class Registers(_Markdown):
    """The register map, with a row for each flag."""

    def markdown(self) -> str:
        rows = []
        for each in REGISTERS:
            rows.append((f"0x{each.offset:02X}", f"`{each.name}`", each.access, each.note))
            flags = enumerate(each.flags.items())
            rows += [("", f"bit {bit}: `{flag}`", "", note) for bit, (flag, note) in flags]
        return _table(("Offset", "Register", "Access", "Meaning"), rows)


class Commands(_Markdown):
    """Every command's own help, by job."""

    def markdown(self) -> str:
        top = click.Context(cli, info_name="neurochip", terminal_width=96, show_default=True)
        return "".join(
            f"## {job}\n" + "".join(self._help(top, name) for name, _, _ in rows)
            for job, rows in JOBS.items()
        )

    def _help(self, group: Any, name: str) -> str:
        command = group.command.commands[name]
        context = click.Context(command, group, name, help_option_names=[])
        page = f"### {context.command_path}\n```text\n{context.get_help()}\n```\n"
        return page + "".join(
            self._help(context, each) for each in getattr(command, "commands", ())
        )


def _spell_out(_app: Sphinx, page: nodes.document) -> None:
    """The Markdown writer would drop the * of a signature, which is an abbreviation to Sphinx."""
    for node in list(page.findall(nodes.abbreviation)):
        node.replace_self(nodes.Text(node.astext()))


def _tighten(app: Sphinx, _error: Exception | None) -> None:
    """Padded to their longest cells, tables are unreadable as text and change in every row."""
    for page in Path(app.outdir).glob("*.md"):
        text = re.sub(r"(?m)^\|.*", _tight_row, page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8")


def _tight_row(row: re.Match[str]) -> str:
    return re.sub(r"-{4,}", "---", re.sub(r" +\|", " |", row[0]))


def setup(app: Sphinx) -> None:
    app.add_directive("keys", Keys)
    app.add_directive("commands", Commands)
    app.add_directive("registers", Registers)
    app.add_directive("docstring", Docstring)
    app.connect("doctree-read", _spell_out)
    app.connect("build-finished", _tighten)
