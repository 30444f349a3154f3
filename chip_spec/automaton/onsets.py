"""The plan of an automaton that listens to a network."""

import numpy as np

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.chip_spec.automaton.spec import ListenerSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RegisterStore, Rows
from neurochip.chip_spec.words import Field, Layout


class ListenerPlan(StagePlan):
    """A clock to turn a tick into a symbol, if it has one, and then the plain automaton."""

    blocks = "Onsets", *AutomatonPlan.blocks

    def __init__(self, stage: Stage[ListenerSpec], fed: Layout) -> None:
        if stage.feeds:
            raise InputError("an [automaton] that follows a [network] must be the last stage")
        assert stage.feed
        self.automaton = automaton = stage.table
        self.addresses = stage.feed.addresses
        self.memory = memory = AutomatonPlan(stage, Layout())
        super().__init__(stage)
        self.stores = memory.stores  # One dictionary, so that `preload` reaches both.
        sounding = automaton.symbols * (automaton.held == "once")
        self.stores["onsets"] = RegisterStore("onsets", [sounding, 1], ["sounding", "starting"])

        self.word = Layout(
            **fed,
            symbol=memory.word["symbol"],
            direct=Field(1, "take `symbol` in place of the spikes, as for a cue or an end mark"),
            start=Field(1, "begin a new sequence with the next symbol"),
            replay=memory.word["replay"],
            learn=memory.word["learn"],
        )
        self.result = Layout(
            **memory.result,
            heard=Field(1, "the spikes gave a symbol; a word with no symbol has a result of zeros"),
            found=Field(automaton.symbol_bits, "that symbol"),
        )
        self.columns, self.summary = memory.columns, memory.summary
        self.latency_cycles = memory.latency_cycles + 1
        self.clocks_per_tick = memory.clocks_per_tick + 1
        self.sweep_cycles = memory.sweep_cycles

    def pack(self, state: StageState) -> Rows:
        sounding = sum(bit << at for at, bit in enumerate(state["sounding"].tolist()))
        return self.memory.pack(state) | {"onsets": [sounding, int(state["starting"][0])]}

    def unpack(self, rows: Rows) -> StageState:
        sounding, starting = rows["onsets"]
        bits = [sounding >> at & 1 for at in range(self.automaton.symbols)]
        own = {"sounding": np.array(bits, np.uint8), "starting": np.array([starting], np.uint8)}
        return self.memory.unpack(rows) | own
