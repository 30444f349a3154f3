"""A random valid spec of every kind of stage and of every chain.

A chain is named by its stages, as in "levels+layer+classifier".
"""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import neurochip
from neurochip.chip_spec.stage import Feed
from tests.generators import forming, series
from tests.generators.automata import hashed_table, printed_table
from tests.generators.choices import pick_with
from tests.generators.classifiers import classifier_table
from tests.generators.controllers import controller_table
from tests.generators.monitors import alarm_table, quantiser_table
from tests.generators.networks import layer_table, network_table
from tests.generators.pictures import random_pixels
from tests.generators.sounds import random_crossings, random_filterbank

Tables = dict[str, Any]
Draw = Callable[[np.random.Generator, Feed], Tables]
"""The tables of a stage, for what the stage before it gives."""


def _network(architecture: str) -> Draw:
    return lambda rng, feed: {"network": network_table(rng, architecture, inputs=feed.names)}


def _automaton(draw: Callable[[np.random.Generator], Tables]) -> Draw:
    def tables(rng: np.random.Generator, feed: Feed) -> Tables:
        table = draw(rng)
        if feed.names:
            del table["alphabet"]
            table["boundaries"] &= not feed.symbolic
        return {"automaton": table}

    return tables


def _listener(rng: np.random.Generator, feed: Feed) -> Tables:
    table = _automaton(pick_with(rng, printed_table, hashed_table))(rng, feed)["automaton"]
    return {"automaton": table | {"held": pick_with(rng, "once", "each")}}


def _classifier(rng: np.random.Generator, feed: Feed) -> Tables:
    return {"classifier": classifier_table(rng) | ({"parts": feed.parts} if feed.parts > 1 else {})}


def _controller(rng: np.random.Generator, feed: Feed) -> Tables:
    ticks = pick_with(rng, 1, 2, 3, min(feed.depth or 1, 4))
    return {"controller": controller_table(rng, feed.names) | {"ticks": ticks}}


def _forming(*names: str) -> Draw:
    def tables(rng: np.random.Generator, feed: Feed) -> Tables:
        drawn = forming.random_table(int(rng.integers(2**32)))
        return {name: drawn[name] for name in names}

    return tables


KINDS: dict[str, Draw] = {
    "filterbank": lambda rng, _: {"encoder": random_filterbank(rng).encoder},
    "crossings": lambda rng, _: {"encoder": random_crossings(rng).encoder},
    "pixels": lambda rng, _: {"encoder": random_pixels(rng).encoder},
    "levels": lambda rng, _: {"encoder": series.random_table(rng)},
    "quantiser": lambda rng, _: {"encoder": quantiser_table(rng)},
    "sensors": _forming("encoder"),
    "parallel": _network("parallel"),
    "folded": _network("folded"),
    "layer": lambda rng, feed: {"network": layer_table(rng, feed.names)},
    "printed": _automaton(printed_table),
    "hashed": _automaton(hashed_table),
    "listener": _listener,
    "classifier": _classifier,
    "alarm": lambda rng, feed: {"alarm": alarm_table(rng, feed.surprise_max)},
    "controller": _controller,
    "forming": _forming("encoder", "controller"),  # Its grids are made for sensors of its own.
}

_PULSES = "filterbank", "crossings", "pixels", "levels"
_NETWORKS, _AUTOMATA = ("parallel", "folded"), ("printed", "hashed")
_AFTER_NETWORKS = "classifier", "listener", "controller"
CHAINS: tuple[str, ...] = (
    *(*_PULSES, "quantiser", "sensors", *_NETWORKS, *_AUTOMATA),
    *(f"{encoder}+{network}" for encoder in _PULSES for network in _NETWORKS),
    *(f"{network}+{last}" for network in _NETWORKS for last in _AFTER_NETWORKS),
    *(f"quantiser+{automaton}" for automaton in _AUTOMATA),
    *(f"{before}{automaton}+alarm" for before in ("", "quantiser+") for automaton in _AUTOMATA),
    "sensors+forming",
    *(
        f"{encoder}+{network}+{last}"
        for encoder in _PULSES
        for network in (*_NETWORKS, "layer")
        for last in _AFTER_NETWORKS
    ),
)
"""Every order of stages that a spec may have."""


def random_chip(chain: str, seed: int) -> neurochip.Spec:
    """One of `CHAINS`, small, with any of its stages' features."""
    rng = np.random.default_rng([zlib.crc32(chain.encode()), seed])
    tables: Tables = {"name": "sample", "seed": seed}
    feed = Feed(())
    for kind in chain.split("+"):
        tables |= KINDS[kind](rng, feed)
        if kind == "folded" and chain.endswith("controller"):  # It takes images in their order.
            tables["network"].get("outputs", []).sort(key=lambda name: int(name[1:]))
        spec = neurochip.parse(tables)
        feed = spec.stages[-1].table.gives()
        feed = replace(feed, parts=max(stage.table.gives().parts for stage in spec.stages))
    return spec
