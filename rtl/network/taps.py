"""The sources' shared shift registers, as the stages of the parallel network see them."""

from collections.abc import Sequence

from amaranth import Cat, Module, Signal, Value

from neurochip.chip_spec.network.spec import NetworkSpec


class Taps:
    """Hands out parts of histories, and builds each window or delayed copy only once."""

    def __init__(
        self, m: Module, network: NetworkSpec, history: Sequence[Signal], pulses: Sequence[Value]
    ) -> None:
        self._m, self._index = m, network.source_index
        self._history, self._pulses = history, pulses
        self._windows: dict[tuple[str, int, int], Signal] = {}
        self._copies: dict[int, Signal] = {}

    def is_input(self, source: str) -> bool:
        return self._index[source] < len(self._pulses)

    def early_window(self, source: str, delay: int, stretch: int) -> Value:
        """A window on an input at *sum*, made while its pulse was being shifted in."""
        if (key := (source, delay, stretch)) not in self._windows:
            index = self._index[source]
            shifted = Cat(self._pulses[index], self._history[index])
            name = f"window_{index}_delay_{delay}_stretch_{stretch}"
            self._windows[key] = Signal(name=name, reset_less=True)
            self._m.d.sync += self._windows[key].eq(shifted[delay : delay + stretch].any())
        return self._windows[key]

    def at_fire(self, source: str, delay: int, stretch: int) -> Value:
        """The values of a source from `delay` ticks before the tick at *fire*, newest first."""
        index = self._index[source]
        history = self._history[index]
        if self.is_input(source):
            # The next tick may have been shifted in by now. Synthesis keeps only the bits read.
            if index not in self._copies:
                self._copies[index] = Signal(len(history), name=f"taps_{index}", reset_less=True)
                self._m.d.sync += self._copies[index].eq(history)
            history = self._copies[index]
        return history[delay : delay + stretch]
