"""The seeded random specs that the quick estimate is fitted on, and those that check it.

Half of each sort come from the tests' generators, which give tiny specs with every odd key. The
others have the sizes and settings that users choose, as far as they synthesise in seconds.
"""

import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.stage import Feed
from neurochip.chip_spec.stores import RamStore
from tests.generators.chips import CHAINS, random_chip
from tests.generators.choices import pick_with
from tests.generators.networks import network_table

Table = dict[str, Any]

_MOST_READ_BITS = 700
_PULSES = "filterbank", "crossings", "pixels", "levels"
_NETWORKS = "parallel", "parallel", "folded"
SORTS: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in ("parallel", "loops", "folded", "lanes", "printed", "hashed")},
    **{name: (name,) for name in (*_PULSES, "quantiser", "sensors")},
    **{
        last: tuple(f"{network}+{last}" for network in _NETWORKS)
        for last in ("listener", "controller", "classifier")
    },
    "layer": tuple(f"{encoder}+layer+classifier" for encoder in _PULSES),
    "forming": ("sensors+forming",),
    "alarm": tuple(chain for chain in CHAINS if chain.endswith("alarm")),
    "chains": tuple(chain for chain in CHAINS if chain.startswith(_PULSES) and "+" in chain),
}
"""For each sort of spec, the chains that it is drawn from."""
SORTS["bus"] = (*(name for name in SORTS if SORTS[name] == (name,)), *CHAINS[10::4])


