"""Requests and replies over a line that may lose, damage or repeat bytes.

The line has 8 data bits, no parity and one stop bit. The host sends a request and waits for its
reply. A request streams input words, or reads or writes one of the bus's registers. A last one,
sent on closing, gives the core back to the board's pins.

- If a request is damaged, the board runs nothing and stays silent, and the host sends it again
  after about 0.1 s. Damage passes a CRC-32 about once in 4 billion frames.
- If a reply is damaged, the host asks again. The board knows the sequence number, and repeats its
  stored reply without running the request twice.
- A board that is reset or loses power ignores the old session. After 10 s, plus an allowance for
  the core's work, the host stops with an error.
- A port that disappears, or that another program has open through this driver, is an error at once.
- After an interrupted call, the chip refuses further calls. The next host starts clean, from the
  words that the board had run.
- After an interrupted load of the state, the next host starts from a blank state unless it is given
  one.
"""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any

import serial

from neurochip.boards import FAST_BAUD, SLOW_BAUD
from neurochip.chip_spec.errors import InputError, ToolError
from neurochip.chip_spec.protocol import BODY_BYTES, OPENING, RELEASE
from neurochip.host.framing import Deframer, frame

_POLL_SECONDS = 0.02
_LATENCY_SECONDS = 0.1
_OPENING_SECONDS, _PATIENCE_SECONDS = 3.0, 10.0
_SLOWEST_CLOCK_HZ = 20_000  # A large design on a virtual board.
_BAUD_RANGE = range(300, 12_000_001)


def open_session(port: str) -> "Session":
    """Open `DEVICE` or `DEVICE@BAUD`, for this process alone."""
    device, at, baud = port.partition("@")
    if at and not (baud.isdecimal() and len(baud) < 10 and int(baud) in _BAUD_RANGE):
        raise InputError(f"{port}: give a baud rate from 300 to 12000000, as in {device}@57600")
    rates = [int(baud)] if at else [FAST_BAUD, SLOW_BAUD]
    try:
        line = serial.Serial(
            device, rates[0], timeout=_POLL_SECONDS, write_timeout=_PATIENCE_SECONDS, exclusive=True
        )
    except (OSError, ValueError) as error:
        code = getattr(error, "errno", None)
        cause = os.strerror(code) if code else error
        cause = "another program is using it" if code == errno.EAGAIN else cause
        raise ToolError(f"{device}: cannot open it as a serial port: {cause}") from None
    # An FTDI bridge otherwise holds each reply back for 16 ms. Other ports have no such setting.
    with suppress(AttributeError, NotImplementedError, ValueError):
        line.set_low_latency_mode(True)
    return Session(line, rates)


class Session:
    """One session with a board, on an open `serial.Serial`. It opens at each of `rates` in turn.

    A request is sent again until its reply comes, with the same sequence number, by which the
    board knows not to run it twice.
    """

    def __init__(self, line: Any, rates: Sequence[int]) -> None:
        self.line, self.resends, self._rates = line, 0, rates
        self._deframer = Deframer()
        self._sequence = OPENING

    def exchange(self, command: int, count: int, body: bytes, clocks: int) -> tuple[bytes, int]:
        """The reply's body, and how much of `count` was unused. The core may need `clocks`."""
        request = frame(bytes([self._sequence, command, count]) + body)
        line_seconds = (len(request) + 2 * BODY_BYTES) * 10 / self.line.baudrate
        patience = _PATIENCE_SECONDS + clocks / _SLOWEST_CLOCK_HZ
        patience = _OPENING_SECONDS if self._sequence == OPENING else patience
        deadline = monotonic() + patience + 8 * line_seconds
        wait = _LATENCY_SECONDS + line_seconds
        longest_wait = 4 * wait
        try:
            while (reply := self._try(request, wait)) is None:
                if monotonic() > deadline:
                    raise ToolError(self._silence())
                self.resends += 1
                wait = min(2 * wait, longest_wait)
                if self._sequence == OPENING:
                    self.line.baudrate = self._rates[self.resends % len(self._rates)]
        except OSError as error:
            raise ToolError(f"{self.line.port}: lost the serial port: {error}") from None
        self._sequence = self._sequence % 255 + 1
        return reply[1:-1], reply[-1]

    def close(self) -> None:
        """Give the core back to the board's pins, and close the line."""
        try:
            if self._sequence != OPENING:
                self._sequence = OPENING  # It is run even if the last request was cut short.
                with suppress(ToolError):
                    self.exchange(RELEASE, 0, b"", 0)
        finally:
            self._sequence = OPENING
            self.line.close()

    def _try(self, request: bytes, seconds: float) -> bytes | None:
        """Replies to earlier requests, which were sent more than once, are passed over."""
        self.line.write(request)
        deadline = monotonic() + seconds
        while monotonic() < deadline:
            for message in self._deframer.feed(self.line.read(self.line.in_waiting or 1)):
                if len(message) >= 2 and message[0] == self._sequence:
                    return message
        return None

    def _silence(self) -> str:
        port, rates = self.line.port, " or ".join(map(str, self._rates))
        if self._sequence == OPENING:
            return (
                f"{port}: no neurochip board answers at {rates} baud; check that it "
                f"is programmed, and give any other rate as in {port}@57600"
            )
        return (
            f"{port}: the board stopped answering; it was reset or reprogrammed, or the line is bad"
        )
