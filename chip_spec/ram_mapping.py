"""Where Yosys will put a memory. It takes the cheapest of flip-flops, LUT RAM and block RAM, at
the prices of its own libraries (`share/ice40/brams.txt` and `share/lattice/`).

The quick estimate reads this too, so it imports neither Amaranth nor numpy.
"""

from typing import NamedTuple

_ROM_BIT_PRICE, _COLLISION_PRICE = 1 / 16, 8


class Mode(NamedTuple):
    """A primitive at one width. Banks can share it side by side in steps of `byte` bits."""

    kind: str
    price: int
    depth: int
    width: int
    byte: int


MODES = {  # In Yosys's order: of two at one price, it takes the first.
    "ice40": [Mode("block", 64, 4096 // width, width, 1) for width in (2, 4, 8, 16)],
    "ecp5": [
        Mode("lut", 4, 16, 4, 4),
        *(
            Mode("block", 128, 16384 >> halvings, width, min(width, 9))
            for halvings, width in enumerate((1, 2, 4, 9, 18, 36))
        ),
    ],
}


class Geometry(NamedTuple):
    """A memory as Yosys prices it. Each read port gets a copy of its own."""

    width: int
    depth: int
    read_ports: int = 1
    style: str = "auto"
    rom: bool = False
    reads_old: bool = False
    """A row that is being written reads as it was. Block RAM needs logic around it for that."""

    def mode(self, family: str) -> Mode | None:
        """The primitive that it goes to, or `None` for logic."""
        modes = [m for m in MODES[family] if self.style in ("auto", m.kind)]
        mode = min((m for m in modes if m.kind == "block" or not self.rom), key=self._price)
        as_logic = int(self.width * self.depth * (_ROM_BIT_PRICE if self.rom else 1))
        return None if self.style == "auto" and as_logic <= self._price(mode) else mode

    def banks(self, mode: Mode) -> int:
        return -(-self.depth // mode.depth)

    def banks_read(self, mode: Mode, zero_address: int) -> list[int]:
        """`zero_address` is a mask of the bits of the read address that are always 0."""
        return [bank for bank in range(self.banks(mode)) if not bank * mode.depth & zero_address]

    def stride(self, mode: Mode) -> int:
        """The columns of a primitive from the start of one bank to that of the next."""
        return self.width if self.rom else self.width + -self.width % mode.byte

    def cells(self, mode: Mode) -> int:
        """The primitives of one copy."""
        return -(-self.banks(mode) * self.stride(mode) // mode.width)

    def _price(self, mode: Mode) -> int:
        """Yosys drops the fraction of the best price so far, so half a point wins nothing."""
        banks = self.banks(mode)
        port = self.cells(mode) * mode.price + (banks - 1) * self.width / 2 + 2
        port += _COLLISION_PRICE * (self.reads_old and mode.kind == "block")
        return int(self.read_ports * port + (banks / 2 if banks > 1 and not self.rom else 0))
