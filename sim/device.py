"""What the bench needs of a simulator, and how it finds state in the Verilog."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.words import Payloads
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.hierarchy import declarations

_STORE = re.compile(r"(.+?(?:__|\.))??(state_\w+)")
Cell = tuple[str, str]
"""A stage, and the `state_...` name of one of its registers or memories."""


@dataclass(frozen=True)
class Traffic:
    """All that happened at the ports in a run of clocks, counted from power-up."""

    taken_at: NDArray[np.int64]
    """The clock in which each input word was taken. It falls short if the core hung."""
    payloads: Payloads
    """`o_payload` in every clock with `o_valid` high."""
    given_at: NDArray[np.int64]
    """Those clocks."""
    end_clock: int
    fault: tuple[str, str, str] | None = None
    """A port that hung or was undefined: its name, its value and what was expected."""


class Dut(Protocol):
    """A simulated core."""

    def stream(self, payloads: Payloads, gaps: NDArray[np.int32]) -> Traffic:
        """Offer each word after its gap of idle clocks, then run until `idle`.

        During a gap the payload is the coming word inverted, which the core must ignore.
        """

    def pulse(self, port: str, doomed: Payloads) -> None:
        """Offer the `doomed` words for a clock each, then raise `rst` or `forget` for one."""

    def configure(self, words: Payloads) -> None:
        """Write each word through `config_word`, each followed by a wrong one, unwritten."""

    def peek(self, name: str, rows: int | None) -> list[int]:
        """A register (`rows` is None) or the first rows of a RAM, by its Verilog name.

        A space follows the name of an instance.
        """

    def poke(self, name: str, row: int | None, value: int) -> bool:
        """Overwrite a register (`row` is None) or a row of a RAM. False if there is none left."""


def hung(words_left: bool) -> tuple[str, str, str]:
    """The fault of a core that stopped taking words, or never came to rest."""
    return "i_ready" if words_left else "idle", "0 for ever", "1"


def state_names(
    verilog: Verilog, stages: Sequence[str], *, writable: bool = False
) -> dict[Cell, str]:
    """The path of each register and RAM of a store. A flat file has that path in the name."""
    names = {}
    for found in declarations(verilog.text, verilog.name):
        if (flat := _STORE.fullmatch(found.name)) and (found.is_register or not writable):
            parts = *found.path, *re.split(r"__|\.", flat[1] or "")
            stage = next((part for part in parts if part in stages), stages[0])
            names[stage, flat[2]] = " ".join((*found.path, found.name))
    return names
