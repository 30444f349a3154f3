import json
import os
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.formats import log_templates, logs

NORMAL = ["open", "read", "write", "close"]
TABLE = 'name = "jobs"\n[automaton]\ndelays = 2\nboundaries = true\n'
EVENTS = TABLE + f"alphabet = {NORMAL}\n"
RAW = TABLE + "alphabet = 15\nlog = { raw = true, pattern = 'job=(\\w+)' }\n"
MESSAGES = {
    "open": "INFO intake: accepted job={job} for user {user} from 10.0.{n}.7",
    "read": "INFO worker: job={job} step started on the main queue",
    "write": "INFO worker: job={job} step finished on the main queue",
    "fail": "INFO worker: job={job} step failed on the main queue",
    "close": "INFO intake: closed job={job} after {n} ms",
}


def interleaved(sessions, seed=0):
    """(session, event) rows, shuffled but for the order within each session."""
    turns = [name for name, events in sessions.items() for _ in events]
    left = {name: iter(events) for name, events in sessions.items()}
    return [(name, next(left[name])) for name in np.random.default_rng(seed).permutation(turns)]


def write_table(path, rows, header="time,Session ID,event_type"):
    lines = [f"{n},{session},{event}" for n, (session, event) in enumerate(rows)]
    Path(path).write_text("\n".join([header, *lines]) + "\n")


def write_raw(path, rows, day="Jan 30"):
    rng = np.random.default_rng(len(day))
    with Path(path).open("w") as file:
        for n, (job, event) in enumerate(rows):
            user = "".join(rng.choice(list("klmnopqrs"), 6))
            message = MESSAGES[event].format(job=job, user=user, n=rng.integers(999))
            print(f"{day} 10:{n // 60:02}:{n % 60:02} {message}", file=file)


TRAINING = interleaved({f"s{n}": NORMAL for n in range(30)})
SUSPECT = interleaved(
    {"a": NORMAL, "b": ["open", "write", "close"], "c": NORMAL[:3], "d": ["open", "read", "fail"]}
)


def faults(outcome, first_line):
    """By session: the event on the line that is blamed, or None."""
    assert outcome.status == 0, outcome.err
    found = {}
    for verdict in outcome.json["sequences"]:
        name = verdict["session"]
        assert verdict["line"] == first_line + [row[0] for row in SUSPECT].index(name)
        found[name] = verdict["event_line"] and SUSPECT[verdict["event_line"] - first_line]
    return found


BLAMED = {"a": None, "b": ("b", "write"), "c": ("c", "write"), "d": ("d", "fail")}


@pytest.mark.parametrize(
    ("spec", "header", "options"),
    [
        (EVENTS, "time,Session ID,event_type", []),
        (TABLE + 'alphabet = { tokens = "train.csv" }', "LineId,BlockId,EventId", []),
        (EVENTS + 'log = { session = "who", event = "what" }', "event,who,what", []),
        (EVENTS, "when,who,what", ["--session", "who", "--event", "what"]),
    ],
)
def test_sessions_of_a_table_are_told_apart(cli, spec, header, options):
    Path("chip.toml").write_text(spec)
    write_table("train.csv", TRAINING, header)
    write_table("new.log" if not options else "new.csv", SUSPECT, header)
    lesson = cli("learn", "chip.toml", "train.csv", "--save", "s.npz", "--json", *options).json
    assert (lesson["sequences"], lesson["symbols"]) == (30, 120)
    [new] = Path().glob("new.*")
    assert (
        faults(cli("detect", "chip.toml", new, "--state", "s.npz", "--json", *options), 2) == BLAMED
    )


def test_a_table_may_come_through_a_pipe(cli):
    Path("chip.toml").write_text(EVENTS)
    os.mkfifo("pipe")
    writer = threading.Thread(target=write_table, args=("pipe", TRAINING))
    writer.start()
    assert cli("learn", "chip.toml", "pipe", "--json").json["sequences"] == 30
    writer.join()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,event\na,open\n", "no session column among 'who, event'"),
        ("session,what\na,open\n", "no event column"),
        ("session,event\na,open\n,read\n", "line 3: the session column, 'session', is empty"),
        ("session,event\na,open\nb,open\na,burn\n", "line 4: 'burn' is not in the alphabet"),
        ("session,event,Event\na,open,read\n", "two columns are named"),
        ("session,event\n", "no symbols"),
    ],
)
def test_a_doubtful_table_is_refused(cli, text, message):
    Path("chip.toml").write_text(EVENTS)
    Path("log.csv").write_text(text)
    outcome = cli("learn", "chip.toml", "log.csv")
    assert outcome.status == 2
    assert message in outcome.err


