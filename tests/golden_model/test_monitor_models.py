import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurochip
from neurochip.chip_spec.alarm.plan import PASSED_ON
from neurochip.chip_spec.alarm.spec import LONGEST_MEAN, ONE
from neurochip.golden_model.chain import model_of
from tests.generators.monitors import alarms, monitor, quantisers

PARTS = pytest.mark.parametrize("part", ["reference", "model"])


def alarm_of(part, **keys):
    return model_of(monitor({"alphabet": 5, "delays": 4}, **keys), part=part).stages["alarm"]


def play(model, surprises, starts=(0,), learn=True):
    count = len(surprises)
    words = dict.fromkeys(PASSED_ON, np.array(surprises))
    flags = {"start": np.isin(np.arange(count), starts), "learn": np.full(count, learn)}
    results = model.process(words | flags)
    return (results["score"] / ONE).tolist(), np.flatnonzero(results["alarm"]).tolist()


@PARTS
def test_sequence_scores_worked_by_hand(part):
    worst = alarm_of(part, window=2, threshold=3)
    assert play(worst, [2, 0, 2, 2, 0, 1], starts=[0, 5]) == ([2, 2, 2.5, 3.25, 3.25, 1], [3, 4])
    mean = alarm_of(part, score="mean", threshold=2)
    assert play(mean, [4, 0, 2, 0, 1], starts=[0, 4]) == ([4, 2, 2, 1.5, 1], [0, 1, 2])
    # The window starts as full as it can be, 8, and goes 4, 2, 4, 3.
    both = alarm_of(part, score="mean+calmest", window=2)
    assert play(both, [0, 0, 3, 1])[0] == [4, 2, 3, 3]


@PARTS
def test_a_rise_counts_over_the_sinking_peak_and_a_jolt_in_full(part):
    model = alarm_of(part, score="rise", window=1, memory=2, jolt=4, pause=0, warm_up=0)
    assert play(model, [2, 2, 0, 1, 3, 4, 4])[0] == [2, 0, 0, 0.5, 2, 4, 4]


@PARTS
def test_an_event_alarms_once_and_not_in_the_warm_up(part):
    model = alarm_of(part, score="rise", jolt=1, pause=2, warm_up=3)
    assert play(model, [4, 0, 0, 4], learn=False)[1] == []
    assert play(model, [0, 0, 0, 4, 4, 0, 4, 0, 4, 0, 0, 4])[1] == [3, 11]
    model.reset()
    assert play(model, [4])[1] == [0]
    model.reset()
    model.forget()
    assert play(model, [4])[1] == []


@PARTS
def test_a_full_mean_is_halved_and_keeps_its_value(part):
    model = alarm_of(part, score="mean")
    full = {"count": np.array([LONGEST_MEAN - 1]), "total": np.array([3 * (LONGEST_MEAN - 1)])}
    model.restore(model.state() | full)
    assert play(model, [3, 3, 3], starts=[])[0] == [3, 3, 3]
    assert model.state()["count"] == LONGEST_MEAN // 2 + 2


@settings(max_examples=60)
@given(alarms(), st.integers(0, 2**32))
def test_the_fast_alarm_is_the_reference(spec, seed):
    rng = np.random.default_rng(seed)
    fast, plain = (model_of(spec, part=part).stages["alarm"] for part in ("model", "reference"))
    for control in "reset", "forget", "state":
        surprises = rng.integers(spec.alarm.surprise_max + 1, size=200) * (rng.random(200) < 0.4)
        given = surprises, rng.integers(200, size=3), rng.random() < 0.8
        assert play(fast, *given) == play(plain, *given)
        assert fast.state() == plain.state()
        fast.restore(plain.state())
        for model in fast, plain:
            getattr(model, control)()


@given(quantisers())
def test_the_fast_quantiser_is_the_reference(spec):
    least, most = spec.encoder.sample_range
    samples = np.add.outer([least, *spec.encoder.edges, most], [-1, 0]).ravel().clip(least, most)
    fast, plain = (
        model_of(spec, part=p).process({"sample": samples}) for p in ("model", "reference")
    )
    assert fast["symbol"].tolist() == plain["symbol"].tolist()


@pytest.mark.parametrize("counts", [{}, {"scale": 10, "bits": 16}])
def test_bins_are_equal_in_the_range_and_double_beyond_it(counts):
    encoder = {"type": "quantiser", "low": 10, "high": 18, "bins": 4, "outer": 3} | counts
    chip = neurochip.open(neurochip.parse({"name": "sample", "encoder": encoder}))
    readings = [-np.inf, 3.8, 4, 7.8, 8, 9.8, 10, 11.8, 12, 18, 18.2, 20, 20.2, 24, 24.2, 1e308]
    assert chip.encode(readings).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 6, 7, 7, 8, 8, 9, 9]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"window": 3}, "alarm.window.*power of two"),
        ({"score": "mean", "window": 4}, "alarm.window.*no meaning"),
        ({"pause": 5}, "alarm.pause.*no meaning"),
        ({"score": "rise", "jolt": 4}, "alarm.jolt.*highest surprise, 3"),
        ({"threshold": 3.5}, "alarm.threshold.*highest score, 3"),
        ({"encoder": {"low": 1, "high": 1}}, "encoder.high.*above low"),
        ({"encoder": {"low": 0, "high": 1, "scale": 1}}, "encoder.bits.*go together"),
        ({"encoder": {"low": 0, "high": 128, "scale": 1, "bits": 8}}, "encoder.bits.*-128 to 127"),
    ],
)
def test_a_bad_key_is_named(keys, message):
    with pytest.raises(neurochip.InputError, match=message):
        monitor(**keys)


def test_a_state_whose_mean_would_overflow_is_refused():
    model = alarm_of("model", score="mean")
    with pytest.raises(neurochip.InputError, match="total holds a value out of range"):
        model.restore(model.state() | {"total": np.array([5]), "count": np.array([1])})
