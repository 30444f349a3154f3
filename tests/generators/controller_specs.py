"""Small controller specs that the tests share."""

import numpy as np

import neurochip
from tests.generators.controllers import random_controller

GARDEN = {
    "moore": {
        "inputs": ["wait", "water"],
        "initial": "dry",
        "sources": {"sky": {"sun": 0.75, "rain": 0.25}},
        "states": {
            "dry": {
                "transitions": [
                    {"input": "water", "to": "wet"},
                    {"when": {"sky": "rain"}, "to": "wet"},
                    {"to": "dry"},
                ]
            },
            "wet": {
                "reward": 1,
                "transitions": [
                    {"input": "water", "to": "rot"},
                    {"when": {"sky": "rain"}, "to": "wet"},
                    {"to": "dry"},
                ],
            },
            "rot": {"reward": -2, "transitions": [{"to": "dry"}]},
        },
    }
}
MAZE = {
    "rabin_scott": {
        "inputs": ["left", "right"],
        "initial": "a",
        "final": "c",
        "states": {
            "a": {
                "reward": -1,
                "transitions": [
                    {"input": "left", "to": "a", "probability": 0.75},
                    {"input": "left", "to": "b", "probability": 0.25},
                    {"input": "right", "to": "b"},
                ],
            },
            "b": {
                "reward": -1,
                "transitions": [{"input": "left", "to": "c"}, {"input": "right", "to": "a"}],
            },
            "c": {"reward": 5},
        },
    }
}


def one_image_each(names):
    """A network that recognises each input as an image of the same name in capitals."""
    neurons = [{"name": name.upper(), "synapses": [{"from": name}]} for name in names]
    return {"inputs": list(names), "defaults": {"train_at": 0}, "neurons": neurons}


def plain(names="abc", environment=None, **controller):
    table = {
        "name": "plain",
        "network": one_image_each(names),
        "controller": {"actions": ["left", "right"], "reward_scale": 1, "reliable": 1} | controller,
    }
    return neurochip.parse(table | ({"environment": environment} if environment else {}))


def random_spec(seed, architecture="parallel"):
    return random_controller(np.random.default_rng(seed), architecture)


def long_holds(spec, ticks, rng):
    """A stimulus for `plain`: holds that end by change, time, a new episode and an end."""
    a, b = [1, 0, 0], [0, 1, 0]
    pulses = np.repeat([a, b, a, b, a], [41, 3, 14, 1, 21], axis=0)
    start, learn = np.isin(np.arange(80), [0, 70]), np.ones(80, bool)
    end = np.isin(np.arange(80), [70, 77])
    rewards = rng.integers(-8, 8, 80)
    yield {"pulses": pulses, "reward": rewards, "start": start, "end": end, "learn": learn}
    return {}
