"""The datasheet: one HTML page that needs no other file."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from string import digits

from neurochip.bundle.result import Build
from neurochip.bundle.sources import FILES, facts_of
from neurochip.html import render
from neurochip.rtl.core import Core
from neurochip.rtl.lib.storage import Ram, Registers, Store
from neurochip.rtl.top import Top
from neurochip.sim.simulators import simulator_version

_STAGES = {
    "network": ["Histories", "Windows", "Sums", "Counts"],
    "automaton": ["Delay line", "Weights", "Scores", "Ranking"],
    "controller": ["Recognition", "Knowledge", "Look-ahead", "Decision"],
}


def write_datasheet(top: Top, found: Build, folder: Path, *, preloaded: bool) -> None:
    facts = facts_of(top)
    page = render(
        "bundle/templates/datasheet.html",
        top.core.spec.name,
        **facts,
        found=found,
        preloaded=preloaded,
        stages=_STAGES[top.core.spec.kind],
        stores=list(_stores(top.core)),
        simulator=simulator_version(found.cosim.simulator),
        bundle=[(facts["files"][role], file.note) for role, file in FILES.items()],
    )
    (folder / facts["files"]["datasheet"]).write_bytes(page.encode())


def _stores(core: Core) -> Iterator[dict[str, object]]:
    """The stores that hold anything, with numbered ones such as an automaton's taps as one."""
    for name, group in groupby(filter(_bits, core.stores), lambda store: store.name.rstrip(digits)):
        stores = list(group)
        yield {
            "name": f"{len(stores)} × {name}" if len(stores) > 1 else stores[0].name,
            "kind": "RAM" if isinstance(stores[0], Ram) else "registers",
            "bits": sum(map(_bits, stores)),
            "learned": stores[0].learned,
        }


def _bits(store: Store) -> int:
    return sum(map(len, store.rows)) if isinstance(store, Registers) else store.width * store.depth
