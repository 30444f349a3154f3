"""A plan says a core's widths, timing and stores once, for the RTL, estimates and hosts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows, Store
from neurochip.chip_spec.words import Layout, Payloads, from_payloads, to_payloads


def describe_pace(clocks: int, overlapped: int | None, fewest: int | None) -> str:
    if fewest:
        return f"Clocks per tick: {fewest}, or up to {clocks} if all outputs spike at once"
    waiting = f"{overlapped}, or up to {clocks} where a word waits for an earlier one's update"
    return f"Clocks per tick: {waiting if overlapped else clocks}"


class Plan:
    """What shows at a core's ports."""

    summary: str
    """What it is, for the Verilog header."""
    word: Layout
    result: Layout
    latency_cycles: int
    """Clocks from taking a word to the (last word of its) result; a maximum unless fixed."""
    fixed_latency: bool = True
    clocks_per_tick: int = 1
    """The most clocks from one input word to the next, at the full rate."""
    overlapped_cycles: int = 0
    """If not 0, what a word that learns takes instead, unless the next needs what it changes."""
    fewest_clocks_per_tick: int | None = None
    """Where a tick takes longer the more outputs spike: the clocks of one with few spikes."""
    spacing_cycles: int = 1
    """The fewest clocks between two words that are in the core together."""
    sweep_cycles: int = 0
    """How long a reset or `forget` can keep the core busy."""
    packet_words: int = 1
    """The most words in a result. Where that is over 1, the result has a `last` field."""
    stalls_on: tuple[str, ...] | None = None
    """The flags without which a word never lowers `i.ready`; None if any word may."""
    columns: Mapping[str, Sequence[str]] = {}
    """The name of each element of an array field, or of each value of an integer one."""
    config: Layout | None = None
    """The port `config_word`, if there is one."""

    @property
    def patience_cycles(self) -> int:
        """A core that takes no word, or is not idle, for this long has hung."""
        return 2 * (self.latency_cycles + self.clocks_per_tick + self.sweep_cycles) + 64

    def encode(self, words: Words) -> Payloads:
        """Input words as `i` payloads."""
        return to_payloads(self.word, words)

    def decode(self, payloads: Payloads) -> Words:
        """Whole results from `o` payloads, in the form that the model gives them."""
        return from_payloads(self.result, payloads)

    def encode_results(self, results: Words) -> Payloads:
        """The `o` payloads that carry these results of the model: the inverse of `decode`."""
        return to_payloads(self.result, results)

    def result_ends(self, payloads: Payloads) -> NDArray[np.intp]:
        """The index of each `o` payload that completes a result."""
        if self.packet_words == 1:
            return np.arange(len(payloads))
        return np.flatnonzero(from_payloads(self.result, payloads)["last"])


class StagePlan(Plan):
    """A stage's plan. Its constructor takes the `Stage` and the result that it is fed, if any,
    and refuses what hardware cannot hold.
    """

    blocks: Sequence[str]
    """What the datasheet draws, in the order that a word passes."""

    def __init__(self, stage: Stage[Any], *stores: Store) -> None:
        self.stage = stage
        self.stores = {store.name: store for store in stores}

    def pack(self, state: StageState) -> Rows:
        """The contents of every store for a model's state. By default, each array is a store."""
        return {name: state[name].tolist() for name in self.stores}

    def unpack(self, rows: Rows) -> StageState:
        """The model's state that these contents stand for."""
        return {name: np.array(rows[name], np.int64) for name in self.stores}

    def registers(self, name: str) -> RegisterStore:
        store = self.stores[name]
        assert isinstance(store, RegisterStore)
        return store

    def ram(self, name: str) -> RamStore:
        store = self.stores[name]
        assert isinstance(store, RamStore)
        return store

    def preload(self, state: StageState) -> None:
        """Make the learned part of `state` the power-up contents."""
        rows = self.pack(state)
        for name, store in self.stores.items():
            if store.learned:
                self.stores[name] = replace(store, init=rows[name])

    def circuit_key(self) -> str:
        """Equal for all stages whose state one circuit can take."""
        return self.stage.table.model_dump_json(exclude_defaults=True) + str(
            self.stage.random_start
        )

    def configuration(self) -> list[int]:
        """The `config` words that give a circuit of the same key this stage's wiring."""
        return []
