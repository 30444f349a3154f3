"""The core of a whole chip: its stages' cores, joined."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.rtl import state_port
from neurochip.rtl.core import Core
from neurochip.rtl.lib.waking import Waking
from neurochip.rtl.link import Link


class CoreChain(Core[ChipPlan]):
    """The chip's stages, and the links that pass each word from one to the next.

    Each stage is a submodule under its own name, and so are its stores. One that `wakes` is neither
    ready nor idle until its RAM works after power-up.

    With `access` it has the state port, `state`, which then also serves in place of `config_word`.
    """

    state: Any

    def __init__(self, plan: ChipPlan, *, access: bool = False, wakes: bool = False) -> None:
        super().__init__(plan, {"state": In(state_port.SIGNATURE)} if access else None)
        self.access, self.waking = access, self.add("waking", Waking()) if wakes else None
        self.stages: dict[str, Core[Any]] = {
            name: self.add(name, stage.stage.kind.load("core")(stage))
            for name, stage in plan.stages.items()
        }
        self.links = [self.add(f"{link.first.stage.name}_link", Link(link)) for link in plan.links]
        if access:
            self.port = self.add("port", state_port.StatePort(plan.state_map))
            stores = {(n, s.plan.name): s for n, core in self.stages.items() for s in core.stores()}
            for region, host in zip(plan.state_map.regions, self.port.hosts, strict=True):
                stores[region.stage, region.store.name].host = host

    def configuration(self) -> list[int]:
        """The words for `config_word` that give a core of this shape this spec's wiring."""
        return self.plan.configuration()

    def build(self, m: Module) -> None:
        *earlier, last = stages = list(self.stages.values())
        m.d.comb += [stage.forget.eq(self.forget) for stage in stages]

        rest: Core[Any] | Link = last
        for stage, link in zip(reversed(earlier), reversed(self.links), strict=True):
            wiring.connect(m, link.to_first, stage.i)
            wiring.connect(m, stage.o, link.from_first)
            wiring.connect(m, link.to_rest, rest.i)
            wiring.connect(m, rest.o, link.from_rest)
            m.d.comb += [link.first_idle.eq(stage.idle), link.rest_idle.eq(rest.idle)]
            rest = link
        wiring.connect(m, wiring.flipped(self.i), rest.i)
        wiring.connect(m, rest.o, wiring.flipped(self.o))
        m.d.comb += self.idle.eq(rest.idle)
        if self.waking:
            with m.If(~self.waking.awake):
                m.d.comb += [rest.i.valid.eq(0), self.i.ready.eq(0), self.idle.eq(0)]

        if self.access:
            wiring.connect(m, wiring.flipped(self.state), self.port.bus)
        elif self.plan.config:
            m.d.comb += [
                last.config_word.eq(self.config_word),
                last.config_write.eq(self.config_write),
            ]


def core_of(spec: Spec, *, state: State | None = None, access: bool = False) -> CoreChain:
    """The bare core, with `state` built in, and with a state port if `access` is set."""
    return CoreChain(ChipPlan(spec, state), access=access)
