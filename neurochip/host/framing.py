"""Frames as they are on the line: SLIP coding and a CRC-32."""

import zlib

from neurochip.chip_spec import protocol
from neurochip.chip_spec.protocol import CRC_BYTES

_END, _ESCAPE = bytes([protocol.END]), bytes([protocol.ESCAPE])
_ESCAPED_END = _ESCAPE + bytes([protocol.ESCAPED_END])
_ESCAPED_ESCAPE = _ESCAPE + bytes([protocol.ESCAPED_ESCAPE])
_LONGEST_CODED = 2 * (protocol.HEADER_BYTES + protocol.BODY_BYTES + CRC_BYTES)


def frame(message: bytes) -> bytes:
    """The leading mark ends whatever was on the line before."""
    checked = message + _crc(message)
    return _END + checked.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_END, _ESCAPED_END) + _END


class Deframer:
    """Finds the sound frames in any bytes, in bounded memory."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, received: bytes) -> list[bytes]:
        """The messages of the frames that these bytes complete."""
        *finished, rest = (self._unfinished + received).split(_END)
        self._unfinished = rest[-_LONGEST_CODED:]
        plain = (c.replace(_ESCAPED_END, _END).replace(_ESCAPED_ESCAPE, _ESCAPE) for c in finished)
        parts = ((checked[:-CRC_BYTES], checked[-CRC_BYTES:]) for checked in plain)
        return [message for message, crc in parts if message and crc == _crc(message)]


def _crc(message: bytes) -> bytes:
    return zlib.crc32(message).to_bytes(CRC_BYTES, "little")
