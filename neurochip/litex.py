"""A core in a LiteX system on a chip. This needs the extra `litex`."""

from types import SimpleNamespace
from typing import Any

from litex.gen import LiteXModule
from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect import wishbone
from migen import ClockSignal, Instance, ResetSignal, Signal

from neurochip.chip_spec.bus import BusSpec
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.loading import load
from neurochip.chip_spec.registers import ADDRESS_BITS, INDEX_BITS
from neurochip.chip_spec.spec import Spec
from neurochip.flow.verilog import write_verilog


class LiteXCore(LiteXModule):
    """The core on Wishbone, whatever the spec's `[bus]` says: the slave `bus`, and `irq`.

    Its Verilog is written to `folder`, with the learned part of `state` built in. With a
    `core_domain`, the core runs on the clock of that domain, and the bus stays in `sys`.
    """

    def __init__(
        self,
        platform: Any,
        spec: Spec | PathLike,
        folder: PathLike = "build/neurochip",
        *,
        state: State | PathLike | None = None,
        core_domain: str | None = None,
    ) -> None:
        spec = spec if isinstance(spec, Spec) else load(spec)
        self.spec = spec.replace(bus=BusSpec(protocol="wishbone", own_clock=bool(core_domain)))
        platform.add_source(str(write_verilog(self.spec, folder, state=state)))
        self.bus = bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
        self.irq, done = Signal(), Signal()
        self.ev = SimpleNamespace(irq=self.irq)  # Where a SoC looks for a module's interrupt.
        self.comb += bus.ack.eq(done | bus.err)  # LiteX's masters take err only with ack.
        self.specials += Instance(
            spec.name,
            i_wb_clk=ClockSignal(),
            i_wb_rst=ResetSignal(),
            i_wb_adr=bus.adr[:INDEX_BITS],
            **{f"i_wb_{name}": getattr(bus, name) for name in ("dat_w", "sel", "cyc", "stb", "we")},
            o_wb_dat_r=bus.dat_r,
            o_wb_ack=done,
            o_wb_err=bus.err,
            o_irq=self.irq,
            **({"i_core_clk": ClockSignal(core_domain)} if core_domain else {}),
        )

    def attach(self, soc: Any, origin: int | None = None) -> None:
        """Become a module of `soc` under the chip's name, with a region and an interrupt."""
        name = self.spec.name
        soc.add_module(name, self)
        region = SoCRegion(origin=origin, size=1 << ADDRESS_BITS, cached=False)
        soc.bus.add_slave(name, self.bus, region)
        if soc.irq.enabled:
            soc.irq.add(name, use_loc_if_exists=True)
