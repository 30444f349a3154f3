"""Small monitors, and streams and logs of our own making."""

from functools import partial

import numpy as np
from hypothesis import strategies as st

import neurochip
from tests.generators.choices import pick_with


def monitor(automaton=None, encoder=None, **alarm):
    tables = {"automaton": automaton or {"alphabet": 5, "delays": 3, "boundaries": True}}
    if encoder:
        tables = {
            "encoder": {"type": "quantiser"} | encoder,
            "automaton": automaton or {"delays": 4},
        }
    return neurochip.parse({"name": "sample", **tables, "alarm": alarm})


def alarm_table(rng, surprise_max):
    pick = partial(pick_with, rng)
    score = pick("rise", "worst", "mean+calmest", "mean")
    keys = {} if score == "mean" else {"window": 2 ** pick(*range(9))}
    if score == "rise":
        keys |= {"memory": 2 ** pick(*range(1, 11)), "jolt": int(rng.integers(surprise_max)) + 1}
        keys |= {"pause": pick(0, 1, 3, 9), "warm_up": pick(0, 1, 7, 30)}
    return {"score": score, "threshold": pick(*range(1, 9)) / 8} | keys


def quantiser_table(rng):
    low, width, bins, outer = rng.integers([-100, 1, 1, 1], [61, 61, 21, 10]).tolist()
    keys = {"type": "quantiser", "low": low, "high": low + width, "bins": bins, "outer": outer}
    return keys | pick_with(rng, {}, {"scale": 1, "bits": 8}, {"scale": 2.5, "bits": 32})


@st.composite
def alarms(draw):
    taps, rng = draw(st.integers(1, 9)), np.random.default_rng(draw(st.integers(0, 10**6)))
    return monitor({"alphabet": 6, "delays": taps}, **alarm_table(rng, taps))


@st.composite
def quantisers(draw):
    table = quantiser_table(np.random.default_rng(draw(st.integers(0, 10**6))))
    return neurochip.parse({"name": "sample", "encoder": table})


def wave(rows, seed=0, period=48, noise=0.03):
    cycle = np.sin(2 * np.pi * np.arange(rows) / period)
    return 20 + 5 * (cycle + np.random.default_rng(seed).normal(0, noise, rows))


def write_readings(path, values):
    cells = ("" if np.isnan(value) else f"{value:.4f}" for value in values)
    path.write_text("time,value\n" + "".join(f"{k},{cell}\n" for k, cell in enumerate(cells)))
    return path


def walks(count, length, seed, noise=0.0):
    """Each of 12 events leads to one of two others, or with the chance `noise` to any."""
    rng = np.random.default_rng(seed)
    steps = rng.choice([1, 5], (count, length))
    steps = np.where(rng.random(steps.shape) < noise, rng.integers(12, size=steps.shape), steps)
    steps[:, 0] = 0
    return [["open", *(f"e{n}" for n in row), "close"] for row in np.cumsum(steps, axis=1) % 12]


def write_lines(path, lines):
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return path
