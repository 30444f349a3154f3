import re

import numpy as np
import pytest
from hypothesis import given, settings

import neurochip
from neurochip.flow.proof import prove
from neurochip.rtl.formal.claims import monitors_of
from tests.generators.monitors import monitor, quantisers, wave, write_readings

STREAM = {"encoder": {"low": 15, "high": 25, "bins": 4, "outer": 2}, "score": "rise"}
STREAM |= {"window": 4, "memory": 16, "pause": 3, "warm_up": 9}
CORNERS = {
    "one event": {},
    "worst window": {"window": 8, "threshold": 6},
    "mean": {"score": "mean", "automaton": {"alphabet": 5, "delays": 1}, "threshold": 0.3},
    "calmest": {"score": "mean+calmest", "window": 4, "threshold": 5},
    "no pause": {"score": "rise", "window": 16, "memory": 2, "pause": 0, "warm_up": 0},
    "stream": STREAM,
}


@pytest.mark.parametrize("keys", CORNERS.values(), ids=CORNERS)
def test_verilog_agrees_with_the_model(keys):
    report = neurochip.cosimulate(monitor(**keys), simulator="icarus", ticks=800)
    assert (report.mismatches, report.not_verified) == (0, []), report.first_mismatch
    assert report.coverage["alarms"] > 0
    assert report.coverage["starts from a preset state"] > 0


@settings(max_examples=3)
@given(quantisers())
def test_random_quantisers_agree_with_the_model(spec):
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=600)
    assert report.mismatches == 0, report.first_mismatch


def test_watch_gives_the_same_on_the_compiled_verilog(tmp_path):
    values = wave(600)
    values[[300, 400, 401, 402, 403]], values[500] = np.nan, 90
    path, answers = write_readings(tmp_path / "in.csv", values), []
    for engine in "model", "cxxrtl":
        chip = neurochip.open(monitor(**STREAM), engine)
        chip.column = "value"
        rows = chip.watch(path)
        chip.save(tmp_path / engine)
        answers.append((rows.score.tolist(), rows.alarm.tolist(), (tmp_path / engine).read_bytes()))
    assert answers[0] == answers[1]
    assert answers[0][1][500]


def test_the_claims_of_its_own_are_proved_by_induction(monkeypatch):
    def own_claims(spec):  # Streams and links take most of the time, and have tests elsewhere.
        monitors = monitors_of(spec)
        for each in monitors:
            each.claims = [c for c in each.claims if re.search("edges|sums|alarm needs", c.name)]
        return [each for each in monitors if each.claims]

    monkeypatch.setattr("neurochip.flow.proof.monitors_of", own_claims)
    report = prove(monitor({"delays": 1}, **STREAM))
    assert report.passed
    assert [(v.method, v.cover_depth is not None) for v in report.proved] == [
        ("induction", True)
    ] * 3


def test_an_automaton_that_feeds_an_alarm_is_not_held_to_a_pace():
    """A word that replays would break that claim."""
    names = [claim.name for each in monitors_of(monitor()) for claim in each.claims]
    assert not [name for name in names if "ready returns" in name]
