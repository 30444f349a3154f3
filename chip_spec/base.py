"""What every table of a spec shares: strict types, and errors that say what is allowed."""

import difflib
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError, core_schema

MAX_NAME_LENGTH = 200


def refuse(key: str, value: object, allowed: str) -> PydanticCustomError:
    """An error about `key`, a path below the table being validated. `None` shows no value."""
    return PydanticCustomError(
        "refused", "{allowed}", {"allowed": allowed, "key": key, "value": value}
    )


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest of `choices` as a question, or else a short list of them."""
    names = list(choices)
    folded = {name.casefold(): name for name in names[:10_000]}
    for close in difflib.get_close_matches(word.casefold(), folded, n=1):
        return f"did you mean {folded[close]!r}?"
    return "choose from " + ", ".join(names[:16]) + (", ..." if len(names) > 16 else "")


def whole(low: int, high: int) -> GetPydanticSchema:
    """Annotation for an integer within limits, as in `Annotated[int, whole(0, 15)]`."""
    schema = core_schema.custom_error_schema(
        core_schema.int_schema(ge=low, le=high, strict=True),
        custom_error_type="whole",
        custom_error_message=f"must be a whole number from {low:,} to {high:,}",
    )
    return GetPydanticSchema(lambda _type, _handler: schema)


def _power_of_two(value: int) -> int:
    if value & (value - 1):
        above = 1 << value.bit_length()
        raise ValueError(f"must be a power of two, such as {above // 2} or {above}")
    return value


PowerOfTwo = AfterValidator(_power_of_two)
Real = Annotated[float, Field(strict=True, allow_inf_nan=False)]


def _printable(name: str) -> str:
    if not (name.isprintable() and name == name.strip() and 0 < len(name) <= MAX_NAME_LENGTH):
        raise ValueError(
            f"must be 1 to {MAX_NAME_LENGTH} printable characters with no space at either end"
        )
    return unicodedata.normalize("NFC", name)


Name = Annotated[str, AfterValidator(_printable)]
"""A user's name for an input, neuron or the like, in any script."""


class Section(BaseModel):
    """A table of a spec.

    The reference shows the first paragraph of a table's docstring, and the docstring of each field.
    """

    # Deferred, so that a command pays only for the schemas that it uses.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, serialize_by_alias=True
    )

    wiring_only: ClassVar[set[str]] = set()
    """Fields that have no bearing on what a saved state means."""
    spent_keys: ClassVar[dict[str, str]] = {}
    """Keys that are no fields, since loading turns them into others, each with its meaning."""

    @classmethod
    def known_keys(cls) -> list[str]:
        """The keys that this table takes, as they are written in TOML."""
        fields = cls.__pydantic_fields__
        return [*(field.alias or name for name, field in fields.items()), *cls.spent_keys]

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_key(cls, table: Any) -> Any:
        if isinstance(table, dict):
            known = cls.known_keys()
            for key in table:
                if key not in known:
                    raise refuse(str(key), table[key], f"unknown key; {suggest(str(key), known)}")
        return table

    def replace(self, **changes: Any) -> Self:
        """A validated copy with other values, which keeps no cached property."""
        fields = type(self).__pydantic_fields__
        given = {name: getattr(self, name) for name in self.model_fields_set} | changes
        return self.model_validate({fields[name].alias or name: v for name, v in given.items()})

    def memory_key(self) -> dict[str, Any]:
        """What a state file must agree on. Defaults are left out, so new keys break no file."""
        return self.model_dump(mode="json", exclude=self.wiring_only, exclude_defaults=True)
