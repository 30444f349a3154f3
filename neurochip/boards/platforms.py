"""A board's Amaranth platform, and a user's own board: a platform class or a table of pins.

A platform's FPGA must be an iCE40 UP5K, HX8K or LP8K, an ECP5, or the Tang Nano 9K's, and its
`default_clk` must be a pin. The serial link is its resource `uart`, or `rx` and `tx` in `[board]`,
at 115,200 baud. Naming a platform in a file runs that file. `--program` is not offered for one.
"""

import pkgutil
import re
import runpy
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from amaranth import build, vendor
from pydantic import AfterValidator, Field, StrictStr, StringConstraints, ValidationError

from neurochip.boards import BOARDS, GOWIN_PART, SLOW_BAUD, Board, board_named
from neurochip.boards.pins import LEVELS
from neurochip.chip_spec.base import Section, whole
from neurochip.chip_spec.board import PIN, Megahertz
from neurochip.chip_spec.errors import InputError, ToolError
from neurochip.chip_spec.loading import explain, read_table

_PARTS = {
    "ice40-up5k": "iCE40UP5K",
    "ice40-hx8k": "iCE40HX8K",
    **{f"ecp5-{size}f": f"LFE5U-{size}F" for size in (12, 25, 45, 85)},
    "gowin-gw1nr9": "GW1NR-9C",
}
_ECP5_PACKAGES = {"BG": "CABGA", "MG": "CSFBGA", "TG": "TQFP"}


def _ball(name: str) -> str:
    if not re.fullmatch(r"!?[A-Za-z0-9]{1,8}", name):
        raise ValueError('must be a pin of the package, such as "35", or "!B2" if it is active low')
    return name


def _alias(name: str) -> str:
    found = PIN.fullmatch(name)
    if not found or found["low"] or ":" in name:
        raise ValueError("must be named in small letters, digits and _, such as led0")
    return name


Ball = Annotated[StrictStr, AfterValidator(_ball)]
Word = Annotated[StrictStr, StringConstraints(pattern=r"^\w[\w/-]{0,39}$")]


class PinTable(Section):
    """A board of your own, in a TOML file for `bitstream --board`. Its pins are 3.3 V."""

    device: Word
    """`ice40-up5k`, `ice40-hx8k`, `ecp5-12f`, `ecp5-25f`, `ecp5-45f`, `ecp5-85f` or
    `gowin-gw1nr9`."""
    package: Word
    """Such as `sg48`, `CABGA256` or `QN88P`."""
    speed: Annotated[int, whole(6, 8)] = 6
    """An ECP5's speed grade."""
    clock: Ball
    """The oscillator's pin, such as `"20"`."""
    clock_mhz: Megahertz
    """The oscillator's frequency."""
    rx: Ball
    """The pin on which the serial link receives."""
    tx: Ball
    """The pin on which it sends."""
    baud: Annotated[int, whole(300, 12_000_000)] = SLOW_BAUD
    """The link's rate."""
    loader: Word | None = None
    """The board's name in openFPGALoader, for `--program`."""
    pins: dict[Annotated[str, AfterValidator(_alias)], Ball] = Field(default={})
    """Names for `[board]` to use, as in `{ led0 = "!39" }`. A `!` means active low."""

    def platform(self, name: str) -> type:
        if (part := _PARTS.get(self.device.lower())) is None:
            raise InputError(f"{name}: device must be one of {', '.join(_PARTS)}")
        family, package = self.device.lower().partition("-")[0], self.package.upper()
        keys: dict[str, Any] = {"device": part, "package": package}
        base: Any = vendor.SiliconBluePlatform
        if family == "ecp5":
            base, keys["speed"] = vendor.LatticePlatform, str(self.speed)
            for short, long in _ECP5_PACKAGES.items():
                keys["package"] = keys["package"].replace(long, short)
        elif family == "gowin":
            base, keys = vendor.GowinPlatform, {"family": part, "part": f"GW1NR-LV9{package}C6/I5"}
        pin, rate = build.Pins(self.clock.lstrip("!"), dir="i"), build.Clock(self.clock_mhz * 1e6)
        clock = build.Resource("clk", 0, pin, rate, build.Attrs(**LEVELS[family]))
        keys |= {"default_clk": "clk", "resources": [clock], "connectors": []}
        return type("PinTablePlatform", (base,), keys)


