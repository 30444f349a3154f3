"""The one shape of every core: words in, a result for each, and state that has names."""

from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

Words = dict[str, Any]
"""Field name to a value for each word: anything that `numpy.asarray` makes an array of,
with a row for each word. Every input word has a `learn` field."""

StageState = dict[str, NDArray[Any]]
"""Name to integer array: all that a stage needs to continue bit for bit."""

State = dict[str, StageState]
"""A chip's state, by stage."""

TICK = "tick"
"""A stage that gives fewer ticks than it takes words has this field in its result. Where it is 0,
the later stages do not see the word, and the chip's result is all zeros."""

_Kept = TypeVar("_Kept")


class Machine(Protocol[_Kept]):
    def process(self, words: Words) -> Words:
        """Take input words and return one result for each."""

    def reset(self) -> None:
        """Return histories and the random generator to their start; keep what was learned."""

    def forget(self) -> None:
        """Erase what was learned."""

    def state(self) -> _Kept:
        """A copy of the whole state."""

    def restore(self, state: _Kept) -> None:
        """Continue from a state that `state` returned, here or on another engine."""


Model = Machine[StageState]
"""Runs one stage."""

Engine = Machine[State]
"""Runs a chip. The golden models, compiled Verilog and a board all serve this."""
