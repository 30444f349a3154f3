"""The `[automaton.log]` table: how the host turns a log into sequences of events."""

import re
from typing import Annotated, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from neurochip.chip_spec.base import Name, Section, refuse


class LogSpec(Section):
    """How the host turns a log into sequences of events. With no key, a CSV file is read by the
    usual names of its columns."""

    session: Name | None = None
    """The column of sessions. By default one with a usual name, such as `session`, `case` or
    `trace`."""
    event: Name | None = None
    """The column of events or, with `raw`, of messages. By default one with a usual name, such as
    `event`, `activity` or `message`."""
    pattern: Annotated[str, Field(min_length=1, max_length=1000)] | None = None
    """In place of `session`: a regular expression. Its first match in a line or row, or its one
    group, names the session. Lines with no match are left out, with a warning."""
    stream: StrictBool = False
    """In place of `session`: the whole file is one sequence. So are raw lines with neither key."""
    raw: StrictBool = False
    """Turns messages into events by finding their templates. `alphabet` is then a number: room for
    that many templates."""
    similarity: Annotated[float, Field(strict=True, gt=0, le=1)] = 0.7
    """The share of its words that a raw line must have in common with a template to join it."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            groups = re.compile(pattern).groups
        except (re.error, OverflowError) as error:
            raise ValueError(f"is no regular expression: {error}") from None
        if groups > 1:
            raise ValueError("may have one group, for the session; write the others as (?:...)")
        return pattern

    @model_validator(mode="after")
    def _groups_one_way(self) -> Self:
        if (
            len(given := [key for key in ("session", "pattern", "stream") if getattr(self, key)])
            > 1
        ):
            raise refuse(given[1], None, f"cannot stand with {given[0]}; give one of them")
        return self

    @property
    def has_columns(self) -> bool:
        """Whether the file must be a table."""
        return bool(self.session or self.event or (not self.raw and (self.pattern or self.stream)))
