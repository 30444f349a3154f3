"""The module that a spec delivers: the bare core, or the core in its bus wrapper."""

from dataclasses import replace
from typing import Self

from amaranth.lib import wiring

from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.bus.axi import AxiWrapper
from neurochip.rtl.core import Core
from neurochip.rtl.cores import core_of
from neurochip.rtl.ports import Field, Port, fields_of, ports_of, signals_of

_TDATA = {"i_payload": "s_axis_tdata", "o_payload": "m_axis_tdata"}


class Top:
    """The delivered module, and what its header, bundle and datasheet say of it."""

    def __init__(self, core: Core, wrapper: AxiWrapper | None = None) -> None:
        self.core, self.wrapper = core, wrapper
        self.own_clock = bool(wrapper and wrapper.own_clock)
        self.latency_cycles = (wrapper or core).latency_cycles

    @classmethod
    def of(cls, spec: Spec, *, state: State | None = None) -> Self:
        """With the wrapper that the spec asks for, and with `state` built in."""
        core = core_of(spec, state=state, access=spec.bus is not None)
        return cls(core, AxiWrapper(core) if spec.bus else None)

    @property
    def component(self) -> wiring.Component:
        return self.wrapper or self.core

    @property
    def ports(self) -> list[Port]:
        if self.wrapper is None:
            return ports_of(self.core)
        return [port for port, _ in signals_of(self.wrapper)]

    @property
    def fields(self) -> list[Field]:
        names = _TDATA if self.wrapper else {}
        return [replace(f, port=names.get(f.port, f.port)) for f in fields_of(self.core)]
