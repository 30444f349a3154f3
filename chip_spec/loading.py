"""From a TOML file to a `Spec`, or to a message with the file, key, value and remedy."""

import gc
import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.chip_spec.spec import Spec

MAX_SPEC_BYTES = 256 << 20
_SHOWN_ERRORS = 5
_WORDING = {
    "missing": "is required",
    "model_type": "must be a table",
    "dict_type": "must be a table",
    "tuple_type": "must be a list",
    "list_type": "must be a list",
    "bool_type": "must be true or false",
    "string_type": "must be text in quotes",
}


@contextmanager
def uncollected() -> Iterator[None]:
    """A large spec or design is millions of objects and no garbage; looking for some is slow."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@uncollected()
def load(path: PathLike) -> Spec:
    """Read and validate a spec file. Nothing in it is ever executed."""
    return parse(read_table(path), source=str(path), folder=Path(path).parent)


def read_table(path: PathLike) -> dict[str, Any]:
    """A spec file as nested dictionaries, not yet validated."""
    with reading(path), Path(path).open(encoding="utf-8-sig") as file:
        text = file.read(MAX_SPEC_BYTES + 1)
    if len(text) > MAX_SPEC_BYTES:
        raise InputError(f"{path}: a spec is limited to {MAX_SPEC_BYTES >> 20} MiB")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


@uncollected()
def parse(table: Mapping[str, Any], *, source: str = "spec", folder: PathLike = ".") -> Spec:
    """Validate a spec given as dictionaries. Files that it names are relative to `folder`."""
    try:
        return Spec.model_validate(dict(table), context={"folder": Path(folder)})
    except ValidationError as error:
        raise InputError(explain(error, source)) from None


def explain(error: ValidationError, source: str) -> str:
    """The first few faults, one a line."""
    faults = error.errors()
    # Pydantic also calls a list too short when it has dropped the entries that were wrong.
    faults = [fault for fault in faults if fault["type"] != "too_short"] or faults
    lines = [f"{source}: {_describe(fault)}" for fault in faults[:_SHOWN_ERRORS]]
    if len(faults) > _SHOWN_ERRORS:
        lines.append(f"and {len(faults) - _SHOWN_ERRORS} more")
    return "\n".join(lines)


def _describe(fault: ErrorDetails) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    value, context = fault["input"], fault.get("ctx", {})
    message = _WORDING.get(fault["type"], fault["msg"])
    if fault["type"] == "refused":
        key, value = f"{key}.{context['key']}", context["value"]
    elif fault["type"] == "too_short":
        message = f"must have at least {context['min_length']} entries"
    elif fault["type"] == "too_long":
        message = f"has {context['actual_length']} entries; the limit is {context['max_length']:,}"
    key = key.strip(".")
    message = message.removeprefix("Value error, ").replace("Input should", "must")
    if value is not None and not isinstance(value, dict):
        shown = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
        key += f" = {shown[:60]}{'...' if len(shown) > 60 else ''}"
    return f"{key}: {message}" if key else message
