"""The FPGAs that estimates are made for."""

from dataclasses import dataclass
from typing import Literal

from neurochip.chip_spec.errors import InputError

Family = Literal["ice40", "ecp5", "xilinx", "gowin"]

NO_LUT_RAM = 'an iCE40 has no LUT RAM; set ram = "block" or "auto" in the spec'


@dataclass(frozen=True)
class Device:
    """What a part has. `nextpnr` selects it there; a part without that is only synthesised."""

    name: str
    family: Family
    luts: int
    flip_flops: int
    ram_blocks: int
    dsp_blocks: int
    nextpnr: tuple[str, ...] = ()
    lut_rams: int | None = None
    """Cells of 16 x 4 bits, or on Xilinx the LUTs that can be memory."""
    carry_cells: int | None = None


_ECP5 = "--package", "CABGA381", "--speed", "6"

DEVICES = {
    device.name: device
    for device in (
        Device("ice40-up5k", "ice40", 5280, 5280, 30, 8, ("--up5k", "--package", "sg48")),
        Device("ice40-hx8k", "ice40", 7680, 7680, 32, 0, ("--hx8k", "--package", "ct256")),
        Device("ecp5-25f", "ecp5", 24288, 24288, 56, 28, ("--25k", *_ECP5), lut_rams=3036),
        Device("ecp5-45f", "ecp5", 43848, 43848, 108, 72, ("--45k", *_ECP5), lut_rams=5481),
        Device("ecp5-85f", "ecp5", 83640, 83640, 208, 156, ("--85k", *_ECP5), lut_rams=10455),
        Device("xc7-a35t", "xilinx", 20800, 41600, 100, 90, lut_rams=6400, carry_cells=5200),
        Device("xc7-a100t", "xilinx", 63400, 126800, 270, 240, lut_rams=19000, carry_cells=15850),
        Device("gowin-gw1nr9", "gowin", 8640, 6480, 26, 20, lut_rams=270, carry_cells=6480),
    )
}
DEFAULT_DEVICE = "ecp5-25f"


def device_named(name: str) -> Device:
    if name.lower() not in DEVICES:
        raise InputError(f"unknown device {name!r}; choose from {', '.join(DEVICES)}")
    return DEVICES[name.lower()]
