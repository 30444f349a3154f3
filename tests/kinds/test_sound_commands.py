import os
import threading
import tomllib

import numpy as np
import pytest
import soundfile

import neurochip
from benchmarks.harness import EXAMPLES
from neurochip.kinds.classifier.design import design
from tests.generators.sounds import encoder, sine

TONE = sine(440) / 2 + sine(1900) / 4


def test_the_speech_example_does_what_its_comments_say(cli):
    assert cli("new", "speech", ".").status == 0
    assert cli("learn", "chip.toml", "train", "--save", "s.state").status == 0
    named = cli("classify", "chip.toml", "test", "--state", "s.state", "--json").json
    assert named["accuracy"] == 1 and len(named["examples"]) == 12
    named = cli("classify", "chip.toml", "input.wav", "--state", "s.state", "--json").json
    assert named["examples"][0]["predicted"] == "left"


def test_an_answer_does_not_depend_on_the_example_before():
    chip = neurochip.open(EXAMPLES / "speech/chip.toml")
    chip.learn(EXAMPLES / "speech/train", passes=1)
    test = neurochip.Examples.read(EXAMPLES / "speech/test")
    forwards, backwards = (chip.classify(test.subset(slice(None, None, k))) for k in (1, -1))
    assert forwards.lead.tolist() == backwards.lead.tolist()[::-1]


def test_the_host_and_the_chip_find_the_same_crossings():
    tables = tomllib.loads((EXAMPLES / "tone/chip.toml").read_text())
    on_host, path = neurochip.parse(tables), EXAMPLES / "tone/input.wav"
    tables["encoder"] = {"type": "crossings"} | tables["network"].pop("sound")
    wanted = np.asarray(neurochip.open(on_host).run(path))
    assert wanted.any(axis=0).all()
    for spec, source in (neurochip.parse(tables), path), (on_host, soundfile.read(path)):
        np.testing.assert_equal(np.asarray(neurochip.open(spec).run(source))[: len(wanted)], wanted)


def pulses(source):
    return neurochip.open(encoder("filterbank")).encode(source)


def test_every_form_of_a_sound_gives_its_pulses(tmp_path):
    whole = np.rint(TONE * 32768).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", whole, 8000)
    np.save(tmp_path / "a.npy", whole)
    pairs = np.c_[whole, whole]
    forms = whole.tolist(), pairs, pairs.T, (whole, 8000), (8000, whole), whole / 32768
    wanted = pulses(whole)
    for form in *forms, tmp_path / "a.wav", str(tmp_path / "a.npy"):
        np.testing.assert_equal(pulses(form), wanted)

    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[(tmp_path / "a.wav").read_bytes()]).start()
    np.testing.assert_equal(pulses(pipe), wanted)

    soundfile.write(tmp_path / "loud.wav", TONE * 5000, 8000, "FLOAT")
    faster = sine(440, 44_100) / 2 + sine(1900, 44_100) / 4
    for form in tmp_path / "loud.wav", TONE * 5000, (faster, 44_100):
        assert np.mean(pulses(form)[3:] != wanted[3:]) < 0.04


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros(0), "must be numbers"),
        (np.zeros((99, 99)), r"shape \(99, 99\)"),
        (["a", "b", "c"], "must be numbers"),
        (np.r_[TONE, np.nan], "not finite"),
        ((TONE, 0), "rate must be above 0"),
        ((TONE, 100), "cannot hold a band from 100 Hz"),
        (np.c_[TONE, -TONE], "channels cancel"),
    ],
)
def test_bad_arrays(source, message):
    with pytest.raises(neurochip.InputError, match=message):
        pulses(source)


def test_design_follows_the_pitch_and_the_length_of_the_sounds(tmp_path):
    """Short chirps, far above what a telephone carries."""
    rng, rate = np.random.default_rng(0), 48_000
    for index in range(36):
        part, name = "train" if index < 24 else "test", ("up", "down", "level")[index % 3]
        sweep = np.linspace(-2000, 2000, rng.integers(1800, 3000)) * (1, -1, 0)[index % 3]
        chirp = np.sin(2 * np.pi * np.cumsum(rng.uniform(9000, 10_000) + sweep) / rate)
        (tmp_path / part / name).mkdir(parents=True, exist_ok=True)
        noisy = chirp * rng.uniform(0.02, 0.5) + rng.normal(0, 0.001, len(chirp))
        soundfile.write(tmp_path / part / name / f"{index}.wav", noisy, rate)
    spec = design(neurochip.Examples.read(tmp_path / "train"), "ice40-up5k").spec
    assert spec.encoder.rate == 32_000 and spec.encoder.frame == 128
    chip = neurochip.open(spec)
    chip.learn(tmp_path / "train")
    assert chip.classify(tmp_path / "test").accuracy == 1
