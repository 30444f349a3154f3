"""A component that holds state."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import TypeVar

from amaranth import Module
from amaranth.lib import wiring

from neurochip.chip_spec.stores import RamStore, RegisterStore
from neurochip.rtl.lib.storage import Ram, Registers

_Part = TypeVar("_Part", bound=wiring.Component)


class Block(wiring.Component):
    """A component with stores, or with parts that have them.

    Its constructor declares them, and `build` adds its logic. A store belongs to one block: others
    see registers through that block's ports, and a RAM through the RAM's own.
    """

    def __init__(self, members: Mapping[str, wiring.Member]) -> None:
        super().__init__(dict(members))
        self._parts: dict[str, wiring.Component] = {}
        self._registers: list[Registers] = []

    def add(self, name: str, part: _Part) -> _Part:
        """Make `part` a submodule."""
        self._parts[name] = part
        return part

    def add_ram(self, store: RamStore) -> Ram:
        return self.add(f"{store.name}_ram", Ram(store))

    def add_registers(self, store: RegisterStore) -> Registers:
        self._registers.append(Registers(store))
        return self._registers[-1]

    def stores(self) -> Iterator[Ram | Registers]:
        """Its own, and those of its parts."""
        yield from self._registers
        for part in self._parts.values():
            if isinstance(part, Ram):
                yield part
            elif isinstance(part, Block):
                yield from part.stores()

    @abstractmethod
    def build(self, m: Module) -> None:
        """Add the logic. The parts are submodules already."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name, part in self._parts.items():
            m.submodules[name] = part
        self.build(m)
        for registers in self._registers:  # Last, so that the state port overrides the logic.
            registers.serve(m)
        return m
