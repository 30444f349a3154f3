"""The one shape of every core: words in, a result for each, and state that has names."""

from typing import Any, Protocol

from numpy.typing import NDArray

Words = dict[str, Any]
"""Field name to a value for each word: anything that `numpy.asarray` makes an array of,
with a row for each word. Every input word has a `learn` field."""

State = dict[str, NDArray[Any]]
"""Name to integer array: all that a core needs to continue bit for bit."""


class Engine(Protocol):
    """Runs a core. A golden model, compiled Verilog and a board all serve this."""

    def process(self, words: Words) -> Words:
        """Take input words and return one result for each."""

    def reset(self) -> None:
        """Return histories and the random generator to their start; keep what was learned."""

    def forget(self) -> None:
        """Erase what was learned."""

    def state(self) -> State:
        """A copy of the whole state."""

    def restore(self, state: State) -> None:
        """Continue from a state that `state` returned, on this engine or another."""
