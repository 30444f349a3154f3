"""A monitor's spec while it is being designed, and how it is made to fit."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from neurochip.chip_spec.automaton.plan import MAX_WEIGHT_BITS
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.loading import parse
from neurochip.chip_spec.spec import Spec
from neurochip.flow.fit import fits_easily
from neurochip.formats.toml import commented_toml

_LANES = None, 16, 8, 4, 2


@dataclass(frozen=True)
class Draft:
    """Tables and their comments, by the paths that `commented_toml` takes."""

    tables: dict[str, Any]
    comments: dict[str, str] = field(default_factory=dict)
    summary: str = ""

    @cached_property
    def spec(self) -> Spec:
        return parse(self.tables)

    @property
    def text(self) -> str:
        return commented_toml(self.tables, self.comments)

    def with_keys(self, table: str, **keys: Any) -> "Draft":
        merged = self.tables.get(table, {}) | keys
        kept = {key: value for key, value in merged.items() if value is not None}
        return replace(self, tables=self.tables | {table: kept})

    def explained(self, summary: str, comments: dict[str, str]) -> "Draft":
        return replace(self, comments=self.comments | comments, summary=summary)

    def fitted(self, device: str) -> "Draft | None":
        """With as many lanes as the device has room for, which change only the speed."""
        return next((each for each in self._narrower() if fits_easily(each.spec, device)), None)

    def _narrower(self) -> Iterator["Draft"]:
        automaton = self.spec.table(AutomatonSpec)
        if automaton.weight_count * automaton.weight_bits > MAX_WEIGHT_BITS:
            return
        note = {"automaton.lanes": "symbols scored in a clock; fewer take less logic"}
        for lanes in _LANES:
            if lanes is None or lanes < automaton.lane_count:
                yield self.with_keys("automaton", lanes=lanes).explained(self.summary, note)
