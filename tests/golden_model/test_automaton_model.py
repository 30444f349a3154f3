import numpy as np
import pytest
from hypothesis import given, settings

import neurochip
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus import Control, Preset, default_stimulus, overlaid
from tests.generators.automaton_cases import automata, spec_of

FIELDS = "predicted", "best", "support", "surprise", "alarm"


def chip_of(**table):
    return neurochip.open(spec_of(**table))


@pytest.mark.parametrize(
    ("cue", "scores"), [("ab", [1, 0, 0, 0, 2]), ("bra", [0, 1, 3, 1, 0]), ("ada", [1, 3, 1, 2, 0])]
)
def test_worked_example(cue, scores):
    chip = chip_of(alphabet="abcdr", delays=3)
    chip.learn("abracadabra")
    assert chip.scores(cue).tolist() == scores
    assert [chip.score(cue + letter).support[-1] for letter in "abcdr"] == scores
    assert chip.probabilities(cue).tolist() == [score / sum(scores) for score in scores]


def test_the_reference_gives_the_worked_example():
    model = model_of(spec_of(alphabet="abcdr", delays=3), part="reference").stages["automaton"]
    for letter in "abracadabra":
        model.tick("abcdr".index(letter), start=0, replay=0, learn=1)
    for place, letter in enumerate("bra"):
        model.tick("abcdr".index(letter), start=place == 0, replay=0, learn=0)
    assert model.tick(1, start=0, replay=0, learn=0) == (2, 3, 1, 2, True)


def assert_same(got, expected):
    assert list(got) == list(expected)
    for name, array in got.items():
        np.testing.assert_array_equal(array, expected[name], err_msg=name, strict=True)


@settings(max_examples=80)
@given(automata())
def test_the_fast_model_follows_the_reference(spec):
    fast, reference = model_of(spec), model_of(spec, part="reference")
    script, reply = default_stimulus(spec, 400, np.random.default_rng(spec.seed)), None
    presets = 2 if spec.automaton.weight_max > 1 else 0
    for _ in range(16 + presets):  # Up to the stimulus's last batch, through resets and `forget`.
        step = script.send(reply)
        if step is Control.STATE:
            reply = fast.state()
            assert_same(reply["automaton"], reference.state()["automaton"])
            reference = model_of(spec, reply, "reference")
        elif isinstance(step, Preset):
            reply, state = True, overlaid(fast.state(), step.state)
            for model in fast, reference:
                model.restore(state)
        elif isinstance(step, Control):
            reply = None
            for model in fast, reference:
                model.reset() if step is Control.RESET else model.forget()
        else:
            reply = fast.process(step)
            assert_same(reply, reference.process(step))
    assert_same(fast.state()["automaton"], reference.state()["automaton"])


@settings(max_examples=15)
@given(spec=automata())
def test_a_restored_run_continues_bit_for_bit(spec, tmp_path_factory):
    symbols = np.random.default_rng(0).integers(spec.automaton.symbols, size=200)
    whole, path = neurochip.open(spec), tmp_path_factory.mktemp("state") / "half.npz"
    whole.learn(symbols[:101], end=False)
    whole.save(path)
    halves = [
        chip.learn(symbols[101:], resume=True) for chip in (whole, neurochip.open(spec, state=path))
    ]
    at_once = neurochip.open(spec).learn(symbols)
    for name in FIELDS:
        for half in halves:
            assert np.array_equal(getattr(half, name), getattr(at_once, name)[101:])


def test_a_tie_of_two_is_even_and_every_tied_symbol_can_win():
    chip = chip_of(alphabet="xabc", delays=1)
    assert set(chip.score("x" * 200).predicted) == {0, 1, 2, 3}
    chip.learn("xa")
    chip.learn("xc")
    counts = np.bincount(chip.score("x" * 4001).predicted[1:], minlength=4)
    assert counts[0] == counts[2] == 0
    assert abs(counts[1] - 2000) < 120


def test_counting_weights_estimate_probabilities():
    chip = chip_of(alphabet="xab", delays=1, weight_max=1000)
    chip.learn("xaxaxaxb" * 100)
    assert chip.probabilities("x").tolist() == [0, 0.75, 0.25]


def test_recall_answers_in_the_form_of_the_cue_and_stops_at_the_end_mark():
    chip = chip_of(alphabet=["open", "read", "close"], delays=2, boundaries=True)
    chip.learn("open read close")
    assert chip.recall("open", 9) == "read close"
    assert chip.recall(["open"], 9) == ["read", "close"]
    assert chip.recall([0], 1).tolist() == [1]
    assert chip.recall("", 9) == "open read close"
    with pytest.raises(neurochip.InputError, match="end=False"):
        chip.learn("read", resume=True)


def test_an_empty_call_still_starts_a_new_sequence():
    chip = chip_of(alphabet="ab", delays=1)
    chip.learn("aba")
    chip.score("")
    assert chip.score("b", resume=True).best.tolist() == [0]


@pytest.mark.parametrize("symbols", [[0, 2], [-1], [0.5], [[0, 1]], [[0], [0, 1]], "abc", 3])
def test_bad_symbols_are_refused_before_anything_is_learned(symbols):
    chip = chip_of(alphabet="ab", delays=1)
    with pytest.raises(neurochip.InputError):
        chip.learn(symbols)
    assert chip.fullness().overall == 0


@pytest.mark.parametrize(
    ("settings", "follows"),
    [({}, False), ({"age_every": 8}, True), ({"rule": "error", "weight_max": 3}, True)],
)
def test_ageing_and_the_error_rule_follow_a_stream_that_changes(settings, follows):
    chip, rng = chip_of(alphabet=16, delays=6, **settings), np.random.default_rng(1)
    for _ in range(60):
        loop = np.tile(rng.integers(16, size=24), 30)
        right = chip.learn(loop, resume=True).predicted == loop
    assert (right[-240:].mean() > 0.9) == follows
    assert (chip.fullness().overall < 0.9) == follows


def test_ageing_makes_what_no_longer_happens_unfamiliar():
    chip = chip_of(alphabet="abcd", delays=2, weight_max=3, age_every=5)
    chip.learn("ab" * 20)
    assert not chip.score("abab").alarm.any()
    chip.learn("cd" * 40)
    assert chip.score("abab").alarm[1:].all()
    assert not chip.score("cdcd").alarm.any()


def test_a_large_alphabet_is_replayed():
    chip = chip_of(alphabet=8192, taps=[{"delay": 1}, {"span": 2, "rows": 1000}])
    symbols = np.random.default_rng(2).integers(8192, size=400)
    chip.learn(symbols)
    assert np.array_equal(chip.recall(symbols[:2], 398), symbols[2:])


def test_hashes_do_not_change_between_releases():
    """Saved states depend on them."""
    automaton = spec_of(alphabet=4, taps=[{"span": 4, "rows": 16}]).automaton
    assert automaton.hash_keys == ((1, 2, 4, 8, 15, 1, 7, 9),)