def test_raw_lines_are_read_by_the_templates_in_the_state(cli, monkeypatch):
    Path("chip.toml").write_text(RAW)
    write_raw("train.log", TRAINING)
    write_raw("new.log", SUSPECT, "\x1b[1;32mFeb\x1b[0m 1")
    assert cli("learn", "chip.toml", "train.log", "--save", "s.npz").status == 0
    templates = json.loads(zipfile.ZipFile("s.npz").read("neurochip.json"))["templates"]
    assert len(templates) == 4
    assert "INFO intake: accepted job <#> for user <*> from <#>" in templates

    monkeypatch.setitem(sys.modules, "drain3.drain", None)
    outcome = cli("detect", "chip.toml", "new.log", "--state", "s.npz", "--json")
    assert faults(outcome, 1) == BLAMED
    [skipped] = (verdict for verdict in outcome.json["sequences"] if verdict["session"] == "b")
    assert "finished" in skipped["found"]
    assert "started" in skipped["expected"]
    assert "neurochip[logs]" in cli("learn", "chip.toml", "train.log").err


def test_learning_more_keeps_the_meaning_of_each_symbol(tmp_path):
    (tmp_path / "chip.toml").write_text(RAW)
    write_raw(first := tmp_path / "first.log", TRAINING)
    write_raw(second := tmp_path / "second.log", SUSPECT)
    chip = neurochip.open(tmp_path / "chip.toml")
    chip.learn_all(first)
    chip.save(tmp_path / "s.npz")
    later = neurochip.open(chip.spec, state=tmp_path / "s.npz")
    later.learn_all(second)
    assert later.templates[:-1] == chip.templates
    assert not any(v.anomalous for v in later.detect(first) + later.detect(second))
    later.forget()
    with pytest.raises(neurochip.InputError, match="need the --state"):
        later.detect(first)


def test_too_many_templates_and_a_pattern_that_finds_nothing_are_refused(cli):
    write_raw("train.log", TRAINING)
    Path("chip.toml").write_text(RAW.replace("15", "3"))
    assert (
        "4 templates, but the alphabet has room for 3" in cli("learn", "chip.toml", "train.log").err
    )
    assert "in no line" in cli("learn", "chip.toml", "train.log", "--pattern", "blk_").err
    assert "no regular expression" in cli("learn", "chip.toml", "train.log", "--pattern", "(").err


def test_one_stream_gets_a_verdict_a_line(cli):
    Path("chip.toml").write_text(
        'name = "one"\n[automaton]\nalphabet = 7\ndelays = 1\nlog.raw = true'
    )
    write_raw("train.log", [("j1", event) for event in NORMAL * 20])
    write_raw("new.log", [("j2", event) for event in [*NORMAL, "open", "close", *NORMAL]])
    Path("new.log").write_text("\n" + Path("new.log").read_text())
    cli("learn", "chip.toml", "train.log", "--save", "s.npz")
    verdicts = cli("detect", "chip.toml", "new.log", "--state", "s.npz", "--json").json["sequences"]
    assert [v["line"] for v in verdicts] == list(range(2, 12))
    assert [v["line"] for v in verdicts if v["anomalous"]] == [7]


@pytest.mark.parametrize("alphabet", ["40", '{ tokens = "train.log" }'])
def test_raw_lines_given_to_a_token_spec_get_a_hint(cli, alphabet):
    write_raw("train.log", TRAINING)
    write_raw("new.log", SUSPECT, "Feb 1")
    Path("chip.toml").write_text(f"{TABLE}alphabet = {alphabet}")
    neurochip.open("chip.toml").save("s.npz")
    outcome = cli("detect", "chip.toml", "new.log", "--state", "s.npz")
    assert outcome.status == 2
    assert "raw = true" in outcome.err


def test_unknown_tokens_are_still_anomalies(cli):
    Path("chip.toml").write_text(EVENTS)
    Path("new.log").write_text("open ptrace dup2 execve close\n" * 20)
    neurochip.open("chip.toml").save("s.npz")
    assert (
        cli("detect", "chip.toml", "new.log", "--state", "s.npz", "--json").json["anomalous"] == 20
    )


def test_a_survey_finds_the_keys_for_each_form(tmp_path):
    write_table(tmp_path / "a.csv", TRAINING)
    write_raw(tmp_path / "b.log", TRAINING)
    (tmp_path / "c.log").write_text("open read close\n" * 9)
    assert logs.survey(tmp_path / "a.csv") == logs.Survey(["open", "read", "close", "write"], {})
    assert logs.survey(tmp_path / "c.log") is None
    found = logs.survey(tmp_path / "b.log")
    table = {"alphabet": found.alphabet, "delays": 1, "log": found.log}
    chip = neurochip.open(neurochip.parse({"name": "found", "automaton": table}))
    assert chip.learn_all(tmp_path / "b.log").sequences == 30


def test_every_mined_line_fits_a_template():
    rng = np.random.default_rng(0)
    words = [*"ghijklmnopqrstuv", "<*>", "<#>", "7", "=", "x9"]
    lines = (" ".join(rng.choice(words, rng.integers(5))) for _ in range(3000))
    shapes = list(dict.fromkeys(map(log_templates.shape, lines)))
    assert min(log_templates.match(log_templates.mine(shapes, 0.5), shapes)) >= 0