def find_board(name: str) -> Board:
    """One of ours by name, FILE.toml, FILE.py:CLASS, or MODULE:CLASS."""
    if name.lower().endswith(".toml"):
        return _of_table(name)
    if ":" not in name:
        return board_named(name)
    source, _, attribute = name.rpartition(":")
    try:
        if source.endswith(".py"):
            found = runpy.run_path(str(Path(source)))[attribute]
        else:
            found = pkgutil.resolve_name(name)
    except Exception as error:  # The user's own code may raise anything.
        raise InputError(f"{name}: cannot load it: {type(error).__name__}: {error}") from None
    return board_of(found, name)


def board_of(kind: Any, name: str, **keys: Any) -> Board:
    """The board of an Amaranth platform class."""
    if not (isinstance(kind, type) and issubclass(kind, build.Platform)):
        raise InputError(f"{name}: is no Amaranth platform class")
    platform: Any = kind
    part = str(getattr(platform, "part", None) or getattr(platform, "device", "its FPGA"))
    options: tuple[str, ...]
    if found := re.fullmatch(r"iCE40(UP5K|HX8K|LP8K)", part):
        device = "ice40-up5k" if found[1] == "UP5K" else "ice40-hx8k"
        options = f"--{found[1].lower()}", "--package", platform.package.lower()
    elif found := re.fullmatch(r"LFE5U(|M|M5G)-(12|25|45|85)F", part):
        device, package = f"ecp5-{max(int(found[2]), 25)}f", platform.package
        serdes = f"u{found[1].lower()}-" if found[1] else ""
        package = _ECP5_PACKAGES.get(package[:2], package[:2]) + package[2:]
        options = f"--{serdes}{found[2]}k", "--package", package, "--speed", platform.speed
    elif part == GOWIN_PART:
        device, options = "gowin-gw1nr9", BOARDS["tangnano9k"].nextpnr
    else:
        raise InputError(
            f"{name}: there is no flow for {part}; there is for the iCE40 UP5K, HX8K and LP8K, "
            f"the ECP5, and {GOWIN_PART}"
        )
    board = replace(Board(name, kind, device, options, None, SLOW_BAUD), **keys)
    if (platform.default_clk, 0) not in platform_of(board).resources:
        raise InputError(f"{name}: its default_clk must be an oscillator on a pin")
    return board


def _of_table(name: str) -> Board:
    try:
        table = PinTable.model_validate(read_table(name))
    except ValidationError as error:
        raise InputError(explain(error, name)) from None
    balls = table.pins | {"rx": table.rx, "tx": table.tx}
    pins = tuple((own, re.sub(r"\b", "pin:", ball, count=1)) for own, ball in balls.items())
    platform = table.platform(name)
    writes = "flash" if table.device.lower().startswith("ice40") else "SRAM"
    return board_of(platform, name, loader=table.loader, baud=table.baud, writes=writes, pins=pins)


def platform_of(board: Board) -> Any:
    """A fresh platform. An iCEBreaker's has the LEDs and buttons of its snap-off part too."""
    kind: Any = board.platform
    if isinstance(kind, str):
        try:
            kind = pkgutil.resolve_name(f"amaranth_boards.{kind.replace('.', ':')}")
        except ModuleNotFoundError:
            missing = "amaranth-boards is missing; run: pip install amaranth-boards"
            raise ToolError(missing) from None
    try:
        platform = kind()
    except (TypeError, ValueError) as error:
        raise InputError(f"{board.name}: cannot make its platform: {error}") from None
    platform.add_resources(getattr(platform, "break_off_pmod", ()))
    return platform
