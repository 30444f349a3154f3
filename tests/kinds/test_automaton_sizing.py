import numpy as np
import pytest

import neurochip
from neurochip.kinds.automaton import capacity, sizing
from neurochip.kinds.automaton.corpus import Corpus
from neurochip.toolchain.devices import DEVICES
from tests.generators.automaton_cases import spec_of

UP5K = DEVICES["ice40-up5k"]


@pytest.mark.parametrize(
    ("load", "percent", "digits"), [(300, 0.34, 2), (400, 1.33, 2), (700, 15, 1)]
)
def test_capacity_of_the_printed_automaton(load, percent, digits):
    spec = spec_of(alphabet=32, delays=7)
    expected = capacity.recall_error(spec, load)
    assert (round(100 * expected.error, digits), expected.method) == (percent, "formula")
    assert capacity.measured_error(spec, load, 1_000_000) == pytest.approx(
        expected.error, abs=0.002
    )


def test_capacity_of_hashed_taps():
    spec = spec_of(alphabet=16, taps=[{"span": 10, "rows": 256}] * 4)
    expected = capacity.recall_error(spec, 1500)
    assert expected.method == "formula" and expected.error > 0.05
    assert capacity.measured_error(spec, 1500) == pytest.approx(expected.error, abs=0.003)


@pytest.mark.parametrize(
    "table", [{"delays": 3, "weight_max": 3}, {"taps": [{"span": 2, "rows": 1024}] * 3}]
)
def test_where_the_formula_does_not_hold_the_error_is_simulated(table):
    spec = spec_of(alphabet=16, **table)
    light, heavy = (capacity.recall_error(spec, load) for load in (10, 2000))
    assert light.method == "simulation" and light.error < 0.1 < 0.5 < heavy.error


def test_a_design_for_a_load_replays_it():
    design = sizing.design_for_load(spec_of(alphabet=20, delays=1), 1000, UP5K)
    symbols, chip = np.random.default_rng(3).integers(20, size=1000), neurochip.open(design.spec)
    chip.learn(symbols)
    assert np.array_equal(
        chip.recall(symbols[: design.cue], 1000 - design.cue), symbols[design.cue :]
    )
    assert neurochip.estimate(design.spec, UP5K.name, "quick").fits


def test_a_load_too_large_for_the_device_is_a_failed_check():
    with pytest.raises(neurochip.CheckFailed, match="ice40-up5k"):
        sizing.design_for_load(spec_of(alphabet=20, delays=1), 1_000_000, UP5K)


@pytest.mark.parametrize(("text", "span"), [("abcabc", 1), ("abacabac", 2), ("aaaab", 4)])
def test_shortest_context(text, span):
    passages = list(Corpus(spec_of(alphabet="abc", delays=1).automaton, [text]))
    assert sizing.shortest_context(passages) == span
