"""Each family's PLL: the clocks that it can make, and its primitive.

| Family | Primitive | Phase detector | VCO | Tested against |
|---|---|---|---|---|
| iCE40 | `SB_PLL40_PAD` or `_CORE` | 10 to 133 MHz | 533 to 1,066 MHz | `icepll` |
| ECP5 | `EHXPLLL` | 10 to 400 MHz | 400 to 800 MHz | The limits in LiteX |
| Gowin | `rPLL` | 3 to 400 MHz | 400 to 1,200 MHz | Apicula's `gowin_pll` |

An iCE40's PLL gives 16 MHz or more.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from amaranth import (
    ClockDomain,
    ClockSignal,
    Const,
    DomainRenamer,
    Elaboratable,
    Instance,
    Module,
    Signal,
)
from amaranth.lib import io

from neurochip.chip_spec.waking import WAKE_CYCLES
from neurochip.rtl.lib.synchroniser import Synchroniser

_ICE40_FILTERS_MHZ = 17, 26, 44, 66, 101
"""The phase detector's frequencies at which FILTER_RANGE goes up by one."""
_ICE40_PLL_PADS = {("iCE40UP5K", "SG48", "35")}
"""A PLL takes over the input of its own pad, so a clock there has to enter through the PLL."""
_GOWIN_OUTPUT_DIVIDERS = 2, 4, 8, 16, 32, 48, 64, 80, 96, 112, 128


@dataclass(frozen=True)
class Setting:
    """The `parameters` of a family's primitive that give `mhz`."""

    mhz: float
    parameters: Mapping[str, int]


def _ice40(mhz: float) -> Iterator[Setting]:
    for reference, feedback, shift in product(range(16), range(128), range(1, 7)):
        compared = mhz / (reference + 1)
        vco = compared * (feedback + 1)
        if 10 <= compared <= 133 and 533 <= vco <= 1066 and 16 <= vco / 2**shift <= 275:
            band = 1 + sum(compared >= edge for edge in _ICE40_FILTERS_MHZ)
            dividers = {"DIVR": reference, "DIVF": feedback, "DIVQ": shift, "FILTER_RANGE": band}
            yield Setting(vco / 2**shift, dividers)


def _ecp5(mhz: float) -> Iterator[Setting]:
    """CLKOP closes the loop, which leaves the divider of CLKOS free."""
    for reference, feedback in product(range(1, 41), range(1, 129)):
        compared = mhz / reference
        if 10 <= compared <= 400 and 400 <= (vco := compared * feedback) <= 800:
            for divider in range(2, 129):
                dividers = {"CLKI_DIV": reference, "CLKOP_DIV": feedback, "CLKOS_DIV": divider}
                yield Setting(vco / divider, dividers | {"CLKFB_DIV": 1})


def _gowin(mhz: float) -> Iterator[Setting]:
    """With the limits of a GW1NR-9 of grade C6/I5."""
    for reference, feedback in product(range(64), range(64)):
        compared = mhz / (reference + 1)
        out = compared * (feedback + 1)
        dividers = [divider for divider in _GOWIN_OUTPUT_DIVIDERS if 400 < out * divider < 1200]
        if 3 <= compared <= 400 and dividers:
            selected = {"IDIV_SEL": reference, "FBDIV_SEL": feedback, "ODIV_SEL": dividers[0]}
            yield Setting(out, selected)


def settings(family: str, oscillator_mhz: float) -> list[Setting]:
    """One for each clock, slowest first: that with the fastest phase detector."""
    found: dict[float, Setting] = {}
    for setting in {"ice40": _ice40, "ecp5": _ecp5, "gowin": _gowin}[family](oscillator_mhz):
        found.setdefault(round(setting.mhz, 9), setting)
    return [found[mhz] for mhz in sorted(found)]


class PllClock(Elaboratable):
    """Drives `domain` from the oscillator through a PLL. Its reset lasts until the PLL has been
    locked for as long as an iCE40's RAM takes to wake."""

    def __init__(self, family: str, setting: Setting) -> None:
        self._family, self._setting = family, setting
        self.domain: Any = ClockDomain("sync")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.start = ClockDomain(reset_less=True, local=True)
        clock, locked = Signal(name="pll_clock"), Signal(name="pll_locked")
        m.submodules.pll = self._primitive(m, platform, clock, locked)
        m.d.comb += [self.domain.clk.eq(clock), ClockSignal("start").eq(clock)]

        steady = Synchroniser()
        m.submodules.steady = DomainRenamer("start")(steady)
        clocks = Signal(range(WAKE_CYCLES + 1), name="locked_clocks")
        with m.If(~steady.o):
            m.d.start += clocks.eq(0)
        with m.Elif(~clocks[-1]):
            m.d.start += clocks.eq(clocks + 1)
        m.d.comb += [steady.i.eq(locked), self.domain.rst.eq(~clocks[-1])]
        return m

    def _primitive(self, m: Module, platform: Any, clock: Signal, locked: Signal) -> Instance:
        pad, mhz = platform.request(platform.default_clk, dir="-"), platform.default_clk_frequency
        mhz /= 1e6
        ports: dict[str, Any] = {f"p_{k}": value for k, value in self._setting.parameters.items()}
        ports["o_LOCK"] = locked
        if self._family == "ice40":
            ports |= {"p_FEEDBACK_PATH": "SIMPLE", "i_RESETB": 1, "i_BYPASS": 0}
            ports["o_PLLOUTGLOBAL"] = clock
            ball = pad.io.metadata[0].name
            if (platform.device, platform.package.upper(), ball) in _ICE40_PLL_PADS:
                return Instance("SB_PLL40_PAD", i_PACKAGEPIN=pad.io, **ports)
        m.submodules.oscillator = oscillator = io.Buffer(io.Direction.Input, pad)
        if self._family == "ice40":
            return Instance("SB_PLL40_CORE", i_REFERENCECLK=oscillator.i, **ports)
        if self._family == "ecp5":
            return self._ehxplll(ports | {"i_CLKI": oscillator.i, "o_CLKOS": clock}, mhz)
        unused = "RESET", "RESET_P", "CLKFB"
        ports |= {f"i_{name}": 0 for name in unused}
        buses = {"FBDSEL": 6, "IDSEL": 6, "ODSEL": 6, "PSDA": 4, "DUTYDA": 4, "FDLY": 4}
        ports |= {f"i_{name}": Const(0, width) for name, width in buses.items()}
        ports |= {"p_FCLKIN": f"{mhz:g}", "p_DEVICE": platform.family}
        return Instance("rPLL", i_CLKIN=oscillator.i, o_CLKOUT=clock, **ports)

    def _ehxplll(self, ports: dict[str, Any], mhz: float) -> Instance:
        """The loop filter's attributes are those that Project Trellis's ecppll writes."""
        feedback = Signal(name="pll_feedback")
        for output in "CLKOP", "CLKOS":
            ports |= {f"p_{output}_ENABLE": "ENABLED", f"p_{output}_FPHASE": 0}
            ports[f"p_{output}_CPHASE"] = ports[f"p_{output}_DIV"] - 1
        ports |= {"p_FEEDBK_PATH": "CLKOP", "o_CLKOP": feedback, "i_CLKFB": feedback}
        ports |= {"i_RST": 0, "i_STDBY": 0, "a_FREQUENCY_PIN_CLKI": f"{mhz:g}"}
        ports |= {"a_ICP_CURRENT": "12", "a_LPF_RESISTOR": "8"}
        ports |= {"a_MFG_ENABLE_FILTEROPAMP": "1", "a_MFG_GMCREF_SEL": "2"}
        return Instance("EHXPLLL", **ports)
