"""The bare core for a simulator that overwrites its stores."""

from collections.abc import Iterator
from typing import Any

from amaranth import Fragment, Signal

from neurochip.rtl.cores import CoreChain
from neurochip.rtl.lib.storage import Registers


class SettableCore(CoreChain):
    """A core in which a store that only a host changes, such as a threshold, is still a register.

    In any other core with no state port it is a constant.
    """

    def elaborate(self, platform: object) -> Any:
        core: Any = Fragment.get(super().elaborate(platform), platform)
        for name, stage in self.stages.items():
            part = core.find_subfragment(name)
            driven = set(map(id, _registers(part)))
            rows = (row for s in stage.stores() if isinstance(s, Registers) for row in s.rows)
            part.add_statements("sync", [row.eq(row) for row in rows if id(row) not in driven])
        return core


def _registers(fragment: Any) -> Iterator[Signal]:
    for statement in fragment.statements.get("sync", ()):
        yield from statement._lhs_signals()
    for part, *_ in fragment.subfragments:
        yield from _registers(part)
