"""What every core has: two streams, `forget`, `idle`, a stated latency and named state."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import NDArray

from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import Payloads, from_payloads, to_payloads
from neurochip.rtl import state_port
from neurochip.rtl.lib.storage import Ram, Registers, Rows, Store


class Core(wiring.Component):
    """A stream of input words in, and one result out for each, in order.

    Ports
    -----
    i
        Input words, taken when `valid` and `ready` are both high. Each has a `learn` field.
    o
        Results. There is no backpressure: take each word in the clock that `valid` is high.
    forget
        Pulse while idle, with no word offered, to erase what was learned. A reset does not
        interrupt that.
    idle
        High when every word taken before this clock has had its result and left its mark on the
        stores, and no RAM is being cleared. The stores then equal the model's state.
    state
        The state port, present only with `access=True`.

    Reset drops the words in flight, and returns histories and the random generator to their
    start. It keeps what was learned. The learned part of `state` becomes the power-up contents.

    A subclass states its timing, declares its stores with `ram` and `registers`, converts
    states with `pack` and `unpack`, and puts its logic in `build`.
    """

    _MustUse__silence = True  # Hosts make a core just to learn its layouts.

    i: stream.Interface
    o: stream.Interface
    forget: Signal
    idle: Signal
    state: Any
    config_word: Any

    summary: str
    """One line for the Verilog header."""
    latency_cycles: int
    """Clocks from taking a word to the (last word of its) result; a maximum unless fixed."""
    fixed_latency = True
    clocks_per_tick = 1
    """Clocks from one input word to the next, at the full rate."""
    sweep_cycles = 0
    """How long a reset or `forget` can keep the core busy."""
    packet_words = 1
    """The most words in a result. Where that is over 1, the payload has a `last` field."""
    notes: Mapping[str, str] = {}
    """What each payload field, and each port beyond the usual ones, means."""
    columns: Mapping[str, Sequence[str]] = {}
    """The name of each element of an array field."""

    def __init__(
        self,
        spec: Spec,
        i_layout: data.StructLayout,
        o_layout: data.StructLayout,
        *,
        state: State | None = None,
        access: bool = False,
        ports: Mapping[str, wiring.Member] | None = None,
    ) -> None:
        self.spec, self.i_layout, self.o_layout = spec, i_layout, o_layout
        self.access, self._preload = access, state
        self.stores: list[Store] = []
        self._parts: dict[str, Ram | Core] = {}
        members = {
            "i": In(stream.Signature(i_layout)),
            "o": Out(stream.Signature(o_layout, always_ready=True)),
            "forget": In(1),
            "idle": Out(1),
            **(ports or {}),
        }
        super().__init__(members | ({"state": In(state_port.SIGNATURE)} if access else {}))

    @abstractmethod
    def build(self, m: Module) -> None:
        """Add the core's logic. The RAMs and adopted cores are added already."""

    @abstractmethod
    def pack(self, state: State) -> Rows:
        """The contents of every store for a model state. May be called before any is declared."""

    @abstractmethod
    def unpack(self, rows: Rows) -> State:
        """The model state that these contents stand for."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self.access:
            m.submodules.port = state_port.state_port(self.state, self.state_map)
        for name, part in self._parts.items():
            m.submodules[name] = part
        self.build(m)
        return m

    def ram(self, name: str, width: int, depth: int, **options: Any) -> Ram:
        """Declare a `Ram`."""
        ram = self._parts[f"{name}_ram"] = Ram(name, width, depth, **self._preloaded(name, options))
        self.stores.append(ram)
        return ram

    def registers(self, name: str, widths: Sequence[int], **options: Any) -> Registers:
        """Declare `Registers`."""
        registers = Registers(name, widths, **self._preloaded(name, options))
        self.stores.append(registers)
        return registers

    def adopt(self, name: str, core: "Core") -> None:
        """Make another core a part of this one, its stores included. Their names must differ."""
        self._parts[name] = core
        self.stores += core.stores

    def _preloaded(self, name: str, options: dict[str, Any]) -> dict[str, Any]:
        if self._preload is not None and options.get("learned"):
            return options | {"init": self._preload_rows[name]}
        return options

    @cached_property
    def _preload_rows(self) -> Rows:
        assert self._preload is not None
        return self.pack(self._preload)

    @cached_property
    def state_map(self) -> state_port.StateMap:
        return state_port.StateMap(self.stores)

    @property
    def spacing_cycles(self) -> int:
        """The fewest clocks between two words that are in the core together."""
        return self.clocks_per_tick

    @property
    def patience_cycles(self) -> int:
        """A core that takes no word, or is not idle, for this long has hung."""
        return 2 * (self.latency_cycles + self.clocks_per_tick + self.sweep_cycles) + 64

    def configuration(self) -> list[int]:
        """For a core with a `config_word` port: the words that give its like this spec's wiring."""
        return []

    def encode(self, words: Words) -> Payloads:
        """Input words as `i` payloads."""
        return to_payloads(self.i_layout, words)

    def decode(self, payloads: Payloads) -> Words:
        """Whole results from `o` payloads, in the form that the model gives them."""
        return from_payloads(self.o_layout, payloads)

    def encode_results(self, results: Words) -> Payloads:
        """The `o` payloads that carry these results of the model: the inverse of `decode`."""
        return to_payloads(self.o_layout, results)

    def result_ends(self, payloads: Payloads) -> NDArray[np.intp]:
        """The index of each `o` payload that completes a result."""
        if self.packet_words == 1:
            return np.arange(len(payloads))
        return np.flatnonzero(from_payloads(self.o_layout, payloads)["last"])
