import numpy as np
import pytest

import neurochip
from neurochip.golden_model.chain import model_of
from neurochip.kinds.encoder.levels.chip import LevelsChip
from neurochip.sim.stimulus.encoder.levels import words
from tests.generators.series import random_table


def encoder(**keys):
    return neurochip.parse({"name": "e", "encoder": {"type": "levels"} | keys})


@pytest.mark.parametrize("part", ["model", "reference"])
def test_a_series_worked_by_hand(part):
    channel = {"column": "x", "levels": [6], "slopes": [[0, 3]]}
    spec = encoder(bits=4, smoothing=1, every=2, parts=2, span=2, channels=[channel])
    flags = {"quiet": [0, 0, 0, 0, 0, 1, 0, 0], "end": [0, 0, 0, 0, 0, 0, 1, 0], "learn": [0] * 8}
    samples = np.array([[4, 8, 12, 0, 0, 15, 15, 7]]).T  # Means: 4 6 9 4 2 - 9, and afresh 7.
    results = model_of(spec, part=part).process({"samples": samples} | flags)
    assert results["tick"].tolist() == [1, 0, 1, 0, 1, 1, 1, 1]
    assert results["part"].tolist() == [0, 0, 0, 0, 1, 1, 1, 0]
    shown = ["".join(map(str, row)) for row in results["pulses"]]
    assert shown == ["010", "000", "111", "000", "000", "000", "111", "110"]


@pytest.mark.parametrize("seed", range(25))
def test_the_fast_model_is_the_reference_however_it_is_cut(seed):
    rng = np.random.default_rng(seed)
    spec = encoder(**random_table(rng))
    reference, state = model_of(spec, part="reference"), None
    for count in rng.integers(0, 90, 4):
        fast, given = model_of(spec, state), words(spec, count, rng)
        np.testing.assert_equal(fast.process(given), reference.process(given))
        np.testing.assert_equal(state := fast.state(), reference.state())


def test_the_host_scales_clips_and_holds():
    spec = encoder(bits=4, rest=2, channels=[{"column": "x", "range": [-1, 2], "levels": [0]}])
    series = np.array([[np.nan, -1, 0, np.nan, 2, np.inf, -9, np.nan]])
    samples, rest = LevelsChip.read(spec.encoder, series)
    assert samples["samples"].ravel().tolist() == [8, 0, 5, 5, 15, 15, 0]
    assert rest["quiet"].tolist() == [1, 1]
    assert neurochip.open(spec).encode(series).ravel().tolist() == [1, 0, 1, 1, 1, 1, 0, 0, 0]


def test_whole_numbers_pulse_as_with_the_hosts_levels():
    values = np.random.default_rng(0).integers(0, 16, 200)
    spec = encoder(bits=4, channels=[{"column": "x", "levels": [3, 9.5]}])
    levels = [{"column": "x", "name": f"at{edge}", "at_least": edge} for edge in (3, 9.5)]
    neurons = [{"name": "n", "synapses": [{"from": "at3"}]}]
    host = neurochip.parse({"name": "h", "network": {"levels": levels, "neurons": neurons}})
    wanted = np.asarray(neurochip.read_film({"x": values}, host))
    assert wanted.any() and np.array_equal(neurochip.open(spec).encode(values), wanted)


@pytest.mark.parametrize(
    ("keys", "channel", "message"),
    [
        ({"parts": 2}, {}, "span: is required"),
        ({}, {"levels": [2, 1]}, "must rise"),
        ({}, {"levels": [1024]}, "always or never met from 0 to 1023"),
        ({}, {"levels": []}, "needs levels or slopes"),
        ({"lags": [1, 2]}, {"slopes": [[1]]}, "each of the 2 lags"),
        ({"columns": ["xx", "y"]}, {}, "did you mean 'xx'"),
    ],
)
def test_a_bad_table_is_refused(keys, channel, message):
    with pytest.raises(neurochip.InputError, match=message):
        encoder(channels=[{"column": "x", "levels": [1]} | channel], **keys)