class Dice:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def pick(self, *choices: Any) -> Any:
        return pick_with(self.rng, *choices)

    def number(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def size(self, low: int, high: int) -> int:
        """Every doubling is as likely as every other."""
        return int(math.exp(self.rng.uniform(math.log(low), math.log(high + 1))))

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def rising(self, count: int, low: int, high: int) -> list[int]:
        return sorted((low + self.rng.choice(high - low, count, replace=False)).tolist())


def sample(sort: str, seed: int) -> neurochip.Spec:
    """Seeds 0 and 1 of every four give the usual sizes."""
    dice = Dice(np.random.default_rng([zlib.crc32(sort.encode()), seed]))
    chain = dice.pick(*SORTS[sort])
    shrink = 2 if sort in ("chains", "bus") else 1
    while _is_slow(spec := _usual(dice, chain, shrink) if seed % 4 < 2 else _odd(dice, chain)):
        pass
    if sort == "bus":
        bus = {"protocol": dice.pick("axi", "axi", "wishbone"), "own_clock": dice.chance(0.25)}
        return spec.replace(bus=bus)
    return spec


def _is_slow(spec: neurochip.Spec) -> bool:
    """Whether it reads so many bits of RAM in a clock that synthesis takes long."""
    stores = [region.store for region in ChipPlan(spec).state_map.regions]
    return sum(s.width * s.read_ports for s in stores if isinstance(s, RamStore)) > _MOST_READ_BITS


def _odd(dice: Dice, chain: str) -> neurochip.Spec:
    if chain == "lanes":
        network = network_table(dice.rng, "folded") | {"lanes": dice.pick(2, 2, 3, 4)}
        for neuron in network["neurons"]:
            del neuron["synapses"][3:]
            neuron["need"] = [min(need, 3) for need in neuron["need"]]
            for synapse in neuron["synapses"]:
                synapse |= {"delay": synapse["delay"] % 16, "stretch": min(synapse["stretch"], 7)}
        return neurochip.parse({"name": "sample", "network": network})
    while chain == "loops":
        spec = random_chip("parallel", dice.number(0, 2**31))
        neurons = spec.network.neurons
        inverts = any(synapse.invert for neuron in neurons for synapse in neuron.synapses)
        if spec.network.has_feedback and inverts and any(neuron.gate for neuron in neurons):
            return spec
    return random_chip(chain, dice.number(0, 2**31))


def _usual(dice: Dice, chain: str, shrink: int) -> neurochip.Spec:
    tables: Table = {"name": "sample", "seed": dice.number(0, 999)}
    feed, kinds = Feed(()), chain.split("+")
    for kind in kinds:
        if kind in _ENCODERS:
            tables["encoder"] = {"type": kind} | _ENCODERS[kind](dice, 1 + (len(kinds) > 1))
        elif kind in _LEARNERS:
            name, draw = _LEARNERS[kind]
            tables[name] = draw(dice, feed, shrink)
        elif kinds[-1] == "controller" and not feed.names:
            tables["network"] = _grid(dice, kind)
        elif kinds[-1] in _LEARNERS:
            most = {"classifier": 160, "controller": 24, "listener": 16}[kinds[-1]] // shrink
            tables["network"] = _features(dice, kind, feed, most)
        else:
            tables["network"] = _network(dice, kind, feed, shrink)
        spec = neurochip.parse(tables)
        feed = spec.stages[-1].table.gives()
        feed = replace(feed, parts=max(stage.table.gives().parts for stage in spec.stages))
    return spec


def _filterbank(dice: Dice, shrink: int) -> Table:
    rate, bands = dice.pick(8000, 8000, 16_000, 44_100), dice.size(9, 32 // shrink)
    band_hz = [dice.size(50, 400), rate * dice.pick(0.25, 0.4, 0.45)]
    table = {"sample_rate": rate, "frame": dice.size(32, 512), "bands": bands, "band_hz": band_hz}
    for key in "slopes", "peaks", "changes":
        if dice.chance(0.4):
            aparts = dice.pick([1], [2], [1, 3], [1, 2, 4])
            table[key] = [{"apart": apart, "over": dice.number(0, 8)} for apart in aparts]
    return table


def _crossings(dice: Dice, shrink: int) -> Table:
    low, rate = dice.size(20, 1000), dice.pick(4000, 8000, 16_000, 48_000)
    table = {"tick_rate": rate, "band_hz": [low, low * dice.size(2, 16)]}
    return table | dice.pick({}, {"hysteresis": 0.7}, {"falling": "down"})


def _pixels(dice: Dice, shrink: int) -> Table:
    height, width, window = dice.size(14, 128), dice.size(14, 128), dice.number(1, 9)
    table = {"height": height, "width": width, "window": window, "regions": dice.number(2, 4)}
    table |= {key: dice.number(10, 60) for key in ("edge", "tint") if dice.chance(0.4 / shrink)}
    return table | {"levels": dice.rising(dice.size(1, 4), 20, 235)}


def _levels(dice: Dice, shrink: int) -> Table:
    bits, count = dice.pick(8, 10, 12, 12, 16), dice.number(2, 7)
    lags, top = dice.pick([], [1], [2], [1, 4], [1, 4], [2, 8]), (1 << bits) - 1
    channels = [
        {
            "column": f"c{index}",
            "levels": dice.rising(count, top // 8, top),
            "slopes": [dice.rising(count, -top // 16, top // 16) for _ in lags],
        }
        for index in range(dice.size(1, 12 // shrink**2))
    ]
    table = {"bits": bits, "lags": lags, "channels": channels, "every": dice.pick(1, 1, 2, 10)}
    return table | {"smoothing": dice.pick(0, 0, 1, 3), "parts": dice.pick(1, 1, 3), "span": 20}


def _quantiser(dice: Dice, shrink: int) -> Table:
    low, bins = dice.number(-200, 200), dice.size(4, 128 // shrink**3)
    table = {"low": low, "high": low + dice.size(20, 800), "bins": bins, "outer": dice.number(2, 9)}
    return table | dice.pick({}, {}, {"scale": 1, "bits": 12}, {"scale": 10, "bits": 16})


def _sensors(dice: Dice, shrink: int) -> Table:
    def sensor(name: str) -> Table:
        if dice.chance(0.2):
            return {"name": name, "range": [0, dice.size(1, 255)]}
        count = dice.pick(7, 15, 31, 63, 127, dice.size(3, 127))
        even = np.linspace(-1, 1, count + 2)[1:-1]
        edges = dice.pick(even, np.array(dice.rising(count, -999, 999)) / 1000, even**3)
        return {"name": name, "range": [-1, 1], "edges": edges.tolist()}

    sensors = [sensor(f"m{index}") for index in range(dice.size(1, 8 // shrink))]
    return {"sample_bits": dice.pick(8, 10, 12, 12, 16), "sensors": sensors}


def _inputs(dice: Dice, feed: Feed) -> list[str]:
    return list(feed.names) or [f"x{index}" for index in range(dice.size(2, 32))]


def _network(dice: Dice, kind: str, feed: Feed, shrink: int) -> Table:
    most = {"parallel": 128, "loops": 12}.get(kind, 1024) // shrink**2
    names, inputs = [f"n{n}" for n in range(dice.size(2, most))], _inputs(dice, feed)
    delay, stretch = dice.pick(0, 3, 7, 7, 15, 15, 31), dice.pick(1, 2, 3, 4, 4, 4, 6, 8)
    synapses = dice.pick(2, 3, 4) if kind == "lanes" else dice.pick(2, 3, 4, 4, 5, 6, 8)
    fewest, table = dice.pick(1, 2, synapses), dice.pick(0, 1, 3, 6, 13)
    loops, gates, inverts = dice.pick(0, 0, 0.1, 0.3), dice.pick(0, 0, 0.2), dice.pick(0, 0, 0.15)
    if kind == "loops":
        loops, gates, inverts = (dice.pick(0.2, 0.3, 0.5) for _ in range(3))
        inputs = inputs[: dice.number(2, 6)]
    clears, train_at = dice.pick(0, 0.5, 1, 1), dice.pick(None, None, 0, 2, 4, 8, 8, 20)

    def source() -> str:
        return dice.pick(*(names if dice.chance(loops) else inputs))

    def synapse() -> Table:
        timing = {"delay": dice.number(0, delay), "stretch": dice.number(1, stretch)}
        return {"from": source(), "invert": dice.chance(inverts)} | timing

    def neuron(name: str) -> Table:
        count = dice.number(fewest, synapses)
        later = [dice.number((count + 1) // 2, count) for _ in range(dice.number(0, table))]
        return {
            "name": name,
            "synapses": [synapse() for _ in range(count)],
            "need": sorted([dice.number(1, count) if table == 1 else count, *later], reverse=True),
            "train_at": dice.number(0, 15) if train_at is None else train_at,
            "on_fire": "clear" if dice.chance(clears) else "mask",
            "gate": source() if dice.chance(gates) else None,
        }

    network = {"inputs": inputs, "neurons": list(map(neuron, names))}
    network |= {"leak_period": dice.pick(0, 0, 0, 500)}
    network |= {"lanes": dice.pick(2, 2, 3, 4)} if kind == "lanes" else {}
    return network | {"architecture": "parallel" if kind in ("parallel", "loops") else "folded"}


def _features(dice: Dice, kind: str, feed: Feed, most: int) -> Table:
    """Random patterns, as `design` puts before a classifier."""
    synapses, large = dice.number(2, 6), kind != "parallel" and most > 50
    size = dice.size(64, 1024) if large else dice.size(4, most)
    neurons = {"template": "random", "name": "n", "size": size, "seed": dice.number(0, 999)}
    neurons |= {"synapses": synapses, "inverted": dice.number(0, synapses // 2)}
    neurons |= {"max_delay": dice.pick(1, 4, 7, 15, 40 if large else 7)}
    if kind == "layer":
        neurons |= dice.pick({}, {}, {"period": 128}, {"period": dice.size(8, 128)})
    else:
        neurons |= {"max_stretch": dice.pick(1, 1, 3), "train_at": dice.pick(0, 0, 0, 4)}
    return {
        "inputs": _inputs(dice, feed),
        "neurons": [{"train_at": 0} | neurons],
        "architecture": "parallel" if kind == "parallel" else "folded",
    }


def _grid(dice: Dice, architecture: str) -> Table:
    axes = [f"axis{k}" for k in range(dice.number(1, 3))]
    levels = [{"name": a, "column": a, "edges": list(range(dice.number(1, 5)))} for a in axes]
    return {
        "levels": levels,
        "neurons": [{"template": "grid", "name": "cell", "axes": axes}],
        "defaults": {"train_at": dice.pick(0, 0, 2)},
        "architecture": architecture,
    }


def _printed(dice: Dice, feed: Feed, shrink: int) -> Table:
    while True:
        symbols, delays = len(feed.names) or dice.size(2, 80), dice.size(1, 20)
        top, lanes = dice.pick(1, 1, 1, 2, 3, 3, 7, 15, 255), dice.pick(symbols, symbols, 8, 16)
        if min(symbols, lanes) * delays * top.bit_length() <= 400 // shrink:
            table = {"delays": delays, "weight_max": top, "age_every": dice.pick(0, 0, 0, 1024)}
            table |= {"lanes": lanes} if lanes < symbols else {}
            ends = {"alphabet": symbols, "boundaries": dice.chance(0.3)}
            return table | ({} if feed.names else ends)


def _hashed(dice: Dice, feed: Feed, shrink: int) -> Table:
    while True:
        table = _printed(dice, feed, 2 * shrink)
        if (count := table.pop("delays")) <= 6:
            break
    rows, top = dice.pick(64, 256, 1024, 2048, dice.size(100, 3000)), table["weight_max"]
    table["taps"] = [{"span": span + 2, "rows": rows} for span in range(count)]
    error = {"rule": "error", "margin": dice.number(1, top), "reward": min(dice.pick(1, 2), top)}
    return table | dice.pick({}, error, error) | {"ram": dice.pick("auto", "block")}


def _listener(dice: Dice, feed: Feed, shrink: int) -> Table:
    table = dice.pick(_printed, _hashed)(dice, feed, 2 * shrink)
    return table | {"held": dice.pick("once", "each")}


def _alarm(dice: Dice, feed: Feed, shrink: int) -> Table:
    score = dice.pick("rise", "worst", "mean+calmest", "mean")
    return {"score": score} | ({} if score == "mean" else {"window": dice.pick(1, 4, 32, 32)})


def _classifier(dice: Dice, feed: Feed, shrink: int) -> Table:
    table = {"classes": dice.size(2, 16), "lanes": dice.pick(1, 1, 2, 4, 8, 16)}
    table |= {"weight_bits": dice.pick(4, 6, 6, 8), "margin": dice.pick(2, 2, 3, 4.5)}
    table |= {"unsure_below": dice.pick(1, dice.size(10, 500))}
    return table | ({"parts": dice.pick(1, 1, 2, 4, 9)} if feed.parts == 1 else {})


def _controller(dice: Dice, feed: Feed, shrink: int) -> Table:
    images, actions = feed.names, [f"a{k}" for k in range(dice.size(2, 6))]
    return {
        "actions": actions,
        "innate": {dice.pick(*images): dice.pick(-1.0, 1.0) for _ in range(dice.pick(0, 0, 3))},
        "law": {dice.pick(*images): dice.pick(*actions) for _ in range(dice.pick(0, 0, 0, 2))},
        "images_at_once": dice.pick(1, 1, 2, 4, 4, 8),
        "memory": dice.pick(1, 2, 4, 8, 16, 32),
        "hold": dice.pick(1, 1, 8, 100),
        "horizon": dice.pick(4, 16, 32, 128),
        "look_ahead": dice.pick(1, 4, 4, 30),
        "decision_time": dice.pick([], [], [0.0, 1.0]),
        "curiosity": dice.pick(0.0, 0.0, 0.5),
        "explore": dice.pick(0.0, 0.05),
        "reward_scale": 1,
        "reward_bits": dice.pick(2, 4, 8, 12, 16, 16),
    }


def _forming(dice: Dice, feed: Feed, shrink: int) -> Table:
    bits = {n: (count - 1).bit_length() for n, count in zip(feed.names, feed.levels, strict=True)}

    def grid() -> Table:
        names = dice.rng.permutation(feed.names)[: dice.number(1, 4)].tolist()
        used = {name: dice.number(1, min(bits[name], 5)) for name in names}
        halves = {name: (1 << bits[name] - used[name]) // 2 for name in names}
        return {
            "bands": {name: 1 << count for name, count in used.items()},
            "offsets": {name: dice.number(-half, half) for name, half in halves.items()},
            "places": 1 << min(sum(used.values()), dice.number(5, 7)),
        }

    table = {"type": "forming", "grids": [grid() for _ in range(dice.size(1, 48 // shrink))]}
    table |= {"actions": dice.size(2, 6), "experience": dice.pick(256, 1024, 2048)}
    table |= {"reward_bits": dice.pick(12, 20, 21), "promise_bits": dice.pick(12, 16, 16, 21)}
    return table | dice.pick({}, {"share": False, "trace": 1, "halvings": 0, "explore": 0.0})


_ENCODERS: dict[str, Callable[[Dice, int], Table]] = {
    "filterbank": _filterbank,
    "crossings": _crossings,
    "pixels": _pixels,
    "levels": _levels,
    "quantiser": _quantiser,
    "sensors": _sensors,
}
_LEARNERS: dict[str, tuple[str, Callable[[Dice, Feed, int], Table]]] = {
    "printed": ("automaton", _printed),
    "hashed": ("automaton", _hashed),
    "listener": ("automaton", _listener),
    "alarm": ("alarm", _alarm),
    "classifier": ("classifier", _classifier),
    "controller": ("controller", _controller),
    "forming": ("controller", _forming),
}
