"""One small spec of each core, and ways to run them beside the model."""

from pathlib import Path

import numpy as np
import tomli_w

import neurochip
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus import Control, Preset, default_stimulus

AWKWARD = '<script>alert("ы")</script> */ `x` ??/ \\'


def _neuron(name, *sources, **keys):
    synapses = [{"from": s, "delay": 2 * k, "stretch": 2} for k, s in enumerate(sources)]
    return {"name": name, "train_at": 3, "synapses": synapses, **keys}


_INPUTS = [*"abcdefgh", AWKWARD]  # With `learn`, a word spans two bytes.
_NEURONS = [
    _neuron("ab", "a", "b"),
    _neuron("нейрон", "ab", AWKWARD),
    _neuron("slow", "h", train_at=40),
]
# Its source's history takes three words of the state port.
_LONG = _NEURONS[2] | {"synapses": [{"from": "h", "delay": 70}]}
_ROOM = {"neurons": 4, "synapses": 2, "delay": 3, "stretch": 2, "count": 40, "profiles": 4}
_FOLDED = {"inputs": _INPUTS, "architecture": "folded", "capacity": _ROOM}

TABLES = {
    "parallel": {"network": {"inputs": _INPUTS, "neurons": [*_NEURONS[:2], _LONG]}},
    "folded": {"network": _FOLDED | {"neurons": _NEURONS}},
    "rewired": {"network": _FOLDED | {"neurons": [_neuron("x", "c"), _neuron("y", "d", "x")]}},
    # A row of 9 weights of 8 bits takes three words of the state port, padded to four.
    "automaton": {"automaton": {"alphabet": "abcdefghi", "delays": 2, "weight_max": 200}},
    "error rule": {"automaton": {"alphabet": "abc", "delays": 2, "weight_max": 7, "rule": "error"}},
    "controller": {
        "network": {
            "levels": [{"column": "angle", "edges": [-1, 1]}, {"column": "rate", "edges": [0]}],
            "neurons": [
                {"template": "grid", "name": "cell", "axes": ["angle", "rate"], "train_at": 0}
            ],
        },
        "controller": {
            "actions": [AWKWARD, "off", "positive"],
            **{"images_at_once": 1, "memory": 2, "look_ahead": 1, "explore": 0.2},
            **{"reward_scale": 1, "reward_bits": 4},
        },
        "environment": {"episode_steps": 20, "pilot": {}},
    },
}
CORES = ["parallel", "folded", "automaton", "controller"]


def table_of(core, bus=None):
    return {"name": "tiny", **TABLES[core], **({} if bus is None else {"bus": bus})}


def tiny(core, bus=None):
    return neurochip.parse(table_of(core, bus))


def spec_file(core, bus=None, path="chip.toml"):
    Path(path).write_text(tomli_w.dumps(table_of(core, bus)), encoding="utf-8")
    return path


def steps_of(spec, ticks, seed=0):
    """The default stimulus as a list of batches and controls, its loop closed by a model."""
    model, steps, reply = model_of(spec), [], None
    script = default_stimulus(spec, ticks, np.random.default_rng(seed))
    while True:
        try:
            step = script.send(reply)
        except StopIteration:
            return steps
        if isinstance(step, neurochip.Spec | Preset):
            reply = False
        else:
            steps.append(step)
            reply = apply(model, step)


def apply(engine, step):
    """A batch's results, or the state after a control."""
    if not isinstance(step, Control):
        return engine.process(step)
    if step is not Control.STATE:
        (engine.reset if step is Control.RESET else engine.forget)()
    return engine.state()


def words_of(spec, ticks, seed=0):
    """The stimulus's words as one batch."""
    batches = [step for step in steps_of(spec, ticks, seed) if not isinstance(step, Control)]
    return {name: np.concatenate([np.asarray(b[name]) for b in batches]) for name in batches[0]}


def part(words, start, stop):
    return {name: np.asarray(field)[start:stop] for name, field in words.items()}
