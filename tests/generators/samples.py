"""Small specs that the tests of the common machinery share."""

import numpy as np

import neurochip
from benchmarks.mutation import cores

PAIR = """
name = "pair"

[network]
inputs = ["a", "b"]

[[network.neurons]]
name = "a_then_b"
train_at = 2
synapses = [{ from = "a", delay = 2, stretch = 3 }, { from = "b", stretch = 3 }]
"""

_CORES = cores()
SMALL = {k: _CORES[k][0] for k in ("controller", "hashed", "parallel", "printed", "folded")}
"""One spec of each network, automaton and controller, with every feature."""


def write_pair(folder, text=PAIR):
    (folder / "chip.toml").write_text(text, encoding="utf-8")
    return folder / "chip.toml"


def network(neurons, inputs="ab", **keys):
    table = {"inputs": list(inputs), "neurons": neurons} | keys
    return neurochip.parse({"name": "sample", "network": table})


def words_for(spec, ticks, seed=0):
    """Input words that any small spec takes, most of them learning."""
    rng = np.random.default_rng(seed)
    words = {"learn": rng.random(ticks) < 0.9}
    if spec.automaton:
        flags = {name: rng.random(ticks) < 0.1 for name in ("start", "replay")}
        return words | flags | {"symbol": rng.integers(spec.automaton.symbols, size=ticks)}
    words["pulses"] = (rng.random((ticks, len(spec.network.inputs))) < 0.45).astype(np.uint8)
    if spec.controller:
        flags = {name: rng.random(ticks) < 0.05 for name in ("start", "end")}
        words |= flags | {"reward": rng.integers(-2, 3, ticks)}
    return words


def assert_same(got, wanted):
    assert got.keys() == wanted.keys()
    for name in wanted:
        if isinstance(wanted[name], dict):  # A state, by stage.
            assert_same(got[name], wanted[name])
        else:
            np.testing.assert_array_equal(np.asarray(got[name]), np.asarray(wanted[name]), name)
