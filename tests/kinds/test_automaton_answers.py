"""Inputs that are easy to misread, and calibrations that are easy to get wrong."""

import gzip
import os
import threading
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.chip_spec import text as reader
from neurochip.chip_spec.errors import CheckFailed
from neurochip.kinds.automaton import corpus
from tests.generators.automaton_cases import spec_of

LETTERS = {"alphabet": "abcdefghijklmnopqrstuvwxyz ", "normalize": True, "delays": 4}
LOGS = {"alphabet": list(range(1, 41)), "delays": 20, "boundaries": True}
SUSPECT = ["disk ok", "ОШИБКА диска", "disk ok 500 !!!", "0000 ### ", "", "?!", "Disk, ok.", "ok"]


def chip_of(**table):
    return neurochip.open(spec_of(**table))


def random_lines(seed, count):
    rng = np.random.default_rng(seed)
    return [rng.integers(1, 41, rng.integers(8, 21)).tolist() for _ in range(count)]


@pytest.mark.parametrize("size", [3, 1 << 18])
def test_every_line_gets_a_verdict_whatever_normalize_leaves_of_it(tmp_path, monkeypatch, size):
    monkeypatch.setattr(reader, "_PIECE_LENGTH", size)
    monkeypatch.setattr(reader, "MAX_TOKEN_LENGTH", 1)
    chip = chip_of(**LETTERS, boundaries=True)
    chip.learn_all(["disk ok", "link ok"])
    (path := tmp_path / "suspect").write_text("\n".join(SUSPECT), encoding="utf-8")
    chip.reset()  # So that ties fall alike each time.
    verdicts = chip.detect(path)
    assert [v.line for v in verdicts] == [1, 2, 3, 4, 6, 7, 8]
    assert [v.line for v in verdicts if not v.anomalous] == [1, 7]
    assert (verdicts[4].found, verdicts[4].unseen) == ("?", True)
    for listed in SUSPECT, (line + "\r\n" for line in SUSPECT):
        chip.reset()
        assert chip.detect(listed) == verdicts


def test_numbers_that_were_in_the_learned_lines_are_normal():
    chip = chip_of(**LETTERS, boundaries=True)
    assert chip.learn_all(["12:00 disk ok 500"]).symbols == len(" disk ok ")
    assert not chip.detect(["7 disk ok 41, 42"])[0].anomalous


def test_a_running_text_is_judged_line_by_line(tmp_path):
    chip = chip_of(**LETTERS)
    chip.learn("one two three")
    (path := tmp_path / "input").write_text("one two\n404\nthrew\n")
    found = [(v.line, v.position, v.found) for v in chip.detect(path)]
    assert found == [(1, None, None), (2, 1, "4"), (3, 5, "w")]


def test_text_mostly_outside_the_alphabet_is_named(tmp_path, caplog):
    chip, text = chip_of(**LETTERS), "глава I. Над тихой рекой"
    (path := tmp_path / "input").write_text(text, encoding="utf-8")
    calls = (chip.learn_all, path), (chip.predict_all, [text]), (chip.learn, text)
    for call, argument in calls:
        with pytest.raises(neurochip.InputError, match="outside the alphabet: 18 of its 19"):
            call(argument)
    chip.learn_all(["2024-01-01 12:00:00 ok"])
    assert "18 of its 20 characters" in caplog.text


@pytest.mark.parametrize("form", [list, np.array, lambda row: list(map(np.int16, row))])
def test_integers_are_tokens_where_the_alphabet_lists_numbers(form):
    chip = chip_of(alphabet=[30, 1, 2, 500], delays=2, boundaries=True)
    chip.learn_all(["1 2 500 30"])
    line = form([1, 2, 500, 30])
    assert [(v.anomalous, v.found) for v in chip.detect([line, form([1, 3])])] == [
        (False, None),
        (True, "3"),
    ]
    assert chip.score(line, end=True).predicted.tolist() == [1, 2, 500, 30, 501]
    assert chip.recall(line[:1], 9).tolist() == [2, 500, 30]
    with pytest.raises(neurochip.InputError, match="symbol 2: '0' is not in the alphabet"):
        chip.learn(form([1, 0]))


def test_integers_among_words_and_beyond_a_counted_alphabet():
    chip = chip_of(alphabet=["open", 7, 0], delays=1)
    chip.learn([7, "open", 0])
    assert chip.recall([7], 2).tolist() == ["open", 0]
    assert chip_of(alphabet=3, delays=1).detect([[5]])[0].unseen


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"0 1\r\n1\r\n0 \xe9\r\n", r"line 3: not UTF-8 text \(byte 0xe9\)"),
        (b"0 1\n" * 70_000 + b"\xff", "line 70001: not UTF-8"),
        (gzip.compress(b"0 1", mtime=0), "unsupported format"),
        ("0 1".encode("utf-16-le"), "unsupported format"),
    ],
    ids=["stray byte", "in a later piece", "gzip", "utf-16"],
)
def test_what_is_not_text_is_named(tmp_path, content, message):
    (path := tmp_path / "input").write_bytes(content)
    with pytest.raises(neurochip.InputError, match=message):
        chip_of(alphabet=2, delays=1).detect(path)


def test_a_pipe_too_long_to_keep_in_memory_is_learned_as_a_file_is(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_KEPT_SYMBOLS", 10)
    monkeypatch.setattr(reader, "_PIECE_LENGTH", 2000)
    text = "".join(" ".join(map(str, line)) + "\n" for line in random_lines(0, 150))
    (tmp_path / "file").write_text(text)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    piped, filed = (
        chip_of(**LOGS, false_alarms=0.01).learn_all(path) for path in (pipe, tmp_path / "file")
    )
    assert piped == filed and piped.sequences == 150


@pytest.mark.parametrize("rule", [{}, {"rule": "error", "weight_max": 3}])
@pytest.mark.parametrize("new", [0, 30])
def test_learning_lines_again_does_not_lower_the_threshold_onto_normal_ones(rule, new):
    chip, day = chip_of(**LOGS, **rule, false_alarms=0.01), random_lines(0, 150)
    first = chip.learn_all(day).calibration
    again = chip.learn_all(day + random_lines(1, new)).calibration
    assert new or again == first
    if not rule:
        assert sum(v.anomalous for v in chip.detect(random_lines(2, 200))) <= 10


def test_learned_lines_are_refused_as_normal_ones():
    chip, day = chip_of(**LOGS), random_lines(0, 50)
    chip.learn_all(day)
    with pytest.raises(neurochip.InputError, match="already holds all 50"):
        chip.calibrate(day, 0.01)
    assert chip.calibrate(day[:1] * 50, 0.01).threshold == 1


def test_a_rate_out_of_reach_fails_the_check_and_loses_nothing(cli):
    Path("chip.toml").write_text(
        'name = "m"\n[automaton]\nalphabet = 400\ndelays = 1\nfalse_alarms = 0.01'
    )
    Path("day").write_text("".join(f"{n} {n + 1}\n" for n in range(200)))
    Path("other").write_text("9 3\n" * 5)
    learned = cli("learn", "chip.toml", "day", "--save", "s", "--json")
    assert learned.status == 1 and "cannot reach false_alarms = 0.01: 200 of 200" in learned.err
    assert learned.json["calibration"]["false_alarms"] == 200
    assert cli("detect", "chip.toml", "day", "--state", "s", "--json").json["anomalous"] == 0
    assert cli("detect", "chip.toml", "day", "--state", "s", "--normal", "other").status == 1
    with pytest.raises(CheckFailed, match="cannot reach"):
        neurochip.open("chip.toml").learn_all("day")
