"""A board's design, compiled with CXXRTL, with its serial line, pins and microphone."""

import ctypes
import math
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurochip.chip_spec.base import suggest
from neurochip.chip_spec.board_plan import I2S_FRAME_BITS, PDM_RANGE_HZ, BoardPlan, Timing
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.toolchain.board import export_board
from neurochip.toolchain.cxxrtl import compile_library

FASTEST_LINE = 4
"""The fewest clocks a bit at which the UART still samples in mid-bit."""
BYTES_PER_CALL = 512
_WORDS_PER_CALL, _CLOCKS_PER_CALL, _CHANGES_PER_CALL = 1024, 1 << 18, 4096
_PLAIN_CLOCK_HZ = 1e6
_I2S_DIVIDER, _PDM_DIVIDER = 4, 4  # The microphone here takes a clock to answer an edge.


class Change(NamedTuple):
    """An output pin became active, or ceased to be, so long after power-up."""

    seconds: float
    pin: str
    active: bool


def slowest_timing(plan: BoardPlan) -> Timing:
    """The slowest clock that serves, so that a second takes the least work."""
    if not plan.rate:
        return plan.timing(_PLAIN_CLOCK_HZ)
    if not plan.microphone:
        return plan.timing(plan.rate * max(plan.clocks_needed, math.ceil(1000 / plan.rate)))
    if plan.microphone.type == "i2s":
        divider, decimation = _I2S_DIVIDER, I2S_FRAME_BITS
    else:
        divider, decimation = _PDM_DIVIDER, max(16, math.ceil(PDM_RANGE_HZ[0] / plan.rate))
    divider = max(divider, math.ceil(plan.clocks_needed / decimation))
    return Timing(plan.rate * divider * decimation, divider, decimation)


class CompiledBoard:
    """The board's Verilog, with its pins driven and sampled clock by clock.

    Its time passes only in `run`, `wait` and `play`.
    """

    def __init__(
        self,
        spec: Spec,
        *,
        state: State | None = None,
        clocks_per_bit: int = FASTEST_LINE,
        clock_hz: float | None = None,
    ) -> None:
        self.plan = plan = BoardPlan(ChipPlan(spec))
        self.timing = plan.timing(clock_hz) if clock_hz else slowest_timing(plan)
        verilog = export_board(spec, clocks_per_bit, self.timing, state=state)
        self._library = library = compile_library(
            verilog, Path(__file__).with_name("board_driver.cc"), list(self._defines())
        )
        library.power_up.restype, library.busy.restype = ctypes.c_void_p, ctypes.c_bool
        self._handle = ctypes.c_void_p(library.power_up(ctypes.c_int64(clocks_per_bit)))
        weakref.finalize(self, library.power_down, self._handle)
        self._unsent = b""
        self._active: set[str] = set()
        self._changes: list[Change] = []

    def _defines(self) -> Iterator[str]:
        plan = self.plan
        if plan.table.works_alone:
            yield from ("ALONE", f"SHOWN={len(plan.outputs)}")
        if microphone := plan.microphone:
            yield f"{microphone.type.upper()}={plan.input_pins.index(microphone.data)}"
            yield f"RIGHT_CHANNEL={int(microphone.channel == 'right')}"

    @property
    def busy(self) -> bool:
        return bool(self._unsent or self._library.busy(self._handle))

    def run(self, sent: bytes) -> bytes:
        """Send bytes, run on for a while unless the board comes to rest, and return its own."""
        heard = ctypes.create_string_buffer(len(sent) + BYTES_PER_CALL + 2)
        sizes = ctypes.c_int64(len(sent)), ctypes.c_int64(BYTES_PER_CALL)
        count = self._library.run(self._handle, sent, *sizes, heard)
        earlier, self._unsent = self._unsent, b""
        return earlier + heard.raw[:count]

    def drive(self, pin: str, active: bool = True) -> None:
        """Make an input pin active, or let it go. A pin that is active low is then low."""
        names = [name.lstrip("!") for name in self.plan.input_pins]
        if (name := pin.lstrip("!")) not in names:
            hint = suggest(name, names) if names else "it has none"
            raise InputError(f"{pin} is no input pin of the spec's [board]; {hint}")
        index = ctypes.c_int64(names.index(name))
        self._library.set_pin(self._handle, index, ctypes.c_bool(active))

    def wait(self, seconds: float) -> None:
        """Let time pass, in silence."""
        clocks = round(seconds * self.timing.clock_hz)
        for start in range(0, clocks, _CLOCKS_PER_CALL):
            self._live(min(_CLOCKS_PER_CALL, clocks - start), np.zeros(0, np.float32))

    def play(self, samples: ArrayLike, rate: float) -> None:
        """Let the microphone hear one channel of sound, whose full scale is 1."""
        import soxr

        if not (microphone := self.plan.microphone):
            raise InputError("the spec has no [board.microphone] to hear a sound")
        sound = np.ascontiguousarray(samples, np.float32)
        if sound.ndim != 1 or not np.isfinite(sound).all() or not 0 < rate < math.inf:
            raise InputError("a sound must be one channel of finite samples, at a rate above 0")
        clocks = self.timing.divider if microphone.type == "pdm" else self.timing.word_clocks
        wanted = self.timing.clock_hz / clocks
        stream = soxr.ResampleStream(rate, wanted, 1) if rate != wanted else None
        for start in range(0, len(sound), _WORDS_PER_CALL):
            block = sound[start : start + _WORDS_PER_CALL]
            if stream:
                block = stream.resample_chunk(block, last=start + len(block) == len(sound))
            self._live(len(block) * clocks, block)

    @property
    def active(self) -> frozenset[str]:
        """The output pins that are active now."""
        self._take_changes()
        return frozenset(self._active)

    def changes(self) -> list[Change]:
        """What the output pins have done since the last call."""
        self._take_changes()
        changes, self._changes = self._changes, []
        return changes

    def _live(self, clocks: int, sound: NDArray[np.float32]) -> None:
        heard = ctypes.create_string_buffer(clocks // (10 * FASTEST_LINE) + 2)
        values = ctypes.c_void_p(sound.ctypes.data), ctypes.c_int64(len(sound))
        count = self._library.live(self._handle, ctypes.c_int64(clocks), *values, heard)
        self._unsent += heard.raw[:count]

    def _take_changes(self) -> None:
        rows = np.zeros((_CHANGES_PER_CALL, 3), np.int64)
        room = ctypes.c_void_p(rows.ctypes.data), ctypes.c_int64(len(rows))
        while count := self._library.take_changes(self._handle, *room):
            for clock, index, level in rows[:count].tolist():
                pin = self.plan.output_pins[index].lstrip("!")
                self._changes.append(Change(clock / self.timing.clock_hz, pin, bool(level)))
                (self._active.add if level else self._active.discard)(pin)
