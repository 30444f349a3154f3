"""Many copies of one component, for the price of elaborating one."""

from collections.abc import Callable, Hashable
from typing import Any

from amaranth import Elaboratable, Module
from amaranth.lib import wiring


class Copy(Elaboratable):
    """The component `kind(*arguments)`, with a value for each input and a signal for each output.

    The export is a platform that elaborates each such component once, as a module that all its
    copies share. So equal `arguments` must give equal logic, and it can hold no store, as those
    have names of their own. Its ports keep their names, which must be no keywords of Verilog.
    For a proof or Amaranth's simulator it is the submodule `part`.
    """

    def __init__(self, kind: Callable[..., wiring.Component], *arguments: Hashable, **ports: Any):
        self.kind, self.arguments, self.ports = kind, arguments, ports

    def elaborate(self, platform: Any) -> Any:
        if hasattr(platform, "get_copy"):
            return platform.get_copy(self)
        m = Module()
        m.submodules.part = part = self.kind(*self.arguments)
        for name, member in part.signature.members.items():
            inner, outer = getattr(part, name), self.ports[name]
            m.d.comb += inner.eq(outer) if member.flow == wiring.In else outer.eq(inner)
        return m
