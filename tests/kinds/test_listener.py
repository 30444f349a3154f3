from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import neurochip
from benchmarks.automaton import melody
from benchmarks.harness import EXAMPLES
from neurochip.flow.proof import prove
from neurochip.golden_model.chain import model_of
from neurochip.rtl.formal.claims import monitors_of

WORDS = ["the", "cat", "rat", "ate", "saw"]


def relay(architecture="parallel", **automaton):
    """Each output repeats an input. They are listed in another order than the neurons."""
    neurons = [{"name": x.upper(), "train_at": 0, "synapses": [{"from": x}]} for x in "cxab"]
    network = {"inputs": list("abcx"), "neurons": neurons, "outputs": list("ABC")}
    network["architecture"] = architecture
    return neurochip.parse(
        {"name": "relay", "network": network, "automaton": {"delays": 2} | automaton}
    )


def raster(*ticks):
    return np.array([[x in tick for x in "abcx"] for tick in ticks], np.uint8)


@pytest.mark.parametrize(
    ("ticks", "once", "each"),
    [
        (["a", "", "", "x", "b"], "AB", "AB"),
        (["a", "a", "a", "", "a"], "AA", "AAAA"),
        (["bc", "", "ca"], "BA", "BA"),
        (["a", "ac", "ac", "c"], "AC", "AAAC"),
    ],
    ids=["silence", "a held spike", "two at once", "one begins under another"],
)
def test_what_ticks_mean(ticks, once, each):
    for held, symbols in ("once", once), ("each", each):
        assert neurochip.open(relay(held=held)).hear(raster(*ticks)).symbols == list(symbols)


@settings(max_examples=20)
@given(st.sampled_from(["once", "each"]), st.booleans(), st.integers(0, 2**32))
def test_the_fast_model_is_the_reference(held, boundaries, seed):
    spec, rng = relay(held=held, boundaries=boundaries), np.random.default_rng(seed)
    fast, reference = model_of(spec), model_of(spec, part="reference")
    for count in rng.integers(12, size=12):
        flags = rng.random((4, count)) < np.array([[0.1], [0.2], [0.1], [0.8]])
        words = dict(zip(("direct", "start", "replay", "learn"), flags, strict=True))
        words |= {"pulses": rng.random((count, 4)) < 0.3, "symbol": rng.integers(4, size=count)}
        np.testing.assert_equal(fast.process(words), reference.process(words))
        np.testing.assert_equal(fast.state(), reference.state())
        fast = model_of(spec, reference.state())


@pytest.mark.parametrize(
    "spec",
    [
        relay(boundaries=True),
        relay(held="each", rule="error", weight_max=5, lanes=2, age_every=3),
        relay("folded"),
    ],
    ids=["parallel", "slow", "folded"],
)
def test_the_verilog_agrees(spec):
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=400)
    assert report.mismatches == 0, report.first_mismatch
    assert report.coverage["outputs heard"] == 3


def test_the_claims_are_proved(monkeypatch):
    """Only the automaton's own: a network and a link have their tests."""
    monkeypatch.setattr("neurochip.flow.proof.monitors_of", lambda spec: monitors_of(spec)[1:2])
    report = prove(relay(delays=1))
    assert report.passed, report
    assert {finding.method for finding in report.proved} == {"induction"}
    assert any("first output whose spike begins" in f.property for f in report.proved)


@pytest.mark.parametrize("architecture", ["parallel", "folded"])
def test_words_are_sequences_of_letters_and_phrases_of_words(cli, architecture):
    neurons = "".join(
        f'{{ template = "succession", name = "{w}", over = {list(w)}, within = 1 }},' for w in WORDS
    )
    Path("chip.toml").write_text(
        f'name = "phrases"\n[network]\ninputs = {sorted(set("".join(WORDS)))}\n'
        f'architecture = "{architecture}"\ndefaults.train_at = 0\nneurons = [{neurons}]\n'
        "[automaton]\ndelays = 3\nboundaries = true\n"
    )
    Path("known").mkdir()
    Path("known/1.txt").write_text("the cat ate the rat")
    Path("known/2.txt").write_text("the rat saw the cat")
    lesson = cli("learn", "chip.toml", "known", "--save", "s.npz", "--json").json
    assert (lesson["symbols"], lesson["sequences"]) == (10, 2)
    assert cli("recall", "chip.toml", "--state", "s.npz", "--cue", "the cat").out == "ate the rat\n"

    Path("known/3.txt").write_text("the    cat ate      the rat")
    Path("known/4.txt").write_text("the rat ate the cat")
    Path("known/5.txt").write_text("eht")
    verdicts = cli("detect", "chip.toml", "known", "--state", "s.npz", "--json").json["sequences"]
    assert [verdict["anomalous"] for verdict in verdicts] == [False] * 3 + [True] * 2
    assert (verdicts[3]["found"], verdicts[3]["expected"]) == ("ate", "saw")
    assert "no output of the network spiked" in cli("learn", "chip.toml", "known/5.txt").err


def test_the_automaton_learns_only_once_the_network_has(tmp_path, caplog):
    neurons = [{"name": x.upper(), "train_at": 4, "synapses": [{"from": x}]} for x in "abc"]
    network, automaton = {"inputs": list("abc"), "neurons": neurons}, {"delays": 1}
    chip = neurochip.open(
        neurochip.parse({"name": "late", "network": network, "automaton": automaton})
    )
    (text := tmp_path / "text.txt").write_text("ab" * 2 + "a" + "c")
    chip.learn_all(text, passes=2)
    assert "not heard: C" in caplog.text
    assert chip.scores("A").tolist() == [0, 1, 0]


def test_an_alphabet_that_is_not_the_outputs_is_refused():
    with pytest.raises(neurochip.InputError, match="leave it out"):
        relay(alphabet=["B", "A", "C"])


def test_the_melody_example_does_what_it_says(cli):
    cli("new", "melody", ".")
    cli("learn", "chip.toml", "input.wav", "--save", "tune.npz")
    right, wrong = (
        cli("detect", "chip.toml", name, "--state", "tune.npz", "--json").json["sequences"][0]
        for name in ("right.wav", "wrong.wav")
    )
    assert not right["anomalous"]
    assert (wrong["position"], wrong["found"], wrong["expected"]) == (9, "F#", "G")
    recalled = cli("recall", "chip.toml", "--state", "tune.npz", "--cue", "E G").out
    assert recalled == "A A G E D C G G D C\n"
    assert cli("recall", "chip.toml", "--state", "tune.npz", "--cue", "right.wav").out == "\n"


@pytest.mark.parametrize("voice", ["no gaps", "sawtooth", "noise at 20 dB"])
def test_melody_learns_other_tunes(tmp_path, voice):
    spec, rng = neurochip.load(EXAMPLES / "melody/chip.toml"), np.random.default_rng(0)
    assert melody.trial(spec, melody.VOICES[voice], rng, tmp_path / "tune.wav") == [True] * 4


def test_the_verilog_of_melody_hears_the_notes_of_the_model(cli):
    voice = melody.Voice(beat=0.08, gap=0.04)
    soundfile.write("a.wav", melody.play([9, 9], voice, np.random.default_rng(1)), 16000)
    report = cli("cosim", EXAMPLES / "melody/chip.toml", "a.wav", "--sim", "icarus", "--json").json
    assert report["mismatches"] == 0
    assert report["coverage"]["symbols heard"] == 2
