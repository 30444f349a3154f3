"""Stages that are just big enough to show a word lost, repeated, or paired with another's flags.

Each adds its input `x` to a running total, which it keeps in a store named `total`, and gives that
as its own `x`. A flag `mark` adds 3 more. So every result depends on all that came before.
"""

from types import SimpleNamespace
from typing import Literal

import numpy as np
from amaranth import Mux, Signal

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Feed, Kind, Stage, StageSpec
from neurochip.chip_spec.stores import RegisterStore
from neurochip.chip_spec.words import Layout
from neurochip.rtl.core import Core
from neurochip.rtl.formal.streams import watch_streams
from neurochip.rtl.lib.logic import delayed


class Toy(StageSpec):
    name: str
    latency: int = 1
    stalls: Literal["never", "on mark", "always"] = "never"
    rest: int = 2
    """The clocks for which a stall lowers `ready`."""
    skips: bool = False
    """Gives no tick where its total is a multiple of 4."""
    times: int = 1

    @property
    def kind(self):
        parts = {"plan": "ToyPlan", "model": "ToyModel", "core": "ToyCore", "claims": "watch"}
        unused = dict.fromkeys(("reference", "stimulus", "tally", "chip"), "")
        found = {part: f"{__name__}:{name}" for part, name in parts.items()}
        return Kind(name=self.name, follows=(), **found, **unused)

    def repeats(self, feed):
        return self.times


class ToyPlan(StagePlan):
    def __init__(self, stage, fed):
        super().__init__(stage, RegisterStore("total", [8], learned=True))
        toy = stage.table
        self.summary, self.latency_cycles = toy.name, toy.latency
        self.word = Layout(x=8, mark=1, learn=1)
        self.result = Layout(x=8, tick=1) if toy.skips else Layout(x=8)
        self.stalls_on = {"never": (), "on mark": ("mark",), "always": None}[toy.stalls]
        self.clocks_per_tick = 1 if toy.stalls == "never" else 1 + toy.rest

    def pack(self, state):
        return {"total": state["total"].tolist()}

    def unpack(self, rows):
        return {"total": np.array(rows["total"])}


class ToyModel:
    def __init__(self, stage):
        self.toy, self.total = stage.table, 0

    def process(self, words):
        given = []
        for x, mark, learn in zip(words["x"], words["mark"], words["learn"], strict=True):
            given.append((self.total + int(x) + 3 * int(mark)) % 256)
            self.total = given[-1] if learn else self.total
        x = np.array(given, int)
        return {"x": x, "tick": x % 4 != 0} if self.toy.skips else {"x": x}

    def reset(self):
        pass

    def forget(self):
        self.total = 0

    def state(self):
        return {"total": np.array([self.total])}

    def restore(self, state):
        self.total = int(state["total"][0])


class ToyCore(Core):
    def __init__(self, plan):
        super().__init__(plan)
        self.total = self.add_registers(plan.registers("total"))

    def build(self, m):
        toy, word, total = self.plan.stage.table, self.i.payload, self.total[0]
        taken, x = self.i.valid & self.i.ready, (total + word.x + 3 * word.mark)[:8]
        with m.If(self.forget | taken & word.learn):
            m.d.sync += total.eq(Mux(self.forget, 0, x))

        resting, flying = Signal(toy.rest), Signal(toy.latency)
        stalls = taken & {"never": 0, "on mark": word.mark, "always": 1}[toy.stalls]
        m.d.sync += resting.eq(Mux(stalls | self.forget, -1, resting >> 1))
        m.d.sync += flying.eq(flying << 1 | taken)
        m.d.comb += [self.i.ready.eq(~resting[0]), self.idle.eq(flying[:-1] == 0)]
        m.d.comb += self.o.valid.eq(flying[-1])
        m.d.comb += self.o.payload.x.eq(delayed(m, x, toy.latency, "x"))
        if toy.skips:
            m.d.comb += self.o.payload.tick.eq(self.o.payload.x[:2].any())


def watch(monitor, core):
    monitor.drive(core)
    watch_streams(monitor, core, None)


def chain(*keys):
    """What stands for a spec with a toy for each dictionary, and its plan."""
    stages = [
        Stage(Toy(name=f"toy{k}", **own), Feed(("x",)) if k else None, feeds=k < len(keys) - 1)
        for k, own in enumerate(keys)
    ]
    spec = SimpleNamespace(stages=stages, bus=None, name="toys")
    return spec, ChipPlan(spec)


CHAINS = {
    "streaming": ({"latency": 2}, {"latency": 3}, {}),
    "streaming up to a flag": ({"latency": 3}, {"latency": 2}, {"stalls": "on mark", "rest": 4}),
    "repeating": ({"stalls": "always"}, {"times": 3, "latency": 4}, {"times": 2, "latency": 2}),
    "skipping": ({"skips": True}, {"skips": True, "latency": 2}, {"latency": 5}),
    "all three": ({"skips": True, "latency": 2}, {"times": 2}, {"stalls": "on mark", "latency": 3}),
}
