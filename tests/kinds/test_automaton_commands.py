from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.kinds.automaton.detection import calibrate
from tests.generators.automaton_cases import spec_of


def write_spec(settings):
    Path("chip.toml").write_text(f'name = "memory"\n[automaton]\n{settings}')


@pytest.mark.parametrize(
    ("file", "cue"),
    [("input.txt", "the harbour"), ("input.txt", "The harbous"), ("russian.txt", "над тихай")],
)
def test_verse_is_replayed_even_from_a_wrong_letter(cli, file, cue):
    cli("new", "verse", ".")
    assert cli("learn", "chip.toml", file, "--save", "s", "--json").json["replay"]["errors"] == 0
    rest = Path(file).read_text(encoding="utf-8")[len(cue) :]
    recalled = cli("recall", "chip.toml", "--state", "s", "--cue", cue, "--length", len(rest))
    assert recalled.out == rest + "\n"


def test_logs_says_where_each_run_went_wrong(cli):
    cli("new", "logs", ".")
    lesson = cli("learn", "chip.toml", "input.log", "--save", "s", "--json").json
    found = cli("detect", "chip.toml", "suspect.log", "--state", "s", "--json")
    assert (found.status, found.json["threshold"]) == (0, lesson["calibration"]["threshold"])
    sequences = found.json["sequences"]
    assert [(s["line"], s["anomalous"]) for s in sequences] == [(n, n > 3) for n in range(1, 9)]
    faults = [(s["position"], s["found"], s["expected"]) for s in sequences[4:7]]
    assert faults == [(11, "5", "9"), (10, "<end>", "8"), (7, "31", "9")]
    assert (sequences[7]["found"], sequences[7]["unseen"]) == ("panic", True)
    report = cli("detect", "chip.toml", "suspect.log", "--state", "s").out
    assert "line 5: ANOMALOUS at symbol 11: found '5', expected '9'" in report


def test_text_learns_as_it_reads(cli):
    cli("new", "text", ".")
    first = cli("predict", "chip.toml", "input.txt", "--save", "s", "--json").json
    again = cli("predict", "chip.toml", "input.txt", "--state", "s", "--no-learn", "--json").json
    assert round(first["accuracy"], 2) == 0.69
    assert again["accuracy"] > 0.9


@pytest.mark.parametrize("spec", ["large.toml", "replay.toml"])
def test_the_other_text_specs_learn_the_tale(cli, spec):
    cli("new", "text", ".")
    replay = cli("learn", spec, "input.txt", "--passes", 5, "--json").json["replay"]
    assert replay["errors"] < replay["checked"] / 10


def test_cosim_plays_a_file_with_its_end_marks(cli):
    write_spec("alphabet = 3\ndelays = 2\nboundaries = true")
    Path("input").write_text("0 1 2\n" * 10)
    report = cli("cosim", "chip.toml", "input", "--sim", "icarus", "--json").json
    assert (report["ticks"], report["mismatches"]) == (40, 0)


def test_predict_counts_every_symbol_of_every_line_and_no_end_mark(cli):
    write_spec('alphabet = "abc"\ndelays = 1\nboundaries = true')
    Path("input").write_text("abc\n\nabc\n")
    cli("learn", "chip.toml", "input", "--save", "s")
    result = cli("predict", "chip.toml", "input", "--state", "s", "--json").json
    assert result == {"accuracy": 1, "symbols": 6, "correct": 6, "sequences": 2}


def test_learn_says_when_the_memory_is_too_full_and_size_finds_one_that_is_not(cli, caplog):
    write_spec("alphabet = 4\ndelays = 3")
    tokens = np.random.default_rng(0).integers(4, size=150).astype(str).tolist()
    Path("input").write_text(" ".join(tokens))
    assert cli("learn", "chip.toml", "input", "--save", "full").status == 0
    assert "too full to replay" in caplog.text
    assert cli("size", "chip.toml", "--state", "full", "--json").json["overall"] == 1

    caplog.clear()
    design = cli("size", "chip.toml", "--data", "input", "-o", "enough.toml", "--json").json
    assert design["fits"]
    cli("learn", "enough.toml", "input", "--passes", design["passes"], "--save", "s")
    assert "too full" not in caplog.text
    cue, rest = tokens[: design["cue"]], tokens[design["cue"] :]
    recalled = cli("recall", "enough.toml", "--state", "s", "--cue", " ".join(cue), "--json")
    assert recalled.json["symbols"][: len(rest)] == rest


def test_a_threshold_can_be_given_or_set_from_normal_sequences(cli):
    write_spec('alphabet = "abcd"\ndelays = 3')
    # "abd" is new to two taps and "abcb" to all three.
    for name, text in {"known": "abcd\n", "normal": "abc\nabd\n", "new": "abd\nabcb\n"}.items():
        Path(name).write_text(text)
    cli("learn", "chip.toml", "known", "--save", "s")

    def flags(*options):
        found = cli("detect", "chip.toml", "new", "--state", "s", "--json", *options).json
        return [sequence["anomalous"] for sequence in found["sequences"]]

    assert flags() == [True, True]
    assert flags("--threshold", 3) == [False, True]
    assert flags("--normal", "normal", "--false-alarms", 0.5) == [True, True]
    assert flags("--normal", "normal", "--save", "s") == flags() == [False, True]


@pytest.mark.parametrize(
    ("peaks", "rate", "threshold", "false_alarms"),
    [
        ([0] * 97 + [1, 2, 5], 0, 6, 0),
        ([0] * 97 + [1, 2, 5], 0.01, 3, 1),
        ([0] * 97 + [1, 2, 5], 0.05, 1, 3),
        ([0] * 95 + [1, 2, 8, 8, 8], 0.01, 2, 4),
    ],
)
def test_the_threshold_is_the_lowest_that_keeps_the_rate(peaks, rate, threshold, false_alarms):
    found = calibrate(spec_of(alphabet=2, delays=8).automaton, np.array(peaks), rate)
    assert (found.threshold, found.false_alarms) == (threshold, false_alarms)


def test_a_verdict_spans_the_pieces_of_a_long_line(tmp_path):
    chip = neurochip.open(spec_of(alphabet="ab", delays=1))
    chip.learn("aba")
    (tmp_path / "input").write_text("ab" * 200_000 + "b\nab")
    assert [(v.line, v.position) for v in chip.detect(tmp_path / "input")] == [
        (1, 400_001),
        (2, None),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn chip.toml bad --save s", "bad, line 2: 'x' is not in the alphabet"),
        ("predict chip.toml bad --save s", "bad, line 2: 'x'"),
        ("recall chip.toml --cue a", "give --state"),
        ("recall chip.toml --state s --cue ax", "--cue, symbol 2: 'x'"),
        ("detect chip.toml good --state s --threshold 9", "from 1 to 2"),
        ("detect chip.toml good --state s --false-alarms 0.1", "needs --normal"),
        ("size chip.toml --load 0", "from 1 to"),
        ("size chip.toml --data good -o chip.toml", "will not be overwritten"),
    ],
)
def test_bad_input_exits_with_its_cause_and_keeps_the_state(cli, arguments, message):
    write_spec('alphabet = "ab"\ndelays = 2')
    Path("good").write_text("abba\n")
    Path("bad").write_text("aa\naxb\n")
    cli("learn", "chip.toml", "good", "--save", "s")
    saved, outcome = Path("s").read_bytes(), cli(*arguments.split())
    assert outcome.status == 2 and message in outcome.err
    assert Path("s").read_bytes() == saved
