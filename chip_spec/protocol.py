"""The serial protocol's numbers, shared by the link and the host driver.

A frame is SLIP-coded (RFC 1055) and closes with the CRC-32 that zlib computes, low byte first.

    request: sequence, command, count, up to BODY_BYTES bytes
    reply:   sequence, up to BODY_BYTES bytes, how many of `count` were not used
"""

from neurochip.chip_spec.registers import INDEX_BITS
from neurochip.chip_spec.words import Layout

END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE = 0xC0, 0xDB, 0xDC, 0xDD
BODY_BYTES = 248
CRC_BYTES = 4
HEADER_BYTES = 3
OPENING = 0
"""The sequence number that starts a session. Each later request differs from the one before."""

COMMAND = Layout(index=INDEX_BITS, write=1, stream=1)
"""Read or write `count / 4` words of one register, or stream `count` bytes of input words."""
RELEASE = COMMAND.pack(write=1, stream=1)
"""Gives the core back to the board's own pins, from which any other command takes it."""


def word_bytes(layout: Layout) -> int:
    """A stream word travels as whole bytes, low byte first."""
    return -(-layout.size // 8)
