"""A board without hardware: its design, compiled with CXXRTL, behind a pseudo-terminal."""

import os
import select
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import ToolError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.state_file import state_of
from neurochip.sim.compiled_board import BYTES_PER_CALL, CompiledBoard


class VirtualBoard:
    """Serves a `CompiledBoard` at the serial port `port`, from a thread, until it is closed.

    Like a real board, it keeps its state from one host to the next. Any baud rate will do.
    `clock_hz` sets its pins' dividers, which are otherwise the least that serve.
    """

    def __init__(
        self, spec: Spec, *, state: State | PathLike | None = None, clock_hz: float | None = None
    ) -> None:
        if sys.platform == "win32":
            raise ToolError("a virtual board needs a pseudo-terminal; on Windows, use WSL")
        import tty

        self._board = CompiledBoard(spec, state=state_of(state, spec), clock_hz=clock_hz)
        # Holding the host's end open too keeps the line up between hosts.
        self._line, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self._line, False)
        self.port = os.ttyname(self._host_end)
        self._closing, self._turn = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        while not self._closing.is_set():
            busy = self._board.busy
            arrived = select.select([self._line], [], [], 0 if busy else 0.05)[0]
            if arrived or busy:
                sent = os.read(self._line, BYTES_PER_CALL) if arrived else b""
                with self._turn:
                    heard = self._board.run(sent)
                with suppress(BlockingIOError):  # A line that nobody reads loses its bytes.
                    os.write(self._line, heard)

    @contextmanager
    def pins(self) -> Iterator[CompiledBoard]:
        """The board itself, to drive its pins and play it sound. Meanwhile a host must wait."""
        with self._turn:
            yield self._board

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
