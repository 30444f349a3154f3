"""The datasheet: one HTML page that needs no other file."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from string import digits

from neurochip.bundle.result import Build
from neurochip.bundle.sources import FILES, facts_of
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.waking import COLD_RESET_CYCLES
from neurochip.html import render
from neurochip.rtl.top import Top
from neurochip.sim.simulators import simulator_version


def write_datasheet(top: Top, found: Build, folder: Path, *, preloaded: bool) -> None:
    facts = facts_of(top)
    page = render(
        "bundle/templates/datasheet.html",
        top.plan.spec.name,
        **facts,
        found=found,
        preloaded=preloaded,
        stages=[(name, plan.blocks, list(_stores(plan))) for name, plan in top.plan.stages.items()],
        simulator=simulator_version(found.cosim.simulator),
        bundle=[(name, FILES[role].note) for role, name in facts["files"].items()],
        cold_reset=COLD_RESET_CYCLES,
    )
    (folder / facts["files"]["datasheet"]).write_bytes(page.encode())


def _stores(plan: StagePlan) -> Iterator[dict[str, object]]:
    """The stores that hold anything, with numbered ones such as an automaton's taps as one."""
    held = (store for store in plan.stores.values() if store.bits)
    for name, group in groupby(held, lambda store: store.name.rstrip(digits)):
        stores = list(group)
        yield {
            "name": f"{len(stores)} × {name}" if len(stores) > 1 else stores[0].name,
            "kind": "RAM" if isinstance(stores[0], RamStore) else "registers",
            "bits": sum(store.bits for store in stores),
            "learned": stores[0].learned,
        }
