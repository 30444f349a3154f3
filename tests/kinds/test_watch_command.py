import csv
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.kinds.alarm.design.monitor import design_monitor
from neurochip.kinds.alarm.report import Outline
from tests.generators.monitors import wave, write_readings

SPEC = Path(neurochip.__file__).parent / "examples" / "sensor" / "chip.toml"
INPUT = SPEC.with_name("input.csv")


def alarms(outcome):
    return [row for row, entry in enumerate(outcome.json["rows"], 1) if entry["alarm"]]


def test_the_example_alarms_once_for_each_fault(cli):
    outcome = cli("watch", SPEC, INPUT, "--json", "--report", "watch.html")
    assert len(outcome.json["rows"]) == 3000
    for row, fault in zip(alarms(outcome), [1489, 2001, 2467], strict=True):
        assert 0 <= row - fault < 10
    assert outcome.json["rows"][1100:1107] == [{"score": 0, "alarm": False}] * 7
    page = Path("watch.html").read_text()
    assert "<img" in page and "2026-03-02 09:20" in page

    rows = list(csv.DictReader(io.StringIO(cli("watch", SPEC, INPUT).out)))
    assert [float(row["score"]) for row in rows] == [row["score"] for row in outcome.json["rows"]]
    assert list(rows[2000].values()) == ["2001", "2026-03-02 09:20", "-1.5", "20.0", "1"]


def test_a_stream_in_pieces_is_the_whole_stream(cli):
    whole = neurochip.open(SPEC).watch(INPUT)
    chip = neurochip.open(SPEC)
    cuts = [1, 1099, 1101, 1102, 1106, 1107, 1108, 1495]
    pieces = [chip.watch(part).score for part in np.split(whole.value[:1500], cuts)]
    chip.save("half.npz")
    pieces.append(neurochip.open(SPEC, state="half.npz").watch(whole.value[1500:]).score)
    assert np.concatenate(pieces).tolist() == whole.score.tolist()


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_a_live_pipe_is_answered_row_by_row_and_saved_when_stopped(tmp_path):
    command = [sys.executable, "-m", "neurochip", "watch", SPEC, "-", "--save", tmp_path / "s.npz"]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as child:
        child.stdin.write("time,celsius\n0,4.0\n")
        assert child.stdout.readline() == "row,time,value,score,alarm\n"
        assert child.stdout.readline() == "1,0,4.0,0.0,0\n"
        child.stdin.write("1,\n2,5")
        assert child.stdout.readline() == "2,1,nan,0.0,0\n"
        child.stdin.write(".5\n")
        assert child.stdout.readline().startswith("3,2,5.5,")
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130
    blank, saved = neurochip.open(SPEC), neurochip.open(SPEC, state=tmp_path / "s.npz")
    assert saved.warm_up_left == blank.warm_up_left - 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,kelvin\n0,1\n", "no column is named 'celsius'. The file has 'time, kelvin'"),
        ("time,celsius\n0,1\n1,warm\n", "line 3: celsius = 'warm' must be a number"),
        ("celsius,celsius\n0,1\n", "two columns are named"),
        ("", "has no rows"),
    ],
)
def test_a_bad_file_is_one_error_and_saves_nothing(cli, text, message):
    Path("in.csv").write_text(text)
    outcome = cli("watch", SPEC, "in.csv", "--json", "--save", "s.npz")
    assert (outcome.status, Path("s.npz").exists()) == (2, False)
    assert message in outcome.json["error"]


def test_a_bare_list_an_array_and_a_spreadsheet_read_alike(cli):
    Path("bare.txt").write_text("4.5\n3\nnan\n7.25\n")
    Path("sheet.csv").write_text("Room 2\nTime;Celsius\n=a;4,5\nb;3\nc;\nd;7,25\n")
    np.save("array.npy", [4.5, 3, np.nan, 7.25])
    first, *others = (
        cli("watch", SPEC, f, "--json").json for f in ("bare.txt", "sheet.csv", "array.npy")
    )
    assert len(first["rows"]) == 4 and others == [first, first]
    assert "\n1,'=a,4.5," in cli("watch", SPEC, "sheet.csv").out


def test_a_design_flags_faults_far_past_its_range_each_once(cli):
    values = wave(6000)
    write_readings(Path("normal.csv"), values[:1000])
    values[2000], values[3000], values[4000:4030], values[5000:] = 100, 1000, 20, values[5000:] - 30
    write_readings(Path("in.csv"), values)
    cli("design", "monitor", "normal.csv", "--column", "value", "-o", "m.toml")
    found = np.array(alarms(cli("watch", "m.toml", "in.csv", "--json")))
    assert (found[found > 1000] // 20 * 20).tolist() == [2000, 3000, 4000, 5000]


def test_what_is_watched_after_learn_need_not_go_on_in_step(cli):
    values = wave(3000)
    write_readings(Path("normal.csv"), values[:2000])
    values[2030] = 50
    write_readings(Path("in.csv"), values[2017:2300])
    cli("design", "monitor", "normal.csv", "--column", "value", "--range", 10, 30, "-o", "m.toml")
    assert cli("learn", "m.toml", "normal.csv", "--save", "s.npz").status == 0
    assert alarms(cli("watch", "m.toml", "in.csv", "--state", "s.npz", "--json")) == [14]


@pytest.mark.parametrize("rate", [1e-3, 1e-4])
def test_the_rate_asked_of_a_noisy_stream_holds_on_its_next_rows(rate):
    values = np.exp(np.random.default_rng(1).normal(size=70_000))
    chip = neurochip.open(design_monitor(values[:20_000], column="v", false_alarms=rate).spec)
    assert chip.watch(values).alarm[20_000:].mean() <= rate


def test_taps_spread_out_for_a_slow_stream_and_a_flat_one_gets_a_range():
    reaches = [
        design_monitor(wave(9000, period=p), column="v").spec.automaton.reach for p in (40, 2000)
    ]
    assert reaches[0] == 20 and reaches[1] > 100
    chip = neurochip.open(design_monitor([7.0] * 300, column="v").spec)
    assert np.flatnonzero(chip.watch([7.0] * 300 + [9.0]).alarm).tolist() == [300]


def test_the_plot_of_a_long_stream_keeps_its_extremes():
    values, outline = wave(20_000), Outline()
    values[12_345] = -40
    chip = neurochip.open(SPEC)
    for part in np.array_split(values, 7):
        outline.add(chip.watch(part))
    rows, readings = outline.figure("v", 1).axes[0].lines[0].get_data()
    assert len(rows) <= 4096 and (readings.min(), readings.max()) == (-40, values.max())
    assert 0 <= 12_346 - rows[readings.argmin()] < 16
