from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.kinds.alarm.design.monitor import design_monitor
from neurochip.kinds.automaton import corpus
from tests.generators.monitors import monitor, walks, write_lines

ALPHABET = ["open", "close", *(f"e{n}" for n in range(12)), "<other>"]
TAPS = {"alphabet": ALPHABET, "boundaries": True, "taps": [{}, {"span": 2, "rows": 256}]}


def flagged(chip, lines):
    return np.mean([verdict.anomalous for verdict in chip.detect(lines)])


def test_a_designed_monitor_finds_one_wrong_event_and_says_where(cli):
    write_lines(Path("normal.log"), walks(600, 12, seed=0))
    suspects = walks(4, 12, seed=1)
    suspects[1][5], suspects[2][7] = suspects[1][4], "panic"
    del suspects[3][-3:]
    write_lines(Path("suspect.log"), suspects)
    assert (
        cli("design", "monitor", "normal.log", "-o", "m.toml", "--device", "ice40-up5k").status == 0
    )
    assert neurochip.estimate(neurochip.load("m.toml"), "ice40-up5k", "quick").fits
    assert cli("learn", "m.toml", "normal.log", "--save", "s.npz").status == 0
    outcome = cli("detect", "m.toml", "suspect.log", "--state", "s.npz", "--json").json
    verdicts = outcome["sequences"]
    assert [(v["line"], v["anomalous"]) for v in verdicts] == list(
        enumerate([False] + [True] * 3, 1)
    )
    assert [v["score"] >= outcome["threshold"] for v in verdicts] == [False] + [True] * 3
    assert [v["position"] for v in verdicts] == [None, 6, 8, 12]
    assert [v["found"] for v in verdicts[2:]] == ["panic", "<end>"]


def test_where_no_stretch_stands_out_the_whole_sequence_is_scored(tmp_path):
    normal = write_lines(tmp_path / "normal", walks(60, 400, seed=0, noise=0.03))
    chip = neurochip.open(design_monitor(normal, false_alarms=0.05).spec)
    assert chip.alarm.averages
    chip.learn_all(normal)
    assert flagged(chip, walks(100, 400, seed=1, noise=0.03)) <= 0.05
    assert flagged(chip, walks(50, 400, seed=2, noise=0.3)) > 0.9


@pytest.mark.parametrize("score", ["worst", "mean"])
@pytest.mark.parametrize(("count", "length"), [(1, 4000), (6, 800), (1500, 6)])
def test_the_rate_holds_on_unseen_sequences_however_few_were_learned(score, count, length):
    keys = {"window": 16} if score == "worst" else {}
    chip = neurochip.open(monitor(TAPS, score=score, false_alarms=0.02, **keys))
    lesson = chip.learn_all(walks(count, length, seed=3, noise=0.01))
    assert lesson.calibration.extrapolated == (count < 100)
    assert flagged(chip, walks(max(count, 100), length, seed=4, noise=0.01)) <= 0.02
    assert flagged(chip, walks(50, length, seed=5, noise=0.9)) > 0.8


def test_learning_the_same_lines_again_does_not_lower_the_threshold():
    chip, lines = neurochip.open(monitor(TAPS, window=4, false_alarms=0.02)), walks(300, 6, 0, 0.02)
    first = chip.learn_all(lines).calibration.threshold
    assert chip.learn_all(lines).calibration.threshold == first > 1
    assert chip.learn_all(lines[:3]).calibration is None
    assert chip.threshold == first


def test_lines_that_were_learned_cannot_set_the_threshold():
    chip, lines = neurochip.open(monitor(TAPS)), walks(30, 6, seed=0, noise=1)
    chip.learn_all(lines)
    with pytest.raises(neurochip.InputError, match="already holds all 30"):
        chip.calibrate(lines, 0.1)


def test_a_file_sorted_by_kind_keeps_a_low_threshold():
    lines = [["open", f"e{kind}", f"e{kind}", "close"] for kind in range(12) for _ in range(50)]
    chip = neurochip.open(monitor(TAPS, window=4, false_alarms=0.01))
    chip.learn_all(lines)
    assert flagged(chip, [["open", "e1", "e2", "close"]]) == 1


def test_a_strange_token_is_one_surprise_among_many_only_if_the_alphabet_has_a_stand_in():
    line = walks(1, 300, seed=1)[0]
    line[100] = "rare"
    for alphabet, anomalous in (ALPHABET, False), (ALPHABET[:-1], True):
        chip = neurochip.open(monitor(TAPS | {"alphabet": alphabet}, score="mean", threshold=0.5))
        chip.learn_all(walks(40, 300, seed=0))
        [verdict] = chip.detect([line])
        assert (verdict.anomalous, verdict.unseen, verdict.score > 0) == (
            anomalous,
            anomalous,
            True,
        )


@pytest.mark.parametrize("score", ["worst", "mean"])
def test_a_line_that_spans_passages_gets_its_own_last_score(tmp_path, monkeypatch, score):
    chip, lines = neurochip.open(monitor(TAPS, score=score)), walks(3, 400, seed=1, noise=0.05)
    chip.learn_all(walks(20, 100, seed=0))
    whole = chip.detect(lines)
    assert [v.score for v in whole] == [chip.score(line, end=True).score[-1] for line in lines]
    monkeypatch.setattr("neurochip.chip_spec.text._PIECE_LENGTH", 1 << 12)
    long = write_lines(tmp_path / "long", lines * 4)
    assert len(list(corpus.Corpus(chip.automaton, long))) > 3
    assert [(v.score, v.position) for v in chip.detect(long)] == [
        (v.score, v.position) for v in whole
    ] * 4


def test_a_csv_log_is_designed_for_and_judged_by_session(cli):
    def write(name, lines):
        rows = (f"s{k},{event}\n" for k, line in enumerate(lines) for event in line)
        Path(name).write_text("case,step\n" + "".join(rows))

    write("normal.csv", walks(300, 5, seed=0))
    write("new.csv", [walks(1, 5, seed=1)[0], ["open", "e0", "e0", "close"]])
    cli("design", "monitor", "normal.csv", "--event", "step", "-o", "m.toml")
    cli("learn", "m.toml", "normal.csv", "--save", "s.npz")
    verdicts = cli("detect", "m.toml", "new.csv", "--state", "s.npz", "--json").json["sequences"]
    assert [(v["session"], v["anomalous"]) for v in verdicts] == [("s0", False), ("s1", True)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("\n", [], "no symbols"),
        ("a b\n", ["--range", 0, 1], "--range needs --column"),
        ("t,v\n0,1\n", ["--column", "v", "--range", 2, 1], "the least reading, then the greatest"),
        ("t,v\n0,\n", ["--column", "v"], "has no readings"),
        ("".join(f"{n}.5\n" for n in range(300)), [], "readings, not events"),
    ],
    ids=range(5),
)
def test_data_that_cannot_be_designed_for_is_refused(cli, text, options, message):
    Path("data").write_text(text)
    outcome = cli("design", "monitor", "data", "-o", "m.toml", *options)
    assert (outcome.status, Path("m.toml").exists()) == (2, False)
    assert message in outcome.err
