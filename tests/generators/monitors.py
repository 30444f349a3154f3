"""Small monitors, and streams and logs of our own making."""

import numpy as np
from hypothesis import strategies as st

import neurochip


def monitor(automaton=None, encoder=None, **alarm):
    tables = {"automaton": automaton or {"alphabet": 5, "delays": 3, "boundaries": True}}
    if encoder:
        tables = {
            "encoder": {"type": "quantiser"} | encoder,
            "automaton": automaton or {"delays": 4},
        }
    return neurochip.parse({"name": "sample", **tables, "alarm": alarm})


@st.composite
def alarms(draw):
    score = draw(st.sampled_from(["rise", "worst", "mean+calmest", "mean"]))
    taps = draw(st.integers(1, 9))
    keys = {} if score == "mean" else {"window": 2 ** draw(st.integers(0, 8))}
    if score == "rise":
        keys |= {"memory": 2 ** draw(st.integers(1, 10)), "jolt": draw(st.integers(1, taps))}
        keys |= {"pause": draw(st.integers(0, 9)), "warm_up": draw(st.integers(0, 30))}
    threshold = draw(st.integers(1, 8)) / 8
    return monitor({"alphabet": 6, "delays": taps}, score=score, threshold=threshold, **keys)


@st.composite
def quantisers(draw):
    low, width = draw(st.integers(-100, 60)), draw(st.integers(1, 60))
    keys = {"low": low, "high": low + width, "bins": draw(st.integers(1, 20))}
    keys |= {"outer": draw(st.integers(1, 9))}
    keys |= draw(st.sampled_from([{}, {"scale": 1, "bits": 8}, {"scale": 2.5, "bits": 32}]))
    return neurochip.parse({"name": "sample", "encoder": {"type": "quantiser"} | keys})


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
