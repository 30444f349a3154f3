"""A board without hardware: its design, compiled with CXXRTL, behind a pseudo-terminal."""

import ctypes
import os
import select
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Self

from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import ToolError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.state_file import state_of
from neurochip.toolchain.cxxrtl import compile_library
from neurochip.toolchain.export import export_board

FASTEST_LINE = 4
"""The fewest clocks a bit at which the UART still samples in mid-bit."""
_BYTES_PER_CALL = 512


class CompiledBoard:
    """The board's Verilog, with its `rx` and `tx` pins driven and sampled bit by bit."""

    def __init__(
        self, spec: Spec, *, state: State | None = None, clocks_per_bit: int = FASTEST_LINE
    ) -> None:
        verilog = export_board(spec, clocks_per_bit, state=state)
        self._library = library = compile_library(
            verilog, Path(__file__).with_name("board_driver.cc")
        )
        library.power_up.restype, library.busy.restype = ctypes.c_void_p, ctypes.c_bool
        self._handle = ctypes.c_void_p(library.power_up(ctypes.c_int64(clocks_per_bit)))
        weakref.finalize(self, library.power_down, self._handle)

    @property
    def busy(self) -> bool:
        return bool(self._library.busy(self._handle))

    def run(self, sent: bytes) -> bytes:
        """Send bytes, run on for a while unless the board comes to rest, and return its own."""
        heard = ctypes.create_string_buffer(len(sent) + _BYTES_PER_CALL + 2)
        sizes = ctypes.c_int64(len(sent)), ctypes.c_int64(_BYTES_PER_CALL)
        count = self._library.run(self._handle, sent, *sizes, heard)
        return heard.raw[:count]


class VirtualBoard:
    """Serves a `CompiledBoard` at the serial port `port`, from a thread, until it is closed.

    Like a real board, it keeps its state from one host to the next. Any baud rate will do.
    """

    def __init__(self, spec: Spec, *, state: State | PathLike | None = None) -> None:
        if sys.platform == "win32":
            raise ToolError("a virtual board needs a pseudo-terminal; on Windows, use WSL")
        import tty

        self._board = CompiledBoard(spec, state=state_of(state, spec))
        # Holding the host's end open too keeps the line up between hosts.
        self._line, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self._line, False)
        self.port = os.ttyname(self._host_end)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        while not self._closing.is_set():
            busy = self._board.busy
            arrived = select.select([self._line], [], [], 0 if busy else 0.05)[0]
            if arrived or busy:
                heard = self._board.run(os.read(self._line, _BYTES_PER_CALL) if arrived else b"")
                with suppress(BlockingIOError):  # A line that nobody reads loses its bytes.
                    os.write(self._line, heard)

    def wait(self) -> None:
        """Serve until closed or interrupted."""
        self._closing.wait()  # An interrupted `join` would take the thread for finished.

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            os.close(self._line)
            os.close(self._host_end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
