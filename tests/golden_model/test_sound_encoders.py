import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.encoder.pcm import coefficient
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.encoder.filterbank.reference import logarithm
from neurochip.sim.stimulus.encoder.alone import raw_words
from tests.generators.sounds import (
    as_words,
    encoder,
    random_crossings,
    random_filterbank,
    sine,
    steps,
)

each_encoder = pytest.mark.parametrize("random_spec", [random_filterbank, random_crossings])


@each_encoder
def test_the_fast_model_is_the_reference(random_spec):
    pulses = 0
    for rng in map(np.random.default_rng, range(25)):
        spec = random_spec(rng)
        reference, plan = model_of(spec, part="reference"), ChipPlan(spec)
        for count in 0, 1, 300, 150:
            state = reference.state()
            fast, words = model_of(spec, plan.unpack(plan.pack(state))), raw_words(spec, count, rng)
            wanted = reference.process(words)
            np.testing.assert_equal(fast.process(words), wanted)
            np.testing.assert_equal(fast.state(), reference.state())
            pulses += int(wanted["pulses"].sum())
    assert pulses > 500


def worst_sound(spec, name, row, length):
    """Full scale, with the signs of the state's own impulse response, backwards."""
    model, response = model_of(spec), []
    for sample in 32767, *[0] * (length - 1):
        model.process(as_words([sample]))
        response.append(model.stages["encoder"].held[name][row])
    return np.where(np.array(response[::-1]) < 0, -32768, 32767)


@each_encoder
def test_no_sound_overflows_the_state(random_spec):
    """The models do not wrap, and `restore` refuses what the hardware could not hold."""
    for rng in map(np.random.default_rng, range(12)):
        spec = random_spec(rng)
        state = model_of(spec).state()["encoder"]
        for name in state.keys() & {"position", "velocity", "filters"}:
            for row in {0, 1, len(state[name]) // 2, len(state[name]) - 2, len(state[name]) - 1}:
                model = model_of(spec)
                model.process(as_words(worst_sound(spec, name, row, 400)))
                model.restore(model.state())
                assert model.state()["encoder"][name][row] > 100


@each_encoder
def test_a_pause_starts_afresh(random_spec):
    spec = random_spec(rng := np.random.default_rng(0))
    for flag in "pause", "end":
        model = model_of(spec)
        words = as_words(rng.integers(-9000, 9000, 77)) | {flag: np.arange(77) == 76}
        results = model.process(words)
        assert not results["pulses"][-1].any() and results.get("tick", [1])[-1]
        np.testing.assert_equal(model.state(), model_of(spec).state())


def test_worked_values():
    assert [logarithm(v) for v in (0, 1, 2, 3, 8, 15, 16, 1000)] == [0, 0, 8, 12, 24, 31, 32, 79]
    assert coefficient(0.3, 2) == ((1, 2), (1, 4)) and coefficient(0.875, 3) == ((1, 0), (-1, 3))


def test_a_tone_makes_a_peak_at_its_own_band():
    spec = encoder("filterbank", slopes=[], changes=[], peaks=steps((1, 10)))
    names = np.array(spec.encoder.gives().names)
    for band in range(1, 15):
        hz = 800 * (4300 / 800) ** (band / 15) - 700
        last = neurochip.open(spec).encode(sine(hz, seconds=0.256) / 4)[10]
        near = {f"peak1_10.{band + apart}" for apart in range(-2, 3)}
        assert near & set(names[last != 0]) == {f"peak1_10.{band}"}


def test_loudness_hardly_changes_the_pulses_and_silence_has_none():
    spec, rng = encoder("filterbank"), np.random.default_rng(0)
    sound = rng.normal(0, 0.05, 8000) + sine(700, seconds=1) * sine(3, seconds=1) / 2
    loud, quiet = (neurochip.open(spec).encode(sound * gain) for gain in (1, 1 / 64))
    assert loud.mean() > 0.2 and np.mean(loud != quiet) < 0.01
    assert not neurochip.open(spec).encode(np.r_[sound, np.zeros(8000)])[-20:].any()


@pytest.mark.parametrize(
    ("type", "keys", "message"),
    [
        ("filterbank", {"band_hz": [100, 3900]}, "band_hz.* 3600 Hz"),
        ("filterbank", {"bands": 8}, r"peaks\[1\].apart.* 8 bands"),
        ("filterbank", {"bands": 64, "band_hz": [100, 200]}, "bands.* too many"),
        ("filterbank", {"slopes": steps((1, 1), (1, 1))}, "twice"),
        ("filterbank", {"slopes": [], "peaks": [], "changes": []}, "no pulses"),
        ("crossings", {"sample_rate": 44_100}, "multiple of tick_rate"),
        ("crossings", {"sample_rate": 16_000, "band_hz": [7500, 7900]}, "below 7,200 Hz"),
        ("crossings", {"falling": "crossing"}, "must differ"),
    ],
)
def test_bad_tables(type, keys, message):
    with pytest.raises(neurochip.InputError, match=message):
        encoder(type, **keys)
