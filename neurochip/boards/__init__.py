"""The boards that `bitstream` builds for."""

from dataclasses import dataclass

from neurochip.chip_spec.errors import InputError

FAST_BAUD, SLOW_BAUD = 1_000_000, 115_200
"""The rates that a host tries by itself."""
GOWIN_PART = "GW1NR-LV9QN88PC6/I5"


@dataclass(frozen=True)
class Board:
    """`platform` is its class, or names it in amaranth-boards. `loader` is its name in
    openFPGALoader, which `writes` either its "flash" or its "SRAM". `pins` are a pin table's names.
    """

    name: str
    platform: str | type
    device: str
    nextpnr: tuple[str, ...]
    loader: str | None
    baud: int = FAST_BAUD
    writes: str = "SRAM"
    pins: tuple[tuple[str, str], ...] = ()


def _ulx3s(name: str, size: int) -> Board:
    part = f"--{size}k", "--package", "CABGA381", "--speed", "6"
    # nextpnr gives a 12F all the resources of the 25F, whose die it has.
    return Board(name, f"ulx3s.ULX3S_{size}F_Platform", f"ecp5-{max(size, 25)}f", part, "ulx3s")


BOARDS = {
    board.name: board
    for board in (
        Board(
            "icebreaker",
            "icebreaker.ICEBreakerPlatform",
            "ice40-up5k",
            ("--up5k", "--package", "sg48"),
            "ice40_generic",
            writes="flash",
        ),
        _ulx3s("ulx3s", 85),
        *(_ulx3s(f"ulx3s-{size}f", size) for size in (12, 25, 45, 85)),
        Board(
            "tangnano9k",
            "tang_nano_9k.TangNano9kPlatform",
            "gowin-gw1nr9",
            ("--device", GOWIN_PART, "--vopt", "family=GW1N-9C"),
            "tangnano9k",
            SLOW_BAUD,  # Its bridge is reported to garble 1 Mbaud under Linux's serial driver.
        ),
    )
}


def board_named(name: str) -> Board:
    """A board by its name, whatever the case and the separators."""
    plain = {key.replace("-", ""): board for key, board in BOARDS.items()}
    if (key := "".join(filter(str.isalnum, name.lower()))) not in plain:
        raise InputError(
            f"unknown board {name!r}; choose from {', '.join(BOARDS)}, or give your own as "
            "FILE.toml, FILE.py:CLASS or MODULE:CLASS"
        )
    return plain[key]
