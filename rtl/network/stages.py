"""A value as it travels down a pipeline that never stalls."""

from typing import Any

from amaranth import Module

from neurochip.rtl.lib.logic import registered


class Staged:
    """`staged[n]` is the value at stage n. Registers are made as far as someone asks."""

    def __init__(self, m: Module, name: str, value: Any, stage: int, *, reset: bool = False):
        self._m, self._name, self._reset = m, name, reset
        self._at = {stage: value}

    def __getitem__(self, stage: int) -> Any:
        if stage not in self._at:
            name = f"{self._name}_s{stage}"
            self._at[stage] = registered(self._m, self[stage - 1], name, reset=self._reset)
        return self._at[stage]
