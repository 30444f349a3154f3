"""Automata for tests: one from its table, and random ones for Hypothesis."""

import numpy as np
from hypothesis import strategies as st

import neurochip
from tests.generators.automata import random_automaton


def spec_of(seed=0, **table):
    return neurochip.parse({"name": "memory", "seed": seed, "automaton": table})


def automata():
    return st.integers(0, 10**6).map(lambda seed: random_automaton(np.random.default_rng(seed)))
